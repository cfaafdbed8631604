//! The first layout: hard blocks lane after lane, and logic near what it is wired to.

use crate::Error;
use crate::die::{Block, Die, Point};
use crate::layout::{Layout, SLOTS};
use crate::netlist::{Netlist, UnitId};
use rand::Rng;
use rand_pcg::Pcg32;

const RELAXATIONS: usize = 300;
/// Sites tried for a unit at each distance from its wish, and the largest distance.
const TRIES: i16 = 100;
const REACH: i16 = 250;

pub fn start<'a>(netlist: &'a Netlist, die: &Die, random: &mut Pcg32) -> Result<Layout<'a>, Error> {
    let mut layout = Layout::new(netlist, die);
    place_blocks(&mut layout)?;
    let wishes = relax(&layout);
    for run in &netlist.runs {
        let tiles = run.len().div_ceil(SLOTS) as i16;
        let is_empty = |at| layout.tile(at).is_logic && layout.tile(at).units().next().is_none();
        let fits = |first: Point, _| (0..tiles).all(|x| is_empty(first.shifted(x, 0)));
        let (first, _) = search(wishes[run[run.len() / 2] as usize].shifted(-tiles / 2, 0), random, fits)?;
        for (index, &unit) in run.iter().enumerate() {
            let at = first.shifted((index / SLOTS) as i16, 0);
            layout.put(unit, at, index % SLOTS);
            layout.tile_mut(at).continues = index >= SLOTS;
        }
    }

    // Flip-flops with rare controls go first, while tiles are free, and join each other where they can.
    let mut sharers = vec![0; 1 << 16];
    netlist
        .units
        .iter()
        .filter_map(|unit| unit.flip_flop)
        .for_each(|controls| sharers[usize::from(controls.tile)] += 1);
    let mut loose: Vec<_> =
        netlist.units.iter().zip(0..).filter(|(unit, _)| unit.is_logic() && !unit.rigid).collect();
    loose.sort_by_key(|(unit, _)| {
        unit.flip_flop.map_or((u32::MAX, 0, 0), |own| (sharers[usize::from(own.tile)], own.tile, own.slice))
    });
    let mut last = (None, Point::default());
    for (unit, id) in loose {
        let fits = |at, slot| {
            let tile = layout.tile(at);
            tile.is_logic && tile.is_free_for(unit, slot) && tile.admits(unit, slot)
        };
        let wish = wishes[id as usize];
        let joins = unit.flip_flop.is_some() && last.0 == unit.flip_flop && last.1.distance(wish) < 20;
        let (at, slot) = match (0..SLOTS).find(|&slot| joins && fits(last.1, slot)) {
            Some(slot) => (last.1, slot),
            None => search(wish, random, fits)?,
        };
        layout.put(id, at, slot);
        last = (unit.flip_flop, at);
    }
    Ok(layout)
}

/// Both kinds of block follow the same path across the chip at the same pace, so that a lane's
/// multipliers come to lie beside its memories. Blocks of no lane come last.
fn place_blocks(layout: &mut Layout) -> Result<(), Error> {
    let netlist = layout.netlist;
    let units = Block::ALL.map(|block| {
        let all = 0..netlist.units.len() as UnitId;
        let mut units: Vec<_> = all.filter(|&id| netlist.units[id as usize].block == Some(block)).collect();
        units.sort_by_key(|id| netlist.lanes.get(id).copied().unwrap_or(usize::MAX));
        units
    });
    let in_lanes =
        |units: &Vec<UnitId>| units.iter().filter(|id| netlist.lanes.contains_key(id)).count().max(1) as f64;
    let span = in_lanes(&units[0]).max(in_lanes(&units[1]));
    for (kind, units) in units.iter().enumerate() {
        let pace = (span / in_lanes(units)).min(layout.sites[kind].len() as f64 / units.len() as f64);
        if pace < 1.0 {
            return Err(Error::Full("multipliers or block RAMs"));
        }
        for (rank, &unit) in units.iter().enumerate() {
            let site = (rank as f64 * pace) as usize;
            layout.put(unit, layout.sites[kind][site].at, site);
        }
    }
    Ok(())
}

/// Where each unit settles if wires are springs and only logic moves.
fn relax(layout: &Layout) -> Vec<Point> {
    let netlist = layout.netlist;
    let mut places: Vec<[f32; 2]> = layout.places.iter().map(|at| [at.x.into(), at.y.into()]).collect();
    for _ in 0..RELAXATIONS {
        let mut pulls: Vec<[f32; 3]> =
            places.iter().map(|&[x, y]| [x, y, 1.0].map(|own| own * 0.01)).collect();
        for wire in netlist.wires.iter().filter(|wire| wire.from != wire.to) {
            for (unit, other) in [(wire.from, wire.to), (wire.to, wire.from)] {
                let [x, y] = places[other as usize];
                for (pull, toward) in pulls[unit as usize].iter_mut().zip([x, y, 1.0]) {
                    *pull += toward * wire.share() * wire.share();
                }
            }
        }
        for ((place, [x, y, weight]), unit) in places.iter_mut().zip(pulls).zip(&netlist.units) {
            if unit.is_logic() {
                *place = [x / weight, y / weight];
            }
        }
    }
    places.iter().map(|&[x, y]| Point { x: x as i16, y: y as i16 }).collect()
}

/// A slot that `fits`, at random but not much further from `wish` than it must be.
fn search(
    wish: Point,
    random: &mut Pcg32,
    fits: impl Fn(Point, usize) -> bool,
) -> Result<(Point, usize), Error> {
    let mut tries = (0..REACH * TRIES).map(|attempt| {
        let mut offset = || random.random_range(-attempt / TRIES..=attempt / TRIES);
        (wish.shifted(offset(), offset()), random.random_range(0..SLOTS))
    });
    tries.find(|&(at, slot)| fits(at, slot)).ok_or(Error::Full("logic"))
}
