//! Starts each instruction in the first cycle that the rules of `isa::timing` allow, so that a rule
//! which is a cycle too hopeful gives a wrong result.

use crate::model::{place_in_a, tile_rows};
use gradless_hdl::Config;
use gradless_hdl::isa::timing::*;
use gradless_hdl::isa::{Instruction, MAX_PAUSE, Product, SUM_SLICES, ScalarCode, Slot, Vector};
use std::collections::HashMap;

/// Something that instructions take turns at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Line(usize),
    Scalar(usize),
    Factors,
    Terms,
    Scale,
    Reductions,
    Accumulators,
    Drain,
    /// The sequencer of the unit with this number.
    Unit(usize),
}

/// A read or a write, so many cycles after its instruction starts.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub place: Place,
    pub cycle: usize,
    pub writes: bool,
}

/// All that an instruction touches.
pub struct Footprint {
    unit: usize,
    busy: usize,
    pub events: Vec<Event>,
}

impl Footprint {
    pub fn of(config: &Config, instruction: &Instruction) -> Self {
        let mut it = Self { unit: 0, busy: 0, events: Vec::new() };
        (it.unit, it.busy) = match instruction {
            Instruction::Product(product) => (0, it.product(config, product)),
            Instruction::Vector(vector) => (1, it.vector(vector)),
            Instruction::Scalar(scalar) => {
                for j in 0..=scalar.count.index() {
                    if matches!(scalar.code, ScalarCode::CollectSum | ScalarCode::CollectWord) {
                        it.write(Place::Reductions, COLLECTS + j);
                    } else {
                        for (address, single) in [(scalar.a, scalar.a_single), (scalar.b, scalar.b_single)] {
                            it.read(
                                Place::Scalar(address.index() + if single { 0 } else { j }),
                                SCALAR_READ + j,
                            );
                        }
                    }
                    it.write(Place::Scalar(scalar.out.index() + j), SCALAR_WRITE + j);
                }
                (2, scalar.count.index() + 1)
            }
            Instruction::Stage(stage) => {
                for j in 0..=stage.count.index() {
                    it.read(Place::Scalar(stage.address.index() + j), SCALAR_READ + j);
                    let targets = [
                        (stage.factor, Place::Factors),
                        (stage.term, Place::Terms),
                        (stage.scale, Place::Scale),
                    ];
                    targets
                        .iter()
                        .filter(|target| target.0)
                        .for_each(|target| it.write(target.1, STAGED + j));
                }
                (3, stage.count.index() + 1)
            }
        };
        it.occupy(Place::Unit(it.unit), 0, it.busy);
        it
    }

    fn read(&mut self, place: Place, cycle: usize) {
        self.events.push(Event { place, cycle, writes: false });
    }

    fn write(&mut self, place: Place, cycle: usize) {
        self.events.push(Event { place, cycle, writes: true });
    }

    fn occupy(&mut self, place: Place, from: usize, cycles: usize) {
        self.write(place, from);
        self.write(place, from + cycles - 1);
    }

    fn product(&mut self, config: &Config, product: &Product) -> usize {
        let (depth, period) = (product.depth.index() + 1, product.period.index() + 2);
        let mut out = product.out.index();
        self.read(Place::Scale, 0);
        for tile in 0..=product.tiles.index() {
            let (start, rows) = (FIRST_READ + tile * period, tile_rows(config, product, tile));
            for term in 0..depth {
                self.read(Place::Line(product.b.index() + term), start + term);
                let reads =
                    if product.transposed { 1 } else { rows * usize::from(term % config.width() == 0) };
                for row in 0..reads {
                    let (line, _) = place_in_a(config, product, tile * config.rows() + row, term);
                    self.read(Place::Line(line), start + term + row);
                }
            }
            if product.biased {
                self.read(Place::Line(product.bias.index()), start + depth);
            }
            for slice in 0..if product.raw { SUM_SLICES } else { 1 } {
                let first = start + depth + slice * config.rows();
                self.occupy(Place::Drain, first, config.rows());
                for row in 0..rows {
                    self.write(Place::Line(out), first + PRODUCT_WRITE + row);
                    out += 1;
                }
            }
        }
        (product.tiles.index() + 1) * period
    }

