//! One column's sum or largest word.

use super::sequencer::Step;
use crate::arith::{Accumulator, Sum};
use crate::parts::Replica;
use crate::prelude::*;

/// A finished reduction moves to `reduced`, which frees the accumulator for the next. The lanes'
/// `reduced` registers form a shift register towards the scalar unit.
#[derive(LogicBlock, Default)]
pub struct Reducer {
    pub clock: Signal<In, Clock>,
    pub step: Signal<In, Step>,
    pub product: Signal<In, Bits<32>>,
    pub pop: Signal<In, Bit>,
    pub following: Signal<In, Sum>,
    /// A largest word fills only the low 16 bits.
    pub reduced: Signal<Out, Sum>,
    sum: Accumulator,
    /// Offset by 2^15, so that it compares as unsigned.
    largest: DFF<Bits<16>>,
    candidate: Signal<Local, Bits<16>>,
    finished: DFF<Bit>,
    was_largest: DFF<Bit>,
    popping: Replica<Bit>,
    result: DFF<Sum>,
}

impl Logic for Reducer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, largest, result);
        clock!(self, clock, sum, finished, was_largest, popping);
        self.sum.term.next = self.product.val();
        self.sum.enable.next = self.step.val().reduce;
        self.sum.clear.next = self.finished.q.val();
        self.candidate.next = self.product.val().get_bits::<16>(0) ^ 0x8000;
        if self.step.val().reduce && (self.candidate.val() > self.largest.q.val()) {
            self.largest.d.next = self.candidate.val();
        }

        self.finished.d.next = self.step.val().finish;
        self.was_largest.d.next = self.step.val().larger;
        self.popping.d.next = self.pop.val();
        if self.popping.q.val() {
            self.result.d.next = self.following.val();
        }
        if self.finished.q.val() {
            self.largest.d.next = 0.into();
            self.result.d.next = self.sum.sum.val();
            if self.was_largest.q.val() {
                self.result.d.next =
                    ((self.sum.sum.val() >> 16) << 16) | bit_cast::<44, 16>(self.largest.q.val() ^ 0x8000);
            }
        }
        self.reduced.next = self.result.q.val();
    }
}
