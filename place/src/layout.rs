//! Which unit sits where, and which units may share a tile.

use crate::die::{Block, Die, Point};
use crate::netlist::{Controls, Netlist, Unit, UnitId};

/// A logic tile has this many slots, each with a LUT and a flip-flop. Two slots make a slice.
pub const SLOTS: usize = 8;
/// The unit at a free site.
pub const FREE: UnitId = UnitId::MAX;

#[derive(Clone, Copy)]
pub struct Tile {
    pub luts: [UnitId; SLOTS],
    pub flip_flops: [UnitId; SLOTS],
    controls: [Option<Controls>; SLOTS],
    /// Inputs that take general routing.
    pub pins: i16,
    pub is_logic: bool,
    /// A carry chain enters from the tile before.
    pub continues: bool,
}

impl Tile {
    /// Whether `unit` may take `slot` in place of what is there.
    pub fn admits(&self, unit: &Unit, slot: usize) -> bool {
        let Some(own) = unit.flip_flop else { return true };
        let other = (0..SLOTS).filter(|&other| other != slot).find_map(|other| self.controls[other]);
        other.is_none_or(|other| other.tile == own.tile)
            && self.controls[slot ^ 1].is_none_or(|mate| mate == own)
    }

    pub fn is_free_for(&self, unit: &Unit, slot: usize) -> bool {
        (!unit.lut || self.luts[slot] == FREE) && (unit.flip_flop.is_none() || self.flip_flops[slot] == FREE)
    }

    /// Each unit in it, once.
    pub fn units(&self) -> impl Iterator<Item = UnitId> {
        let alone = self.flip_flops.iter().zip(&self.luts).filter(|(flip_flop, lut)| flip_flop != lut);
        self.luts.iter().chain(alone.map(|(flip_flop, _)| flip_flop)).copied().filter(|&unit| unit != FREE)
    }
}

/// A site for a hard block.
pub struct Site {
    pub at: Point,
    name: &'static str,
    pub unit: UnitId,
}

pub struct Layout<'a> {
    pub netlist: &'a Netlist,
    pub places: Vec<Point>,
    /// Each unit's slot in its tile, or its index among its block's sites.
    pub slots: Vec<u8>,
    /// In the order of [`Block::ALL`].
    pub sites: [Vec<Site>; 2],
    corner: Point,
    tiles: Vec<Tile>,
}

impl<'a> Layout<'a> {
    /// An empty chip.
    pub fn new(netlist: &'a Netlist, die: &Die) -> Self {
        let tile = |at| Tile {
            luts: [FREE; SLOTS],
            flip_flops: [FREE; SLOTS],
            controls: [None; SLOTS],
            pins: 0,
            is_logic: die.has_logic(at),
            continues: false,
        };
        let corner = die.corner.shifted(1, 1);
        let points = (0..=corner.y).flat_map(|y| (0..=corner.x).map(move |x| Point { x, y }));
        let sites =
            |block| die.sites(block).into_iter().map(|(at, name)| Site { at, name, unit: FREE }).collect();
        let mut places = vec![die.centre(); netlist.units.len()];
        netlist.fixed.iter().for_each(|&(unit, at)| places[unit as usize] = at);
        let (slots, tiles) = (vec![0; places.len()], points.map(tile).collect());
        Self { netlist, places, slots, sites: Block::ALL.map(sites), corner, tiles }
    }

    /// Off the chip, an empty tile with no logic.
    pub fn tile(&self, at: Point) -> &Tile {
        &self.tiles[self.index(at)]
    }

    pub fn tile_mut(&mut self, at: Point) -> &mut Tile {
        let index = self.index(at);
        &mut self.tiles[index]
    }

    fn index(&self, at: Point) -> usize {
        at.y.clamp(0, self.corner.y) as usize * (self.corner.x as usize + 1)
            + at.x.clamp(0, self.corner.x) as usize
    }

    pub fn put(&mut self, id: UnitId, at: Point, slot: usize) {
        (self.places[id as usize], self.slots[id as usize]) = (at, slot as u8);
        self.fill(id, id);
    }

    /// Frees the unit's site.
    pub fn lift(&mut self, id: UnitId) {
        self.fill(id, FREE);
    }

    fn fill(&mut self, id: UnitId, with: UnitId) {
        let (unit, slot) = (self.netlist.units[id as usize], usize::from(self.slots[id as usize]));
        if let Some(block) = unit.block {
            self.sites[block as usize][slot].unit = with;
            return;
        }
        let tile = self.tile_mut(self.places[id as usize]);
        tile.pins += i16::from(unit.pins) * if with == FREE { -1 } else { 1 };
        if unit.lut {
            tile.luts[slot] = with;
        }
        if unit.flip_flop.is_some() {
            (tile.flip_flops[slot], tile.controls[slot]) = (with, unit.flip_flop.filter(|_| with != FREE));
        }
    }

    /// nextpnr's name for the site of a cell of this kind in this unit.
    pub fn site_name(&self, id: UnitId, kind: &str) -> Option<String> {
        let (Point { x, y }, slot) = (self.places[id as usize], self.slots[id as usize]);
        let (slice, half) = (char::from(b'A' + slot / 2), slot % 2);
        let name = match kind {
            "TRELLIS_COMB" => format!("SLICE{slice}.K{half}"),
            "TRELLIS_FF" => format!("SLICE{slice}.FF{half}"),
            "TRELLIS_RAMW" => format!("SLICE{slice}.RAMW"),
            _ => {
                self.sites[self.netlist.units[id as usize].block? as usize][usize::from(slot)].name.to_owned()
            }
        };
        Some(format!("X{x}/Y{y}/{name}"))
    }
}
