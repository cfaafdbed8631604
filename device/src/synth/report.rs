//! Reads nextpnr's timing and utilisation report.

use super::SynthError;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

const SLOW_ENDS_SHOWN: usize = 25;

/// How much of one resource a design takes.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[allow(missing_docs)]
pub struct Usage {
    pub used: u32,
    pub available: u32,
}

/// Static timing of one clock after routing.
#[derive(Clone, Debug, Serialize)]
pub struct ClockReport {
    /// The clock's net.
    pub name: String,
    /// The highest frequency at which its paths settle.
    pub fmax_mhz: f64,
    /// The frequency that it must reach.
    pub required_mhz: f64,
    /// The slowest path, a step a line.
    #[serde(skip)]
    pub critical_path: String,
}

/// Timing and resources after routing. `{:#}` adds the critical paths.
#[derive(Clone, Debug)]
pub struct Report {
    /// Every clock.
    pub clocks: Vec<ClockReport>,
    /// Four-input LUTs, those in carry chains and LUT RAM included.
    pub luts: Usage,
    /// Flip-flops.
    pub ffs: Usage,
    /// 18x18 multipliers.
    pub dsps: Usage,
    /// 18-kbit block RAMs.
    pub brams: Usage,
    /// The latest arrivals in nanoseconds, one for each register or memory.
    slow_ends: Vec<(f64, String)>,
}

#[derive(Deserialize)]
struct Raw {
    fmax: BTreeMap<String, Fmax>,
    utilization: BTreeMap<String, Usage>,
    critical_paths: Vec<CriticalPath>,
    #[serde(default)]
    detailed_net_timings: Vec<NetTiming>,
}

#[derive(Deserialize)]
struct Fmax {
    achieved: f64,
    constraint: f64,
}

#[derive(Deserialize)]
struct CriticalPath {
    from: String,
    to: String,
    path: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    delay: f64,
    #[serde(rename = "type")]
    kind: String,
    net: Option<String>,
    to: Pin,
}

#[derive(Deserialize)]
struct Pin {
    loc: [i32; 2],
    port: String,
}

#[derive(Deserialize)]
struct NetTiming {
    endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
struct Endpoint {
    cell: String,
    /// The earliest and the latest arrival.
    delay: [f64; 2],
}

impl Report {
    pub(super) fn parse(json: &[u8]) -> Result<Self, SynthError> {
        let raw: Raw = serde_json::from_slice(json)?;
        let usage = |cell| raw.utilization.get(cell).copied().unwrap_or_default();
        let clock = |(name, fmax): (&String, &Fmax)| {
            let mut paths = raw.critical_paths.iter();
            let path = paths.find(|path| path.from == path.to && path.to.ends_with(name));
            ClockReport {
                name: name.replace("$glbnet$", "").replace("$TRELLIS_IO_IN", ""),
                fmax_mhz: fmax.achieved,
                required_mhz: fmax.constraint,
                critical_path: path.map(describe).unwrap_or_default(),
            }
        };
        Ok(Self {
            clocks: raw.fmax.iter().map(clock).collect(),
            luts: usage("TRELLIS_COMB"),
            ffs: usage("TRELLIS_FF"),
            dsps: usage("MULT18X18D"),
            brams: usage("DP16KD"),
            slow_ends: slow_ends(&raw.detailed_net_timings),
        })
    }

    /// The clocks that miss their frequency.
    pub fn failing(&self) -> impl Iterator<Item = &ClockReport> {
        let clocks = self.clocks.iter();
        clocks.filter(|clock| clock.fmax_mhz < clock.required_mhz)
    }
}

fn describe(path: &CriticalPath) -> String {
    let mut elapsed = 0.0;
    let mut text = String::new();
    for step in &path.path {
        elapsed += step.delay;
        let what = step.net.as_ref().unwrap_or(&step.kind);
        let (port, [x, y]) = (&step.to.port, step.to.loc);
        if step.delay >= 0.3 || !what.starts_with('$') && step.net.is_some() {
            text += &format!("{elapsed:7.2} ns {:+.2} {what} -> {port} ({x},{y})\n", step.delay);
        }
    }
    text
}

fn slow_ends(nets: &[NetTiming]) -> Vec<(f64, String)> {
    let mut latest = BTreeMap::<String, f64>::new();
    for net in nets {
        for end in &net.endpoints {
            // Bits and lanes of one signal count once.
            let name = end.cell.replace("\\TRELLIS_FF", "").replace(char::is_numeric, "");
            let arrival = latest.entry(name).or_default();
            *arrival = arrival.max(end.delay[1]);
        }
    }
    let mut slow: Vec<_> = latest.into_iter().map(|(name, ns)| (ns, name)).collect();
    slow.sort_by(|a, b| b.0.total_cmp(&a.0));
    slow.truncate(SLOW_ENDS_SHOWN);
    slow
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for clock in &self.clocks {
            let (name, fmax, required) = (&clock.name, clock.fmax_mhz, clock.required_mhz);
            writeln!(f, "{name}: {fmax:.1} MHz, of {required:.1} required")?;
            if f.alternate() {
                write!(f, "{}", clock.critical_path)?;
            }
        }
        if f.alternate() {
            writeln!(f, "latest arrivals:")?;
            for (arrival, name) in &self.slow_ends {
                writeln!(f, "{arrival:7.2} ns {name}")?;
            }
        }
        let resources = [
            ("LUTs", self.luts),
            ("flip-flops", self.ffs),
            ("multipliers", self.dsps),
            ("block RAMs", self.brams),
        ];
        let resources = resources.map(|(name, of)| format!("{} of {} {name}", of.used, of.available));
        write!(f, "{}", resources.join(", "))
    }
}

/// Refuses a netlist whose timing report would be void: nextpnr has no delays for the DSP's adder
/// or for its pipeline register.
pub(super) fn refuse_untimed(netlist: &[u8], top: &str) -> Result<(), SynthError> {
    #[derive(Deserialize)]
    struct Netlist {
        modules: BTreeMap<String, Module>,
    }
    #[derive(Deserialize)]
    struct Module {
        cells: BTreeMap<String, Cell>,
    }
    #[derive(Deserialize)]
    struct Cell {
        #[serde(rename = "type")]
        kind: String,
        parameters: BTreeMap<String, String>,
    }
    let netlist: Netlist = serde_json::from_slice(netlist)?;
    for (name, cell) in &netlist.modules[top].cells {
        let pipeline = cell.parameters.get("REG_PIPELINE_CLK");
        if cell.kind == "ALU54B" || pipeline.is_some_and(|clock| clock != "NONE") {
            return Err(SynthError::Untimed(format!("{} {name}", cell.kind)));
        }
    }
    Ok(())
}
