//! One column of the array, with the rounding of its sums.

use crate::arith::{Accumulator, Multiplier, Narrow};
use crate::isa::SUM_BITS;
use crate::isa::timing::{MULTIPLY, NARROW_TERM, SELECT};
use crate::parts::{Delay, Packed, Replica, Selector, block, several};
use crate::prelude::*;

/// A multiplier and an accumulator for each row. The words of `B` pass down the rows.
#[derive(LogicBlock)]
pub struct Column {
    pub clock: Signal<In, Clock>,
    pub operands: Signal<In, Packed>,
    pub b: Signal<In, Bits<16>>,
    /// Comes a cycle before the first row's sum is whole, and sends the rows out in turn.
    pub emit: Signal<In, Bit>,
    /// Likewise, and zeroes them.
    pub clear: Signal<In, Bit>,
    /// Comes a cycle before its sum reaches the shifter.
    pub shift: Signal<In, Bits<6>>,
    pub raw: Signal<In, Bit>,
    pub word: Signal<Out, Bits<16>>,
    b_first: DFF<Bits<16>>,
    b_rows: Vec<DFF<Bits<16>>>,
    multipliers: Vec<Multiplier>,
    products: Vec<DFF<Bits<32>>>,
    sums: Vec<Accumulator>,
    emits: Replica<Bits<16>>,
    clears: Replica<Bits<16>>,
    drain: Selector<SUM_BITS>,
    own_shift: Replica<Bits<6>>,
    own_raw: Replica<Bit>,
    bias_word: Delay<Bits<16>>,
    bias_due: Delay<Bit>,
    bias: DFF<Bits<16>>,
    narrow: Narrow<SUM_BITS>,
}

impl Column {
    pub fn new(rows: usize) -> Self {
        // The bias follows the last word of `B`. Synthesis merges its delay with the rows'.
        let due = SELECT + NARROW_TERM - 1;
        block!(b_rows: several(rows), multipliers: several(rows), products: several(rows), sums: several(rows),
            emits: Replica::low(rows), clears: Replica::low(rows), drain: Selector::new(rows),
            bias_word: Delay::new(2 + MULTIPLY + due), bias_due: Delay::new(due);
            clock, operands, b, emit, clear, shift, raw, word, b_first, own_shift, own_raw, bias, narrow)
    }
}

impl Logic for Column {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, b_first, emits, clears, drain, own_shift, own_raw, bias_word, bias_due, narrow);
        dff_setup!(self, clock, bias);
        self.emits.d.next = (self.emits.q.val() << 1) | bit_cast::<16, 1>(self.emit.val().into());
        self.clears.d.next = (self.clears.q.val() << 1) | bit_cast::<16, 1>(self.clear.val().into());
        self.b_first.d.next = self.b.val();
        self.b_rows[0].d.next = self.b_first.q.val();
        for r in 1..self.sums.len() {
            self.b_rows[r].d.next = self.b_rows[r - 1].q.val();
        }
        for r in 0..self.sums.len() {
            self.b_rows[r].clock.next = self.clock.val();
            self.multipliers[r].clock.next = self.clock.val();
            self.multipliers[r].a.next = self.operands.val().get_bits::<16>(16 * r);
            self.multipliers[r].b.next = self.b_rows[r].q.val();
            self.products[r].clock.next = self.clock.val();
            self.products[r].d.next = self.multipliers[r].product.val();
            self.sums[r].clock.next = self.clock.val();
            self.sums[r].term.next = self.products[r].q.val();
            self.sums[r].enable.next = true;
            self.sums[r].clear.next = self.clears.q.val().get_bit(r);
            self.drain.inputs[r].next = self.sums[r].sum.val();
        }
        self.drain.select.next = self.emits.q.val();

        self.bias_word.d.next = self.b.val();
        self.bias_due.d.next = self.emits.q.val().get_bit(0);
        if self.bias_due.q.val() {
            self.bias.d.next = self.bias_word.q.val();
        }
        self.own_shift.d.next = self.shift.val();
        self.own_raw.d.next = self.raw.val();
        self.narrow.value.next = self.drain.chosen.val();
        self.narrow.shift.next = self.own_shift.q.val();
        self.narrow.raw.next = self.own_raw.q.val();
        self.narrow.term.next = self.bias.q.val();
        self.word.next = self.narrow.word.val();
    }
}
