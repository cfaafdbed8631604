//! The signed multiplier, with the registers of a DSP block, which Yosys does not infer.

use crate::prelude::*;

const PORTABLE: &str = "reg signed [15:0] a_held, b_held;
always @(posedge clock) begin
    a_held <= a;
    b_held <= b;
    product <= a_held * b_held;
end\n";

/// `product = a b` in two cycles.
#[derive(LogicBlock, Default)]
pub struct Multiplier {
    pub clock: Signal<In, Clock>,
    pub a: Signal<In, Bits<16>>,
    pub b: Signal<In, Bits<16>>,
    pub product: Signal<Out, Bits<32>>,
}

fn ecp5() -> String {
    let inputs = (0..18).map(|pin| format!(".A{pin}(a[{0}]), .B{pin}(b[{0}]), .C{pin}(1'b0)", pin.min(15)));
    let outputs = (0..32).map(|pin| format!(".P{pin}(result[{pin}])"));
    format!(
        "wire [31:0] result;
always @(*) product = result;
MULT18X18D #(.REG_INPUTA_CLK(\"CLK0\"), .REG_INPUTB_CLK(\"CLK0\"), .REG_OUTPUT_CLK(\"CLK0\"), .GSR(\"DISABLED\")) dsp (
    .CLK0(clock), .CE0(1'b1), .RST0(1'b0), .SIGNEDA(1'b1), .SIGNEDB(1'b1), .SOURCEA(1'b0), .SOURCEB(1'b0),
    {});\n",
        inputs.chain(outputs).collect::<Vec<_>>().join(", ")
    )
}

impl Logic for Multiplier {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.product.connect();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom(format!("`ifdef SYNTHESIS_ECP5\n{}`else\n{PORTABLE}`endif", ecp5()))
    }
}
