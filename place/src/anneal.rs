//! Simulated annealing of wire length, crowding and the delay of slow paths.

use crate::die::Point;
use crate::layout::{FREE, Layout, SLOTS};
use crate::netlist::UnitId;
use crate::timing::Timing;
use rand::{Rng, RngCore};
use rand_pcg::Pcg32;

/// Temperatures, with a timing analysis after each.
const STEPS: usize = 400;
const HOT: f32 = 8.0;
const COLD: f32 = 0.25;
/// Moves tried for each unit at each temperature.
const SWEEPS: usize = 6;
/// Paths slower than this gain weight. It leaves the router room for detours in a 6.7 ns cycle.
const GOAL_NS: f32 = 5.2;
/// The cost of a tile's pins, squared, in tiles of wire.
const CROWDING: f32 = 0.05;
/// One move in this many takes whole tiles.
const TILE_MOVES: u32 = 40;
const URGENCY: std::ops::RangeInclusive<f32> = 0.01..=30.0;

/// A wire as one of its ends sees it.
#[derive(Clone, Copy)]
struct Pull {
    other: UnitId,
    /// The cost is `linear d + square d^2` at distance `d`.
    linear: f32,
    square: f32,
}

struct Annealer<'l, 'n> {
    layout: &'l mut Layout<'n>,
    random: &'l mut Pcg32,
    /// Unit `u` has those from `first_pull[u]` up to the next unit's.
    pulls: Vec<Pull>,
    first_pull: Vec<usize>,
    wire_of_pull: Vec<usize>,
    temperature: f32,
    reach: f32,
    /// The units of the move under trial, and where they would go.
    moved: Vec<(UnitId, Point)>,
}

pub fn anneal(layout: &mut Layout, timing: Timing, random: &mut Pcg32) {
    let netlist = layout.netlist;
    let units = netlist.units.iter().zip(0..);
    let movable: Vec<UnitId> =
        units.filter(|(unit, _)| unit.is_logic() || unit.block.is_some()).map(|(_, id)| id).collect();
    let mut annealer = Annealer::new(layout, random);
    let mut urgencies = vec![*URGENCY.start(); netlist.wires.len()];
    for step in 0..STEPS {
        annealer.temperature = HOT * (COLD / HOT).powf(step as f32 / STEPS as f32);
        annealer.reach = 2.0 + annealer.temperature.sqrt() * 2.5;

        // Wires on the slowest paths gain weight, and the others slowly lose it.
        let paths = timing.paths(netlist, &annealer.layout.places);
        for (urgency, path) in urgencies.iter_mut().zip(&paths) {
            let growth = (2.0 * (path / GOAL_NS - 1.0)).clamp(-0.05, 0.5);
            *urgency = (*urgency * (1.0 + growth)).clamp(*URGENCY.start(), *URGENCY.end());
        }
        for (pull, &wire) in annealer.pulls.iter_mut().zip(&annealer.wire_of_pull) {
            (pull.linear, pull.square) =
                (netlist.wires[wire].share() + urgencies[wire], urgencies[wire] / 64.0);
        }
        for _ in 0..SWEEPS {
            movable.iter().for_each(|&unit| annealer.try_move(unit));
        }
    }
}

impl<'l, 'n> Annealer<'l, 'n> {
    fn new(layout: &'l mut Layout<'n>, random: &'l mut Pcg32) -> Self {
        let wires = layout.netlist.wires.iter().enumerate().filter(|(_, wire)| wire.from != wire.to);
        let mut ends: Vec<_> = wires
            .flat_map(|(index, wire)| [(wire.from, wire.to, index), (wire.to, wire.from, index)])
            .collect();
        ends.sort_unstable();
        Self {
            pulls: ends.iter().map(|&(_, other, _)| Pull { other, linear: 0.0, square: 0.0 }).collect(),
            first_pull: (0..=layout.places.len() as UnitId)
                .map(|unit| ends.partition_point(|end| end.0 < unit))
                .collect(),
            wire_of_pull: ends.iter().map(|end| end.2).collect(),
            layout,
            random,
            temperature: 0.0,
            reach: 0.0,
            moved: Vec::new(),
        }
    }

    fn pulls(&self, unit: UnitId) -> &[Pull] {
        &self.pulls[self.first_pull[unit as usize]..self.first_pull[unit as usize + 1]]
    }

    /// An offset of at most `reach`, more often a short one.
    fn offset(&mut self, reach: f32) -> i16 {
        let bits = self.random.next_u32();
        let (signed, scale) = (f32::from(bits as i16) / 32768.0, f32::from((bits >> 16) as u16) / 65536.0);
        (signed * (1.5 + reach * scale)) as i16
    }

    fn try_move(&mut self, id: UnitId) {
        let (unit, from) = (self.layout.netlist.units[id as usize], self.layout.places[id as usize]);
        if let Some(block) = unit.block {
            let site = i16::from(self.layout.slots[id as usize]) + self.offset(2.0 * self.reach);
            let site = site.rem_euclid(self.layout.sites[block as usize].len() as i16) as usize;
            return self.try_block(id, block as usize, site);
        }
        let choice = self.random.next_u32();
        let whole_tiles = choice.is_multiple_of(TILE_MOVES);
        if unit.rigid && !whole_tiles {
            return;
        }
        // Now and then it aims at a neighbour, however far.
        let pulls = self.pulls(id);
        let neighbour = pulls.get((choice >> 16) as usize % (4 * pulls.len() + 1));
        let aim = neighbour.map_or(from, |pull| self.layout.places[pull.other as usize]);
        let to = aim.shifted(self.offset(self.reach), self.offset(self.reach));
        if to != from && self.layout.tile(to).is_logic {
            if whole_tiles {
                self.try_tiles(from, to)
            } else {
                self.try_slot(id, to, (choice >> 8) as usize % SLOTS)
            }
        }
    }

