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
}

impl<T: Synth, const A: usize> Logic for Ram<T, A> {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.read_data.connect();
        self.read_tag.connect();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom(format!(
            "(* no_rw_check *) reg [{}:0] entries [0:{}];
always @(posedge write_clock) if (write_enable) entries[write_address] <= {{write_tag, write_data}};
always @(posedge read_clock) if (read_enable) {{read_tag, read_data}} <= entries[read_address];",
            T::BITS,
            (1 << A) - 1
        ))
    }
}
