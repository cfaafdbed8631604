//! Times a block on its own, whatever its number of ports.

use super::{Report, SynthError, route};
use gradless_hdl::verilog::Design;
use std::path::Path;

/// Routes a single-clock `block` between registers, on the part that nextpnr's `arguments` name.
///
/// The counts include the harness: a flip-flop for each input bit and two for each output bit.
pub fn time_block(block: &Design, directory: &Path, arguments: &[&str]) -> Result<Report, SynthError> {
    let (mut inputs, mut outputs) = (0, 0);
    let mut connections = vec![".clock(clock)".to_owned()];
    for port in block.ports().iter().filter(|port| port.name != "clock") {
        let (bus, used) = match port.input {
            true => ("inputs", &mut inputs),
            false => ("outputs", &mut outputs),
        };
        connections.push(format!(".{}({bus}[{used}+:{}])", port.name, port.bits));
        *used += port.bits;
    }
    let source = format!(
        "{}
module harness(input clock, input serial_in, output serial_out);
    reg [{inputs}:0] inputs;
    wire [{outputs}-1:0] outputs;
    reg [{outputs}-1:0] captured, folded;
    always @(posedge clock) begin
        inputs <= ~{{inputs, serial_in}};
        captured <= outputs;
        folded <= captured ^ (folded << 1);
    end
    assign serial_out = folded[{outputs}-1];
    {} block({});
endmodule
",
        block.source,
        block.top,
        connections.join(", ")
    );
    let top = "harness".to_owned();
    route(&Design { top, source }, directory, arguments)
}
