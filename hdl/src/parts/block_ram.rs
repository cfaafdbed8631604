//! True dual-port block RAM with its output registers, which Yosys does not infer.

use super::block;
use crate::config::BLOCK_DEPTH;
use crate::prelude::*;

/// The bits of each entry that one block RAM holds at this depth.
pub(crate) fn block_width(depth: usize) -> usize {
    18 >> (depth / BLOCK_DEPTH).max(1).ilog2()
}

/// Two ports that each read or write an entry in a cycle. Addresses wrap around.
///
/// A read takes two cycles, of those in which the port is enabled. Reading an entry in the cycle
/// that writes it gives an undefined value.
#[derive(LogicBlock)]
pub struct BlockRam<const N: usize> {
    pub clock: Signal<In, Clock>,
    pub a_address: Signal<In, Bits<16>>,
    pub a_write: Signal<In, Bit>,
    pub a_d: Signal<In, Bits<N>>,
    pub a_q: Signal<Out, Bits<N>>,
    pub b_enable: Signal<In, Bit>,
    pub b_address: Signal<In, Bits<16>>,
    pub b_write: Signal<In, Bit>,
    pub b_d: Signal<In, Bits<N>>,
    pub b_q: Signal<Out, Bits<N>>,
    _depth: usize,
}

impl<const N: usize> BlockRam<N> {
    /// `depth` is a power of two, at most 8192.
    pub fn new(depth: usize) -> Self {
        block!(_depth: depth; clock, a_address, a_write, a_d, a_q, b_enable, b_address, b_write, b_d, b_q)
    }

    fn portable(&self) -> String {
        let (high, top) = (N - 1, self._depth.ilog2() - 1);
        let port = |p, enable| {
            format!(
                "reg [{high}:0] {p}_read;
always @(posedge clock) if ({enable}) begin
    if ({p}_write) entries[{p}_address[{top}:0]] <= {p}_d;
    else {p}_read <= entries[{p}_address[{top}:0]];
    {p}_q <= {p}_read;
end\n"
            )
        };
        format!("(* no_rw_check *) reg [{high}:0] entries [0:{}];\n", self._depth - 1)
            + &port("a", "1")
            + &port("b", "b_enable")
    }

    /// DP16KD takes its address in the upper bits; at 18 bits wide the lowest two enable its bytes.
    fn ecp5(&self) -> String {
        let width = block_width(self._depth);
        let lowest = 14 - self._depth.max(BLOCK_DEPTH).ilog2() as usize;
        let port = |p: char, enable: &str, first: usize| {
            let name = p.to_ascii_uppercase();
            let address = (0..14usize).map(|pin| match pin.checked_sub(lowest) {
                Some(bit) if 1 << bit < self._depth => format!(".AD{name}{pin}({p}_address[{bit}])"),
                _ => format!(".AD{name}{pin}(1'b{})", u8::from(width == 18 && pin < 2)),
            });
            let data = (0..18).map(|pin| match first + pin {
                bit if pin < width && bit < N => {
                    format!(".DI{name}{pin}({p}_d[{bit}]), .DO{name}{pin}({p}_out[{bit}])")
                }
                _ => format!(".DI{name}{pin}(1'b0)"),
            });
            let selects = (0..3).map(|pin| format!(".CS{name}{pin}(1'b0)"));
            format!(
                ".CLK{name}(clock), .CE{name}({enable}), .OCE{name}({enable}), .WE{name}({p}_write), \
                 .RST{name}(1'b0),\n    {}",
                selects.chain(address).chain(data).collect::<Vec<_>>().join(", ")
            )
        };
        let block = |first| {
            format!(
                "DP16KD #(.DATA_WIDTH_A({width}), .DATA_WIDTH_B({width}), .REGMODE_A(\"OUTREG\"), \
                 .REGMODE_B(\"OUTREG\"), .GSR(\"DISABLED\")) from_bit_{first} (\n    {},\n    {});\n",
                port('a', "1'b1", first),
                port('b', "b_enable", first)
            )
        };
        let blocks: String = (0..N).step_by(width).map(block).collect();
        format!("wire [{}:0] a_out, b_out;\nalways @(*) {{a_q, b_q}} = {{a_out, b_out}};\n{blocks}", N - 1)
    }
}

impl<const N: usize> Logic for BlockRam<N> {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.a_q.connect();
        self.b_q.connect();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom(format!("`ifdef SYNTHESIS_ECP5\n{}`else\n{}`endif", self.ecp5(), self.portable()))
    }
}
