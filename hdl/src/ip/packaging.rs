//! Fits a core to other people's tools.

use crate::verilog::Design;

/// Wraps `core`, which has the accelerator's ports, in the module `name`, whose port names vendors'
/// tools recognise as AXI4-Stream.
pub fn with_axis_ports(core: &Design, name: &str) -> Design {
    let inner = &core.top;
    let spare = if core.ports().iter().any(|port| port.name == "running") { ", .running()" } else { "" };
    let source = format!(
        "module {name} (
    input wire aclk,
    input wire aresetn,
    input wire [31:0] s_axis_tdata,
    input wire s_axis_tlast,
    input wire s_axis_tvalid,
    output wire s_axis_tready,
    output wire [31:0] m_axis_tdata,
    output wire m_axis_tlast,
    output wire m_axis_tvalid,
    input wire m_axis_tready
);
    {inner} core (
        .clock(aclk), .reset(!aresetn){spare},
        .commands_data(s_axis_tdata), .commands_last(s_axis_tlast),
        .commands_valid(s_axis_tvalid), .commands_ready(s_axis_tready),
        .replies_data(m_axis_tdata), .replies_last(m_axis_tlast),
        .replies_valid(m_axis_tvalid), .replies_ready(m_axis_tready)
    );
endmodule

{}",
        core.source
    );
    Design { top: name.to_owned(), source }
}

/// Keeps of each leaf either its ECP5 primitives or its portable description.
pub fn for_vendor(source: &str, ecp5: bool) -> String {
    let mut keeping = true;
    let kept = source.split_inclusive('\n').filter(|line| {
        keeping = match line.trim() {
            "`ifdef SYNTHESIS_ECP5" => ecp5,
            "`else" => !ecp5,
            "`endif" => true,
            _ => return keeping,
        };
        false
    });
    kept.collect()
}
