//! The matrix engine: an output-stationary array that makes one tile of a product at a time.
//!
//! Each row of the array runs a cycle behind the one above it. So the rows finish one after the
//! other and share one path to memory, and no row needs a second set of registers.

mod column;
mod feeder;
mod sequencer;

use super::memory::RequestsOut;
use crate::Config;
use crate::isa::Product;
use crate::isa::timing::{ARRAY, PRODUCT_WRITE, READ, SELECT};
use crate::parts::{Delay, Pack, Tally, block, several};
use crate::prelude::*;
use column::Column;
use feeder::Feeder;
use sequencer::{Drain, Sequencer, Step};

/// Runs [`Product`] instructions.
#[derive(LogicBlock)]
pub struct MatrixEngine {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    pub instruction: Signal<In, Product>,
    pub scale: Signal<In, Bits<6>>,
    pub requests: RequestsOut,
    pub a: Vec<Signal<In, Bits<16>>>,
    pub b: Vec<Signal<In, Bits<16>>>,
    pub words: Vec<Signal<Out, Bits<16>>>,
    pub busy: Signal<Out, Bit>,
    pub saturations: Signal<Out, Bits<6>>,
    sequencer: Sequencer,
    at_feeder: Delay<Step>,
    at_sums: Delay<Step>,
    at_narrow: Delay<Drain>,
    at_write: Delay<Drain>,
    at_tally: Delay<Drain>,
    line: Pack,
    operands: Pack,
    feeders: Vec<Feeder>,
    columns: Vec<Column>,
    tally: Tally,
}

impl MatrixEngine {
    pub fn new(config: &Config) -> Self {
        let (width, rows) = (config.width(), config.rows());
        // Each is one short where a lane's own register follows.
        let narrow = ARRAY + SELECT - 1;
        block!(a: several(width), b: several(width), words: several(width), sequencer: Sequencer::new(config),
            at_feeder: Delay::new(READ - 1), at_sums: Delay::new(ARRAY - READ), at_narrow: Delay::new(narrow),
            at_write: Delay::new(PRODUCT_WRITE - narrow), at_tally: Delay::new(2),
            line: Pack::new(width), operands: Pack::new(rows),
            feeders: (0..rows).map(|row| Feeder::new(config, row)).collect(),
            columns: (0..width).map(|_| Column::new(rows)).collect(), tally: Tally::new(width);
            clock, reset, start, instruction, scale, requests, busy, saturations)
    }
}

impl Logic for MatrixEngine {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, sequencer, at_feeder, at_sums, at_narrow, at_write, at_tally, tally);
        self.sequencer.reset.next = self.reset.val();
        self.sequencer.start.next = self.start.val();
        self.sequencer.instruction.next = self.instruction.val();
        self.sequencer.scale.next = self.scale.val();
        self.busy.next = self.sequencer.busy.val();
        self.requests.a.next = self.sequencer.a.val();
        self.requests.b.next = self.sequencer.b.val();

        self.at_feeder.d.next = self.sequencer.step.val();
        self.at_sums.d.next = self.at_feeder.q.val();
        self.at_narrow.d.next = self.sequencer.drain.val();
        self.at_write.d.next = self.at_narrow.q.val();
        self.at_tally.d.next = self.at_write.q.val();
        self.requests.write.next.address = self.at_write.q.val().address;
        self.requests.write.next.valid = self.at_write.q.val().valid;
        self.tally.counted.next = self.at_tally.q.val().counted;
        self.saturations.next = self.tally.count.val();

        self.feeders[0].step.next = self.at_feeder.q.val();
        for r in 1..self.feeders.len() {
            self.feeders[r].step.next = self.feeders[r - 1].onward.val();
        }
        for r in 0..self.feeders.len() {
            self.feeders[r].clock.next = self.clock.val();
            self.feeders[r].line.next = self.line.joined.val();
            self.operands.words[r].next = self.feeders[r].operand.val();
        }
        for j in 0..self.columns.len() {
            self.line.words[j].next = self.a[j].val();
            self.columns[j].clock.next = self.clock.val();
            self.columns[j].operands.next = self.operands.joined.val();
            self.columns[j].b.next = self.b[j].val();
            self.columns[j].emit.next = self.at_sums.q.val().emit;
            self.columns[j].clear.next = self.at_sums.q.val().clear;
            self.columns[j].shift.next = self.at_narrow.q.val().shift;
            self.columns[j].raw.next = self.at_narrow.q.val().raw;
            self.words[j].next = self.columns[j].word.val();
            self.tally.words[j].next = self.columns[j].word.val();
        }
    }
}
