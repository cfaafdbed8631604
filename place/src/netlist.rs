//! The design as units to place, and the wires between them.

use crate::die::{Block, Point};
use crate::packed::{Cell, Cells, Direction, Net};
use std::collections::{BTreeMap, HashMap};

/// An index into [`Netlist::units`].
pub type UnitId = u32;

/// What flip-flops must have in common to share a tile, and to share a slice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Controls {
    pub tile: u16,
    pub slice: u16,
}

/// What moves as one: a LUT, a flip-flop, a LUT with the flip-flop that it feeds, or a hard block.
#[derive(Clone, Copy, Default)]
pub struct Unit {
    pub lut: bool,
    pub flip_flop: Option<Controls>,
    pub block: Option<Block>,
    /// Belongs to one of [`Netlist::runs`].
    pub rigid: bool,
    /// Inputs that take general routing.
    pub pins: u8,
}

impl Unit {
    pub fn is_logic(&self) -> bool {
        self.lut || self.flip_flop.is_some()
    }
}

/// From a net's driver to one of its sinks.
pub struct Wire {
    pub from: UnitId,
    pub to: UnitId,
    /// How many wires its net has.
    pub sinks: u32,
}

impl Wire {
    /// Its part in the length of its net, whose wires share much of their way: `sinks^-0.75`.
    pub fn share(&self) -> f32 {
        (self.sinks as f32).sqrt().sqrt() / self.sinks as f32
    }
}

#[derive(Default)]
pub struct Netlist {
    pub units: Vec<Unit>,
    pub unit_of_cell: Vec<UnitId>,
    /// Carry chains and LUT RAMs: units in consecutive slots from the first of a tile.
    pub runs: Vec<Vec<UnitId>>,
    pub fixed: Vec<(UnitId, Point)>,
    /// The lane of each hard block that has one.
    pub lanes: BTreeMap<UnitId, usize>,
    pub wires: Vec<Wire>,
    /// For each cell, its routed inputs and their wires.
    pub inputs: Vec<Vec<(String, Net, usize)>>,
}

/// The number in a name such as `core.memory.lanes$3.banks$0`.
fn lane(name: &str) -> Option<usize> {
    let (_, rest) = name.split_once(".lanes$").or(name.split_once(".columns$"))?;
    rest.split('.').next()?.parse().ok()
}

/// Numbers each distinct key.
fn number<K: std::hash::Hash + Eq>(numbers: &mut HashMap<K, u16>, key: K) -> u16 {
    let next = numbers.len() as u16;
    *numbers.entry(key).or_insert(next)
}

impl Netlist {
    pub fn new(cells: &Cells) -> Self {
        let mut drivers = HashMap::new();
        for (index, (_, cell)) in cells.iter().enumerate() {
            drivers.extend(cell.ports(Direction::Output).map(|(_, net)| (net, index)));
        }
        let mut netlist = Self::default();
        netlist.make_units(cells, &drivers);
        netlist.find_carry_chains(cells);
        netlist.find_lut_rams(cells);
        for &unit in netlist.runs.iter().flatten() {
            netlist.units[unit as usize].rigid = true;
        }
        netlist.make_wires(cells, &drivers);
        netlist
    }

    fn make_units(&mut self, cells: &Cells, drivers: &HashMap<Net, usize>) {
        let (mut tiles, mut slices) = (HashMap::new(), HashMap::new());
        self.unit_of_cell = (0..cells.len() as UnitId).collect();
        self.units = vec![Unit::default(); cells.len()];
        for (index, (name, cell)) in cells.iter().enumerate() {
            // The packer uses `DI` only where the flip-flop must sit beside its LUT.
            let paired = cell.net("DI").filter(|_| cell.kind == "TRELLIS_FF");
            let id = paired.map_or(index, |net| drivers[&net]) as UnitId;
            self.unit_of_cell[index] = id;
            let unit = &mut self.units[id as usize];
            match cell.kind.as_str() {
                "TRELLIS_COMB" => unit.lut = true,
                "TRELLIS_FF" => {
                    let asynchronous = cell.parameter("SRMODE") == "ASYNC";
                    let inverted = ["CLKMUX", "LSRMUX"].map(|name| cell.parameter(name) == "INV");
                    unit.flip_flop = Some(Controls {
                        tile: number(&mut tiles, (cell.net("CLK"), cell.net("LSR"), inverted, asynchronous)),
                        slice: number(
                            &mut slices,
                            (cell.net("CE"), ["CEMUX", "GSR"].map(|name| cell.parameter(name))),
                        ),
                    });
                }
                "MULT18X18D" => unit.block = Some(Block::Multiplier),
                "DP16KD" => unit.block = Some(Block::Ram),
                _ => self.fixed.extend(cell.fixed_at().map(|at| (id, at))),
            }
            self.lanes.extend(unit.block.and_then(|_| Some((id, lane(name)?))));
        }
    }

