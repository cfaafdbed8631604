//! The vector unit: element-wise maps and column reductions, one line a cycle.
//!
//! The host's reads and writes of matrix memory use the cycles that it leaves free.

mod lane;
mod reducer;
mod sequencer;

use super::control::LineAccess;
use super::memory::RequestsOut;
use super::scalar::Staging;
use crate::Config;
use crate::arith::Sum;
use crate::isa::Vector;
use crate::isa::timing::{READ, SELECT, VECTOR_WRITE};
use crate::parts::{Delay, Selector, Tally, block, several};
use crate::prelude::*;
use lane::VectorLane;
use sequencer::{Sequencer, Step};

/// Runs [`Vector`] instructions.
#[derive(LogicBlock)]
pub struct VectorUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    pub instruction: Signal<In, Vector>,
    pub staging: Signal<In, Staging>,
    pub host: StreamIn<LineAccess>,
    /// What the host read, or zero.
    pub reply: Signal<Out, Word>,
    pub replying: Signal<Out, Bit>,
    pub requests: RequestsOut,
    pub a: Vec<Signal<In, Bits<16>>>,
    pub b: Vec<Signal<In, Bits<16>>>,
    pub words: Vec<Signal<Out, Bits<16>>>,
    pub stores: Vec<Signal<Out, Bit>>,
    /// The first lane's reduction. The others move up a lane in the cycle after `pop`.
    pub reduced: Signal<Out, Sum>,
    pub pop: Signal<In, Bit>,
    pub busy: Signal<Out, Bit>,
    pub saturations: Signal<Out, Bits<6>>,
    sequencer: Sequencer,
    at_lanes: Delay<Step>,
    at_tally: Delay<Bits<16>>,
    at_reply: Delay<Bits<16>>,
    replied: Delay<Bit>,
    factor_lanes: Signal<Local, Bits<16>>,
    term_lanes: Signal<Local, Bits<16>>,
    lanes: Vec<VectorLane>,
    low_half: Selector<16>,
    high_half: Selector<16>,
    tally: Tally,
}

impl VectorUnit {
    pub fn new(config: &Config) -> Self {
        let width = config.width();
        block!(a: several(width), b: several(width), words: several(width), stores: several(width),
            sequencer: Sequencer::new(), at_lanes: Delay::new(READ - 1), at_tally: Delay::new(VECTOR_WRITE + 2),
            at_reply: Delay::new(READ), replied: Delay::new(SELECT),
            lanes: (0..width).map(|_| VectorLane::new()).collect(),
            low_half: Selector::new(width / 2), high_half: Selector::new(width / 2), tally: Tally::new(width);
            clock, reset, start, instruction, staging, host, reply, replying, requests, reduced, pop, busy,
            saturations, factor_lanes, term_lanes)
    }
}

impl Logic for VectorUnit {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, sequencer, at_lanes, at_tally, at_reply, replied, low_half, high_half, tally);
        StreamIn::<LineAccess>::link(&mut self.host, &mut self.sequencer.host);
        RequestsOut::link(&mut self.requests, &mut self.sequencer.requests);
        self.sequencer.reset.next = self.reset.val();
        self.sequencer.start.next = self.start.val();
        self.sequencer.instruction.next = self.instruction.val();
        self.busy.next = self.sequencer.busy.val();
        self.at_lanes.d.next = self.sequencer.step.val();
        self.at_tally.d.next = self.sequencer.counted.val();
        self.tally.counted.next = self.at_tally.q.val();
        self.saturations.next = self.tally.count.val();

        self.factor_lanes.next = self.staging.val().factor_lanes;
        self.term_lanes.next = self.staging.val().term_lanes;
        for j in 0..self.lanes.len() {
            self.lanes[j].clock.next = self.clock.val();
            self.lanes[j].step.next = self.at_lanes.q.val();
            self.lanes[j].a.next = self.a[j].val();
            self.lanes[j].b.next = self.b[j].val();
            self.lanes[j].stage_factor.next = self.factor_lanes.val().get_bit(j);
            self.lanes[j].stage_term.next = self.term_lanes.val().get_bit(j);
            self.lanes[j].staged_word.next = self.staging.val().word;
            self.lanes[j].staged_shift.next = self.staging.val().shift;
            self.lanes[j].host_write.next = self.sequencer.written_pair.val().get_bit(j >> 1);
            self.lanes[j].host_word.next = self.sequencer.host_word.val().get_bits::<16>(16 * (j & 1));
            self.lanes[j].pop.next = self.pop.val();
            self.lanes[j].following.next = 0.into();
            self.words[j].next = self.lanes[j].word.val();
            self.stores[j].next = self.lanes[j].store.val();
            self.tally.words[j].next = self.lanes[j].word.val();
        }
        for j in 1..self.lanes.len() {
            self.lanes[j - 1].following.next = self.lanes[j].reduced.val();
        }
        self.reduced.next = self.lanes[0].reduced.val();

        self.at_reply.d.next = self.sequencer.read_pair.val();
        self.low_half.select.next = self.at_reply.q.val();
        self.high_half.select.next = self.at_reply.q.val();
        for pair in 0..self.low_half.inputs.len() {
            self.low_half.inputs[pair].next = self.b[2 * pair].val();
            self.high_half.inputs[pair].next = self.b[2 * pair + 1].val();
        }
        self.replied.d.next = self.at_reply.q.val().any();
        self.replying.next = self.replied.q.val();
        self.reply.next = (bit_cast::<32, 16>(self.high_half.chosen.val()) << 16)
            | bit_cast::<32, 16>(self.low_half.chosen.val());
    }
}
