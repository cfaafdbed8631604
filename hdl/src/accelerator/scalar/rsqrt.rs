//! The reciprocal square root, from core's table of straight segments.

use super::float::Exact;
use crate::arith::Multiplier;
use crate::parts::{Delay, block};
use crate::prelude::*;
use gradless_core::arith::scalar::{RSQRT_DROP_BITS, RSQRT_TABLE};
use rust_hdl_widgets::ramrom::sync_rom::SyncROM;

const DROP_BITS: usize = RSQRT_DROP_BITS as usize;
const START_BITS: usize = 32 - DROP_BITS;

/// Takes four cycles and a subtraction.
#[derive(LogicBlock)]
pub struct Rsqrt {
    pub clock: Signal<In, Clock>,
    pub a: Signal<In, Word>,
    pub root: Signal<Out, Exact>,
    drop_bits: Constant<Bits<5>>,
    table_rom: SyncROM<Word, 9>,
    entry: DFF<Word>,
    argument: Delay<Word>,
    fall: Multiplier,
    start: Delay<Bits<START_BITS>>,
    half_exponent: Signal<Local, Bits<10>>,
    exponent: Delay<Bits<10>>,
}

impl Rsqrt {
    pub fn new() -> Self {
        block!(drop_bits: Constant::new(DROP_BITS.to_bits()),
            table_rom: RSQRT_TABLE.iter().map(|entry| entry.to_bits()).into(),
            argument: Delay::new(2), start: Delay::new(2), exponent: Delay::new(2);
            clock, a, root, entry, fall, half_exponent)
    }
}

impl Logic for Rsqrt {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, table_rom, entry, argument, fall, start, exponent);
        self.table_rom.address.next = self.a.val().get_bits::<9>(15);
        self.entry.d.next = self.table_rom.data.val();
        self.argument.d.next = self.a.val();
        self.fall.a.next = bit_cast::<16, DROP_BITS>(self.entry.q.val().get_bits::<DROP_BITS>(0));
        self.fall.b.next = bit_cast::<16, 15>(self.argument.q.val().get_bits::<15>(0));
        self.start.d.next = self.entry.q.val().get_bits::<START_BITS>(self.drop_bits.val().index());

        // The table is in steps of 2^-20, and `half_exponent` is 64 too large: 176 - 20 + 64.
        self.half_exponent.next = (bit_cast::<10, 8>(self.argument.q.val().get_bits::<8>(23)) + 1) >> 1;
        self.exponent.d.next = bits::<10>(220) - self.half_exponent.val();
        if self.argument.q.val().get_bit(31) || (self.argument.q.val().get_bits::<8>(23) == 0) {
            self.exponent.d.next = 0.into();
        }

        self.root.next.magnitude = bit_cast::<50, START_BITS>(
            self.start.q.val()
                - bit_cast::<START_BITS, DROP_BITS>(self.fall.product.val().get_bits::<DROP_BITS>(15)),
        );
        self.root.next.exponent = self.exponent.q.val();
        self.root.next.negative = false;
    }
}
