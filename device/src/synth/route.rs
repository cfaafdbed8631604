//! From a design to its routed configuration: nextpnr packs, `gradless_place` places, nextpnr routes.

use super::{Report, SynthError, report, synthesise, tools};
use gradless_hdl::verilog::Design;
use gradless_place::Die;
use std::fs;
use std::path::Path;

/// A clock further from its frequency than this share is beyond mending, which would take hours.
const MENDABLE: f64 = 0.6;
const RESULTS: &str =
    "--lpf clocks.lpf --textcfg routed.config --report report.json --detailed-timing-report";

/// Synthesises, places and routes `design` into `routed.config` in `directory`.
///
/// `arguments` tell nextpnr the part and the constraints, and `seed` varies the placement. Missed
/// timing is not an error here: the report says so.
pub fn route(design: &Design, directory: &Path, arguments: &[&str], seed: u32) -> Result<Report, SynthError> {
    let die = arguments.iter().find_map(|argument| Die::named(argument));
    let die = die.ok_or(gradless_place::Error::UnknownChip)?;
    // A written netlist keeps the first run's settings, so every run gets them all.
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
    nextpnr(&format!("--json placed.json --no-pack --write routed.json --log route.log {RESULTS}"))?;
    let read_report = || Report::parse(&fs::read(directory.join("report.json"))?);
    let report = read_report()?;

    // router2 is several times faster than router1, but it lets some nets wander. router1 mends those.
    let mendable = report.failing().all(|clock| clock.fmax_mhz > MENDABLE * clock.required_mhz);
    let late_net = report.failing().find_map(|clock| clock.critical_net.clone());
    let Some(late_net) = late_net.filter(|_| mendable) else { return Ok(report) };
    let routed = directory.join("routed.json");
    fs::write(&routed, reopened(fs::read_to_string(&routed)?, &late_net)?)?;
    nextpnr(&format!("--json routed.json --no-pack --no-place --tmg-ripup {RESULTS}"))?;
    read_report()
}

/// Hands a routed netlist to router1, with `net` unrouted: it looks for late nets only once it has routed one.
fn reopened(mut routed: String, net: &str) -> Result<String, SynthError> {
    let entry = routed.rfind(&format!("{}: {{", serde_json::to_string(net)?));
    let key = entry.and_then(|entry| Some(entry + routed[entry..].find(r#""ROUTING""#)?));
    let key = key.ok_or_else(|| std::io::Error::other(format!("routed.json lacks the net {net}")))?;
    routed.insert(key + 1, '_');
    Ok(routed.replacen(r#""router": "router2""#, r#""router": "router1""#, 1))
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
