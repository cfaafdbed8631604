//! The memory template that synthesis maps to block RAM or LUT RAM.

use crate::prelude::*;

/// `2^A` entries of a `T` and a tag bit, with a write port and a read port on separate clocks.
///
/// A read takes one cycle, and its result holds while `read_enable` is low. Reading an entry in
/// the cycle that writes it gives an undefined value.
#[derive(LogicBlock, Default)]
pub struct Ram<T: Synth, const A: usize> {
    pub write_clock: Signal<In, Clock>,
    pub write_enable: Signal<In, Bit>,
    pub write_address: Signal<In, Bits<A>>,
    pub write_data: Signal<In, T>,
    pub write_tag: Signal<In, Bit>,
    pub read_clock: Signal<In, Clock>,
    pub read_enable: Signal<In, Bit>,
    pub read_address: Signal<In, Bits<A>>,
    pub read_data: Signal<Out, T>,
    pub read_tag: Signal<Out, Bit>,
    _ignored_bits: usize,
}

impl<T: Synth, const A: usize> Ram<T, A> {
    /// A memory of only `2^bits` entries, which ignores the upper bits of an address.
    pub fn wrapping(bits: usize) -> Self {
        Self { _ignored_bits: A - bits, ..Self::default() }
    }
}

impl<T: Synth, const A: usize> Logic for Ram<T, A> {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.read_data.connect();
        self.read_tag.connect();
    }

    fn hdl(&self) -> Verilog {
        let top = A - self._ignored_bits - 1;
        Verilog::Custom(format!(
            "(* no_rw_check *) reg [{}:0] entries [0:{}];
always @(posedge write_clock) if (write_enable)
    entries[write_address[{top}:0]] <= {{write_tag, write_data}};
always @(posedge read_clock) if (read_enable)
    {{read_tag, read_data}} <= entries[read_address[{top}:0]];",
            T::BITS,
            (2 << top) - 1
        ))
    }
}
