//! CRC-32 as Ethernet and zlib define it.

use crate::prelude::*;

const POLYNOMIAL: u32 = 0xedb8_8320;
/// The register after a message and its correct checksum.
const RESIDUE: u32 = 0xdebb_20e3;

/// Sums `W` bits a cycle, lowest first. `clear` starts a new message and wins over `enable`.
#[derive(LogicBlock, Default)]
pub struct Crc<const W: usize> {
    pub clock: Signal<In, Clock>,
    pub clear: Signal<In, Bit>,
    pub enable: Signal<In, Bit>,
    pub data: Signal<In, Bits<W>>,
    /// The checksum to append to what has been summed.
    pub checksum: Signal<Out, Word>,
    /// What has been summed ends with its own checksum.
    pub intact: Signal<Out, Bit>,
}

impl<const W: usize> Logic for Crc<W> {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.checksum.connect();
        self.intact.connect();
    }

    fn hdl(&self) -> Verilog {
        // The step is linear, so each output bit is the parity of some input bits.
        let step = |state: u32| (0..W).fold(state, |s, _| (s >> 1) ^ ((s & 1) * POLYNOMIAL));
        let parity = |out: u32| {
            let taps = (0..32).fold(0, |taps, bit| taps | (step(1 << bit) >> out & 1) << bit);
            format!("^(mixed & 32'h{taps:08x})")
        };
        let next: Vec<String> = (0..32).rev().map(parity).collect();
        Verilog::Custom(format!(
            "reg [31:0] state;
wire [31:0] mixed = state ^ data;
always @(posedge clock) if (clear) state <= ~32'h0; else if (enable) state <= {{\n{}}};
always @(*) checksum = ~state;
always @(*) intact = state == 32'h{RESIDUE:x};",
            next.join(",\n")
        ))
    }
}
