//! The floating-point pipeline. Every operation makes an exact result, and one stage rounds them all.

use super::float_multiplier::FloatMultiplier;
use super::rsqrt::Rsqrt;
use crate::arith::{FloatAdder, Normaliser, Sum};
use crate::isa::{ScalarCode, format_of_bits};
use crate::parts::{Delay, block};
use crate::prelude::*;

format_of_bits! {
    /// `magnitude 2^(exponent - 176)`, as [`Normaliser`] takes it.
    Exact {
        magnitude: Bits<50>,
        exponent: Bits<10>,
        negative: Bit,
    }
}

/// `result` follows `code`, `a` and `b` after `timing::FLOAT` cycles. `reduced` comes two after them.
#[derive(LogicBlock)]
pub struct FloatUnit {
    pub clock: Signal<In, Clock>,
    pub code: Signal<In, ScalarCode>,
    pub a: Signal<In, Word>,
    pub b: Signal<In, Word>,
    pub reduced: Signal<In, Sum>,
    pub result: Signal<Out, Word>,
    adder: FloatAdder,
    multiplier: FloatMultiplier,
    rsqrt: Rsqrt,
    at_integer: Delay<ScalarCode>,
    whole: DFF<Sum>,
    is_word: DFF<Bit>,
    extended: Signal<Local, Sum>,
    integer_negative: DFF<Bit>,
    integer_magnitude: DFF<Sum>,
    at_merge: Delay<ScalarCode>,
    merged: DFF<Exact>,
    normaliser: Normaliser,
}

impl FloatUnit {
    pub fn new() -> Self {
        block!(multiplier: FloatMultiplier::new(), rsqrt: Rsqrt::new(), at_integer: Delay::new(2),
            at_merge: Delay::new(2);
            clock, code, a, b, reduced, result, adder, whole, is_word, extended, integer_negative,
            integer_magnitude, merged, normaliser)
    }
}

impl Logic for FloatUnit {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, adder, multiplier, rsqrt, at_integer, whole, is_word, integer_negative);
        clock!(self, clock, integer_magnitude, at_merge, merged, normaliser);
        self.adder.a.next = self.a.val();
        self.adder.b.next = self.b.val();
        self.adder.subtract.next = self.code.val() == ScalarCode::Sub;
        self.adder.larger.next = self.code.val() == ScalarCode::Max;
        self.adder.smaller.next = self.code.val() == ScalarCode::Min;
        self.adder.above.next = self.code.val() == ScalarCode::Above;
        self.adder.power_of_two.next = self.code.val() == ScalarCode::PowerOfTwo;
        self.multiplier.a.next = self.a.val();
        self.multiplier.b.next = self.b.val();
        self.rsqrt.a.next = self.a.val();

        self.at_integer.d.next = self.code.val();
        self.whole.d.next = self.reduced.val();
        self.is_word.d.next = self.at_integer.q.val() == ScalarCode::CollectWord;
        self.extended.next = self.whole.q.val();
        if self.is_word.q.val() {
            self.extended.next = self.whole.q.val() & 0xffff;
            if self.whole.q.val().get_bit(15) {
                self.extended.next = self.extended.val() | !bits::<44>(0xffff);
            }
        }
        self.integer_negative.d.next = self.extended.val().get_bit(43);
        self.integer_magnitude.d.next = self.extended.val();
        if self.integer_negative.d.val() {
            self.integer_magnitude.d.next = !self.extended.val() + 1;
        }

        self.at_merge.d.next = self.at_integer.q.val();
        self.merged.d.next.magnitude = self.adder.magnitude.val();
        self.merged.d.next.exponent = self.adder.exponent.val();
        self.merged.d.next.negative = self.adder.negative.val();
        if self.at_merge.q.val() == ScalarCode::Mul {
            self.merged.d.next = self.multiplier.product.val();
        }
        if self.at_merge.q.val() == ScalarCode::Rsqrt {
            self.merged.d.next = self.rsqrt.root.val();
        }
        if (self.at_merge.q.val() == ScalarCode::CollectSum)
            || (self.at_merge.q.val() == ScalarCode::CollectWord)
        {
            self.merged.d.next.magnitude = bit_cast::<50, 44>(self.integer_magnitude.q.val());
            self.merged.d.next.exponent = 176.into();
            self.merged.d.next.negative = self.integer_negative.q.val();
        }
        self.normaliser.magnitude.next = self.merged.q.val().magnitude;
        self.normaliser.exponent.next = self.merged.q.val().exponent;
        self.normaliser.negative.next = self.merged.q.val().negative;
        self.result.next = self.normaliser.scalar.val();
    }
}