    fn find_carry_chains(&mut self, cells: &Cells) {
        let all = || cells.iter().map(|(_, cell)| cell).zip(0..);
        let takers: HashMap<Net, UnitId> =
            all().filter_map(|(cell, id)| Some((cell.net("FCI")?, id))).collect();
        let next = |&id: &UnitId| takers.get(&cells[id as usize].1.net("FCO")?).copied();
        let firsts = all().filter(|(cell, _)| cell.parameter("MODE") == "CCU2" && cell.net("FCI").is_none());
        self.runs.extend(firsts.map(|(_, first)| std::iter::successors(Some(first), next).collect()));
    }

    /// A LUT RAM takes a tile's first six slots, and its write port sits in the fifth.
    fn find_lut_rams(&mut self, cells: &Cells) {
        const PARTS: [&str; 6] =
            ["$DPRAM_COMB0", "$DPRAM_COMB1", "$DPRAM_COMB2", "$DPRAM_COMB3", "$RAMW_BLOCK0", "$RAMW_BLOCK1"];
        for (index, (name, _)) in cells.iter().enumerate() {
            let Some(ram) = name.strip_suffix("$RAMW_SLICE") else { continue };
            let find = |part| cells.binary_search_by(|(name, _)| name.cmp(&&format!("{ram}{part}")));
            let run = PARTS.map(|part| find(part).expect("the packer names a LUT RAM's parts") as UnitId);
            self.unit_of_cell[index] = run[4];
            // No other flip-flop may join it, so its write port poses as ones that match nothing else.
            let own = run.iter().find_map(|&unit| self.units[unit as usize].flip_flop);
            let blocker = Controls { tile: own.map_or(u16::MAX, |own| own.tile), slice: u16::MAX };
            run[4..].iter().for_each(|&unit| self.units[unit as usize].flip_flop = Some(blocker));
            self.runs.push(run.into());
        }
    }

    fn make_wires(&mut self, cells: &Cells, drivers: &HashMap<Net, usize>) {
        // Clocks have their own network, and constants and pins no deadline.
        let is_free = |cell: &Cell| {
            let constant = cell.kind == "TRELLIS_COMB" && cell.ports(Direction::Input).next().is_none();
            (constant && cell.parameter("MODE").is_empty()) || cell.kind == "DCCA"
        };
        let mut sinks = HashMap::<Net, u32>::new();
        for (_, net) in cells.iter().flat_map(|(_, cell)| cell.ports(Direction::Input)) {
            *sinks.entry(net).or_default() += 1;
        }
        for ((_, cell), &to) in cells.iter().zip(&self.unit_of_cell) {
            let mut inputs = Vec::new();
            for (port, net) in cell.ports(Direction::Input) {
                let Some(&driver) = drivers.get(&net).filter(|&&driver| !is_free(cells[driver].1)) else {
                    continue;
                };
                if !is_free(cell) {
                    inputs.push((port.to_owned(), net, self.wires.len()));
                    self.wires.push(Wire { from: self.unit_of_cell[driver], to, sinks: sinks[&net] });
                    self.units[to as usize].pins += u8::from(["A", "B", "C", "D", "M"].contains(&port));
                }
            }
            self.inputs.push(inputs);
        }
    }
}