    fn vector(&mut self, vector: &Vector) -> usize {
        let rows = vector.rows.index() + 1;
        for row in 0..rows {
            self.read(Place::Line(vector.a.index() + row), FIRST_READ + row);
            if vector.reads_b {
                self.read(Place::Line(vector.b.index() + row), FIRST_READ + row);
            }
            if !vector.reduce {
                self.write(Place::Line(vector.out.index() + row), FIRST_READ + VECTOR_WRITE + row);
            }
        }
        if vector.factor_staged {
            self.read(Place::Factors, VECTOR_TAKES);
        }
        if vector.term_staged {
            self.read(Place::Terms, VECTOR_TAKES);
        }
        if vector.reduce {
            self.occupy(Place::Accumulators, 0, rows + 1);
            self.write(Place::Reductions, REDUCED + rows);
        }
        rows
    }

    /// Whether it stays inside memory, keeps its pages apart, and reads nothing that it has written.
    pub fn is_sound(&self, config: &Config) -> bool {
        let mut pages = Pages::default();
        let mut written = HashMap::new();
        for event in self.events.iter().filter(|event| event.writes) {
            written.entry(event.place).or_insert(event.cycle);
        }
        self.events.iter().all(|event| {
            let inside = match event.place {
                Place::Line(line) => line < config.lines(),
                Place::Scalar(address) => address < config.scalars,
                _ => true,
            };
            // The model works row by row, so a row may overwrite only what it or an earlier row read.
            let in_order = event.writes
                || written.get(&event.place).is_none_or(|&cycle| match event.place {
                    Place::Line(_) => self.unit == 1 && cycle >= event.cycle + VECTOR_WRITE,
                    _ => cycle >= event.cycle + SCALAR_WRITE - SCALAR_READ,
                });
            let free = pages.is_free(config, self.unit, 0, event);
            pages.take(config, self.unit, 0, event);
            inside && in_order && free
        })
    }
}

/// What each unit does with each page in each cycle.
#[derive(Default)]
struct Pages(HashMap<[usize; 3], (usize, bool)>);

impl Pages {
    fn is_free(&self, config: &Config, unit: usize, start: usize, event: &Event) -> bool {
        let Place::Line(line) = event.place else { return true };
        let taken = self.0.get(&[unit, line / config.page_lines, start + event.cycle]);
        taken.is_none_or(|&taken| taken == (line, false) && !event.writes)
    }

    fn take(&mut self, config: &Config, unit: usize, start: usize, event: &Event) {
        if let Place::Line(line) = event.place {
            self.0.insert([unit, line / config.page_lines, start + event.cycle], (line, event.writes));
        }
    }
}

/// A program in slots.
pub struct Schedule {
    pub slots: Vec<Slot>,
    pub cycles: usize,
    /// The cycles for which the matrix engine, the vector unit and the scalar unit work.
    pub busy: [usize; 3],
}

impl Schedule {
    pub fn new(config: &Config, instructions: &[Instruction]) -> Self {
        let mut it = Self { slots: Vec::new(), cycles: 0, busy: [0; 3] };
        // The first cycles in which each place may next be read, and written.
        let mut free = HashMap::<Place, [usize; 2]>::new();
        let (mut pages, mut end) = (Pages::default(), 0);
        for instruction in instructions {
            let (slots, footprint) = (instruction.slots(), Footprint::of(config, instruction));
            assert!(footprint.is_sound(config), "{instruction:?}");
            let Footprint { unit, busy, events } = footprint;
            let earliest = |event: &Event| {
                free.get(&event.place)
                    .map_or(0, |free| free[usize::from(event.writes)].saturating_sub(event.cycle))
            };
            let earliest = events.iter().map(earliest).fold(it.cycles + slots.len() - 1, usize::max);
            let start = (earliest..)
                .find(|&start| events.iter().all(|event| pages.is_free(config, unit, start, event)));
            let start = start.unwrap();
            for event in &events {
                let (free, after) = (free.entry(event.place).or_default(), start + event.cycle + 1);
                *free = [free[0].max(if event.writes { after } else { 0 }), free[1].max(after)];
                pages.take(config, unit, start, event);
                end = end.max(after);
            }
            it.pause_until(start + 1 - slots.len());
            it.cycles += slots.len();
            it.slots.extend(slots);
            it.busy.iter_mut().skip(unit).take(1).for_each(|total| *total += busy);
        }
        it.pause_until(end + TALLY);
        it
    }

    fn pause_until(&mut self, cycle: usize) {
        while self.cycles < cycle {
            match self.slots.last_mut().filter(|slot| slot.pause.index() < MAX_PAUSE) {
                Some(slot) => slot.pause = slot.pause + 1,
                None => self.slots.push(Slot::default()),
            }
            self.cycles += 1;
        }
    }
}
