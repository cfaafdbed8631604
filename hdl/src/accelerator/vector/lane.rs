//! One lane of the vector unit.

use super::reducer::Reducer;
use super::sequencer::Step;
use crate::arith::{Multiplier, Narrow, Sum};
use crate::isa::timing::{MULTIPLY, NARROW, NARROW_TERM};
use crate::parts::{Delay, Replica, block};
use crate::prelude::*;

/// Multiplies, rounds, merges and saturates one column. `step` comes a cycle before its words.
#[derive(LogicBlock)]
pub struct VectorLane {
    pub clock: Signal<In, Clock>,
    pub step: Signal<In, Step>,
    pub a: Signal<In, Bits<16>>,
    pub b: Signal<In, Bits<16>>,
    pub stage_factor: Signal<In, Bit>,
    pub stage_term: Signal<In, Bit>,
    pub staged_word: Signal<In, Bits<16>>,
    pub staged_shift: Signal<In, Bits<5>>,
    /// Stores `host_word` in place of a result.
    pub host_write: Signal<In, Bit>,
    pub host_word: Signal<In, Bits<16>>,
    pub word: Signal<Out, Bits<16>>,
    pub store: Signal<Out, Bit>,
    pub pop: Signal<In, Bit>,
    pub following: Signal<In, Sum>,
    pub reduced: Signal<Out, Sum>,

    next_factor: DFF<Bits<16>>,
    next_shift: DFF<Bits<5>>,
    next_term: DFF<Bits<16>>,
    at_words: Replica<Step>,
    operand: DFF<Bits<16>>,
    factor: DFF<Bits<16>>,
    shift: DFF<Bits<5>>,
    term: DFF<Bits<16>>,
    fails: Delay<Bit>,
    multiplier: Multiplier,
    product: DFF<Bits<32>>,
    at_product: Delay<Step>,
    product_shift: Delay<Bits<5>>,
    reducer: Reducer,
    narrow: Narrow<32>,
    before_sum: Delay<Step>,
    term_before_sum: Delay<Bits<16>>,
    addend: DFF<Bits<16>>,
    at_compare: Delay<Step>,
    compared: Delay<Bits<16>>,
    exceeds: DFF<Bit>,
    at_merge: DFF<Step>,
    merged_word: DFF<Bits<16>>,
    merged_term: DFF<Bits<16>>,
    result: DFF<Bits<16>>,
    stored: DFF<Bit>,
}

impl VectorLane {
    pub fn new() -> Self {
        let (before_sum, sum_to_compare) = (NARROW_TERM - 1, NARROW - NARROW_TERM + 1);
        block!(fails: Delay::new(MULTIPLY + NARROW + 2), at_product: Delay::new(1 + MULTIPLY),
            product_shift: Delay::new(MULTIPLY), before_sum: Delay::new(before_sum),
            term_before_sum: Delay::new(MULTIPLY + before_sum), at_compare: Delay::new(sum_to_compare),
            compared: Delay::new(sum_to_compare);
            clock, step, a, b, stage_factor, stage_term, staged_word, staged_shift, host_write, host_word, word,
            store, pop, following, reduced, next_factor, next_shift, next_term, at_words, operand, factor, shift,
            term, multiplier, product, reducer, narrow, addend, exceeds, at_merge, merged_word, merged_term,
            result, stored)
    }
}

impl Logic for VectorLane {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, next_factor, next_shift, next_term, factor, shift, term);
        clock!(
            self,
            clock,
            at_words,
            operand,
            fails,
            multiplier,
            product,
            at_product,
            product_shift,
            reducer
        );
        clock!(self, clock, narrow, before_sum, term_before_sum, addend, at_compare, compared, exceeds);
        clock!(self, clock, at_merge, merged_word, merged_term, result, stored);
        if self.stage_factor.val() {
            self.next_factor.d.next = self.staged_word.val();
            self.next_shift.d.next = self.staged_shift.val();
        }
        if self.stage_term.val() {
            self.next_term.d.next = self.staged_word.val();
        }

        // Choose the operands.
        self.at_words.d.next = self.step.val();
        self.operand.d.next = self.a.val();
        if self.at_words.q.val().first {
            self.factor.d.next = 1.into();
            self.shift.d.next = self.at_words.q.val().shift;
            self.term.d.next = 0.into();
            if self.at_words.q.val().factor_staged {
                self.factor.d.next = self.next_factor.q.val();
                self.shift.d.next = self.next_shift.q.val();
            }
            if self.at_words.q.val().term_staged {
                self.term.d.next = self.next_term.q.val();
            }
        }
        if self.at_words.q.val().factor_is_b {
            self.factor.d.next = self.b.val();
        }
        if self.at_words.q.val().term_is_b {
            self.term.d.next = self.b.val();
        }
        self.fails.d.next = (self.at_words.q.val().test_a
            && (self.a.val().get_bit(15) || !self.a.val().any()))
            || (self.at_words.q.val().test_b && (self.b.val().get_bit(15) || !self.b.val().any()));

        // Multiply, then reduce or round.
        self.multiplier.a.next = self.operand.q.val();
        self.multiplier.b.next = self.factor.q.val();
        self.product.d.next = self.multiplier.product.val();
        self.at_product.d.next = self.at_words.q.val();
        self.product_shift.d.next = self.shift.q.val();

        self.reducer.step.next = self.at_product.q.val();
        self.reducer.product.next = self.product.q.val();
        self.reducer.pop.next = self.pop.val();
        self.reducer.following.next = self.following.val();
        self.reduced.next = self.reducer.reduced.val();

        self.narrow.value.next = self.product.q.val();
        self.narrow.shift.next = bit_cast::<6, 5>(self.product_shift.q.val());
        self.narrow.raw.next = false;
        self.before_sum.d.next = self.at_product.q.val();
        self.term_before_sum.d.next = self.term.q.val();
        self.addend.d.next = self.term_before_sum.q.val();
        if self.before_sum.q.val().larger || self.before_sum.q.val().smaller {
            self.addend.d.next = 0.into();
        }
        self.narrow.term.next = self.addend.q.val();

        // Saturation is monotonic, so comparing after it gives what comparing before would.
        self.at_compare.d.next = self.before_sum.q.val();
        self.compared.d.next = self.term_before_sum.q.val();
        self.exceeds.d.next = (self.narrow.word.val() ^ 0x8000) > (self.compared.q.val() ^ 0x8000);
        self.at_merge.d.next = self.at_compare.q.val();
        self.merged_word.d.next = self.narrow.word.val();
        self.merged_term.d.next = self.compared.q.val();

        self.result.d.next = self.merged_word.q.val();
        if (self.at_merge.q.val().larger && !self.exceeds.q.val())
            || (self.at_merge.q.val().smaller && self.exceeds.q.val())
        {
            self.result.d.next = self.merged_term.q.val();
        }
        if self.fails.q.val() {
            self.result.d.next = 0.into();
        }
        if self.host_write.val() {
            self.result.d.next = self.host_word.val();
        }
        self.stored.d.next = self.host_write.val()
            || (self.at_merge.q.val().store && !(self.at_merge.q.val().keep && self.fails.q.val()));
        self.word.next = self.result.q.val();
        self.store.next = self.stored.q.val();
    }
}
