//! From a design to its routed configuration: nextpnr packs, `gradless_place` places, nextpnr routes.

use super::{Report, SynthError, report, synthesise, tools};
use gradless_hdl::verilog::Design;
use gradless_place::Die;
use std::fs;
use std::path::Path;

/// Synthesises, places and routes `design` into `routed.config` in `directory`.
///
/// `arguments` tell nextpnr the part and the constraints, and `seed` varies the placement. Missed
/// timing is not an error here: the report says so.
pub fn route(design: &Design, directory: &Path, arguments: &[&str], seed: u32) -> Result<Report, SynthError> {
    let die = arguments.iter().find_map(|argument| Die::named(argument));
    let die = die.ok_or(gradless_place::Error::UnknownChip)?;
    // The packed netlist keeps the first run's settings, so both runs get them all.
    let nextpnr = |stage: &str| {
        let own = stage.split_whitespace().chain(["--router", "router2", "--timing-allow-fail"]);
        tools::run("nextpnr-ecp5", directory, &own.chain(arguments.iter().copied()).collect::<Vec<_>>())
    };
    synthesise(design, directory, "")?;
    report::refuse_untimed(&fs::read(directory.join("netlist.json"))?, &design.top)?;
    nextpnr("--json netlist.json --pack-only --write packed.json --log pack.log")?;

    let placed = gradless_place::place(&fs::read(directory.join("packed.json"))?, &die, seed.into())?;
    fs::write(directory.join("placed.json"), placed)?;
    fs::write(directory.join("clocks.lpf"), clocks(&fs::read_to_string(directory.join("pack.log"))?))?;
    nextpnr(
        "--json placed.json --no-pack --lpf clocks.lpf --textcfg routed.config --report report.json \
         --detailed-timing-report",
    )?;
    Report::parse(&fs::read(directory.join("report.json"))?)
}

/// The frequencies that the packer derived for the clock networks, which its netlist leaves out.
fn clocks(log: &str) -> String {
    let frequency = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "constraining", "clock", "net", pin, "to", mhz, "MHz"] => {
            Some((format!("{}$TRELLIS_IO_IN", pin.trim_matches('\'')), mhz.to_owned()))
        }
        [_, "Derived", "frequency", "constraint", "of", mhz, "MHz", "for", "net", net] => {
            Some((net.to_owned(), mhz.to_owned()))
        }
        _ => None,
    };
    let is_global = |(net, _): &(String, String)| log.contains(&format!("clock net {net} to global"));
    let constraint = |(net, mhz)| format!("FREQUENCY NET \"$glbnet${net}\" {mhz} MHZ;\n");
    log.lines().filter_map(frequency).filter(is_global).map(constraint).collect()
}
