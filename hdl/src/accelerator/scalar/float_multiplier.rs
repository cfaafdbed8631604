//! The exact product of two scalars, from four products of 12-bit halves.

use super::float::Exact;
use crate::arith::Multiplier;
use crate::parts::{Delay, block};
use crate::prelude::*;

/// Takes four cycles.
#[derive(LogicBlock)]
pub struct FloatMultiplier {
    pub clock: Signal<In, Clock>,
    pub a: Signal<In, Word>,
    pub b: Signal<In, Word>,
    pub product: Signal<Out, Exact>,
    high_high: Multiplier,
    high_low: Multiplier,
    low_high: Multiplier,
    low_low: Multiplier,
    outer: DFF<Bits<50>>,
    inner: DFF<Bits<32>>,
    magnitude: DFF<Bits<50>>,
    exponents: DFF<Bits<10>>,
    zero: DFF<Bit>,
    exponent: Delay<Bits<10>>,
    negative: Delay<Bit>,
}

impl FloatMultiplier {
    pub fn new() -> Self {
        block!(exponent: Delay::new(3), negative: Delay::new(4);
            clock, a, b, product, high_high, high_low, low_high, low_low, outer, inner, magnitude, exponents, zero)
    }
}

impl Logic for FloatMultiplier {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, high_high, high_low, low_high, low_low, outer, inner, magnitude);
        clock!(self, clock, exponents, zero, exponent, negative);
        self.high_high.a.next = bit_cast::<16, 11>(self.a.val().get_bits::<11>(12)) | 0x800;
        self.high_high.b.next = bit_cast::<16, 11>(self.b.val().get_bits::<11>(12)) | 0x800;
        self.low_low.a.next = bit_cast::<16, 12>(self.a.val().get_bits::<12>(0));
        self.low_low.b.next = bit_cast::<16, 12>(self.b.val().get_bits::<12>(0));
        self.high_low.a.next = self.high_high.a.val();
        self.high_low.b.next = self.low_low.b.val();
        self.low_high.a.next = self.low_low.a.val();
        self.low_high.b.next = self.high_high.b.val();
        self.outer.d.next = (bit_cast::<50, 24>(self.high_high.product.val().get_bits::<24>(0)) << 24)
            | bit_cast::<50, 24>(self.low_low.product.val().get_bits::<24>(0));
        self.inner.d.next = self.high_low.product.val() + self.low_high.product.val();
        self.magnitude.d.next =
            self.outer.q.val() + (bit_cast::<50, 25>(self.inner.q.val().get_bits::<25>(0)) << 12);

        // A product of ones has bit 46 set, three below the normaliser's. Zero underflows by its exponent.
        self.exponents.d.next = bit_cast::<10, 8>(self.a.val().get_bits::<8>(23))
            + bit_cast::<10, 8>(self.b.val().get_bits::<8>(23));
        self.zero.d.next = (self.a.val().get_bits::<8>(23) == 0) || (self.b.val().get_bits::<8>(23) == 0);
        self.exponent.d.next = self.exponents.q.val() - 124;
        if self.zero.q.val() {
            self.exponent.d.next = 0.into();
        }
        self.negative.d.next = self.a.val().get_bit(31) ^ self.b.val().get_bit(31);

        self.product.next.magnitude = self.magnitude.q.val();
        self.product.next.exponent = self.exponent.q.val();
        self.product.next.negative = self.negative.q.val();
    }
}