    /// Whether the units go where `moved` says. `extra` is what else that costs.
    fn accepts(&mut self, extra: f32) -> bool {
        let before = self.cost_of_moved();
        self.exchange_places();
        let rise = self.cost_of_moved() - before + extra;
        self.exchange_places();
        // Close to `exp(-rise / temperature)`, and cheaper.
        let chance = (1.0 - rise / (16.0 * self.temperature)).max(0.0);
        rise <= 0.0 || self.random.random::<f32>() < (0..4).fold(chance, |power, _| power * power)
    }

    fn exchange_places(&mut self) {
        for (unit, place) in &mut self.moved {
            std::mem::swap(&mut self.layout.places[*unit as usize], place);
        }
    }

    fn cost_of_moved(&self) -> f32 {
        let (places, mut cost) = (&self.layout.places, 0.0);
        for &(unit, _) in &self.moved {
            let at = places[unit as usize];
            for pull in self.pulls(unit) {
                let distance = f32::from(at.distance(places[pull.other as usize]));
                cost += distance * (pull.linear + pull.square * distance);
            }
        }
        cost
    }

    /// Swaps the contents of two sites: both halves of the slots if either holds a pair.
    fn try_slot(&mut self, id: UnitId, to: Point, slot: usize) {
        let (layout, units) = (&*self.layout, &self.layout.netlist.units);
        let (from, own_slot) = (layout.places[id as usize], usize::from(layout.slots[id as usize]));
        let sides = [(layout.tile(from), own_slot, to, slot), (layout.tile(to), slot, from, own_slot)];
        let paired = sides
            .iter()
            .any(|&(tile, slot, ..)| tile.luts[slot] != FREE && tile.luts[slot] == tile.flip_flops[slot]);
        let is_lut = units[id as usize].lut;
        let mut pins = 0;
        self.moved.clear();
        for ((tile, slot, target, target_slot), sign) in sides.into_iter().zip([1, -1]) {
            let (lut, flip_flop) = (tile.luts[slot], tile.flip_flops[slot]);
            for (id, moves) in [(lut, paired || is_lut), (flip_flop, (paired || !is_lut) && flip_flop != lut)]
            {
                if moves && id != FREE {
                    let unit = &units[id as usize];
                    if unit.rigid || !layout.tile(target).admits(unit, target_slot) {
                        return;
                    }
                    pins += sign * i16::from(unit.pins);
                    self.moved.push((id, target));
                }
            }
        }
        // Each tile costs the square of its pins.
        let crowding = 2 * pins * (layout.tile(to).pins - layout.tile(from).pins + pins);
        if self.accepts(CROWDING * f32::from(crowding)) {
            self.commit(|at| if at == to { slot } else { own_slot });
        }
    }

    fn try_block(&mut self, id: UnitId, kind: usize, site: usize) {
        let (from, own_site) = (self.layout.places[id as usize], usize::from(self.layout.slots[id as usize]));
        let (to, other) = (self.layout.sites[kind][site].at, self.layout.sites[kind][site].unit);
        self.moved.clear();
        self.moved.push((id, to));
        self.moved.extend((other != FREE).then_some((other, from)));
        // A lane keeps its sites, or the wires that reach every lane would tear it apart.
        let lane = |unit| self.layout.netlist.lanes.get(&unit);
        if other != id && lane(id) == lane(other) && self.accepts(0.0) {
            self.commit(|at| if at == to { site } else { own_site });
        }
    }

    fn commit(&mut self, slot_at: impl Fn(Point) -> usize) {
        self.moved.iter().for_each(|&(unit, _)| self.layout.lift(unit));
        self.moved.iter().for_each(|&(unit, at)| self.layout.put(unit, at, slot_at(at)));
    }

    /// Moves a tile, with all that a carry chain ties to it. The tiles in the way take their room.
    fn try_tiles(&mut self, from: Point, to: Point) {
        let layout = &*self.layout;
        let back = (0..).take_while(|&x| layout.tile(from.shifted(-x, 0)).continues).count() as i16;
        let (from, to) = (from.shifted(-back, 0), to.shifted(-back, 0));
        let length = 1 + (1..).take_while(|&x| layout.tile(from.shifted(x, 0)).continues).count() as i16;
        let shift = to.x - from.x;
        let (displaced, vacated, count) = match shift {
            _ if from.y != to.y || shift.abs() >= length => (to, from, length),
            1.. => (from.shifted(length, 0), from, shift),
            _ => (to, to.shifted(length, 0), -shift),
        };
        let is_logic = layout.tile(to).is_logic && layout.tile(to.shifted(length - 1, 0)).is_logic;
        if !is_logic || layout.tile(displaced).continues || layout.tile(displaced.shifted(count, 0)).continues
        {
            return;
        }
        let run =
            |from: Point, to: Point, count| (0..count).map(move |x| (from.shifted(x, 0), to.shifted(x, 0)));
        let moves = run(from, to, length).chain(run(displaced, vacated, count));
        self.moved.clear();
        for (from, to) in moves.clone() {
            self.moved.extend(layout.tile(from).units().map(|unit| (unit, to)));
        }
        if self.accepts(0.0) {
            self.exchange_places();
            let tiles: Vec<_> = moves.map(|(from, to)| (*self.layout.tile(from), to)).collect();
            tiles.into_iter().for_each(|(tile, to)| *self.layout.tile_mut(to) = tile);
        }
    }
}
