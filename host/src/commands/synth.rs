//! `gradless synth`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use gradless_device::synth::{Report, pack, route_board, work_directory};
use gradless_hdl::board::Build;
use serde_json::{Value, json};

use super::board::{BuildOptions, usual_bitstream};
use crate::output;

/// Make a board's bitstream with Yosys, nextpnr and ecppack
///
/// The tools are installed on first use, without root. No bitstream is written if timing fails.
#[derive(Args)]
#[command(after_help = "\
Examples:
  gradless synth --board ulx3s
  gradless synth --board ecpix5 --address 10.0.0.7:7353 -o lab.bit
  gradless synth --board ulx3s-25f --lanes 4 --json")]
pub struct Arguments {
    #[command(flatten)]
    build: BuildOptions,
    /// Write the bitstream here [default: gradless-BOARD.bit]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Seeds the placement; another may meet timing where this one fails
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// Keep the Verilog, the netlist and the tools' logs here
    #[arg(long, value_name = "DIRECTORY")]
    work: Option<PathBuf>,
    /// Show each clock's critical path
    #[arg(long, conflicts_with = "json")]
    paths: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let build = self.build.build()?;
        let top = build.top()?;
        let path = self.output.clone().unwrap_or_else(|| usual_bitstream(&build.board));
        output::check_destination(&path, None::<&Path>)?;
        let work = self.work.clone().map_or_else(work_directory, Ok)?;
        let (lanes, name) = (build.core.lanes, build.board.name);
        eprintln!(
            "routing {lanes} lanes for the {name}, which takes minutes; logs are in {}",
            work.display()
        );

        let report = route_board(&build.board, &top, &work, self.seed)?;
        if report.failing().next().is_some() {
            self.print(&build, &report, None)?;
        }
        output::write(&path, pack(&report, &work)?)?;
        if self.work.is_none() {
            std::fs::remove_dir_all(work)?;
        }
        self.print(&build, &report, Some(&path))
    }

    fn print(&self, build: &Build, report: &Report, bitstream: Option<&Path>) -> Result<()> {
        if self.json {
            return output::print_json(&summary(build, report, bitstream));
        }
        output::print(&if self.paths { format!("{report:#}") } else { report.to_string() })?;
        bitstream.map_or(Ok(()), |path| output::print(&format!("wrote {}", path.display())))
    }
}

fn summary(build: &Build, report: &Report, bitstream: Option<&Path>) -> Value {
    // The other clock, if there is one, is the Ethernet's.
    let core_clock = report.clocks.iter().find(|clock| !clock.name.contains("rgmii"));
    json!({
        "board": build.board.name,
        "lanes": build.core.lanes,
        "clock_mhz": build.board.clock_mhz,
        "fmax_mhz": core_clock.map(|clock| clock.fmax_mhz),
        "luts": report.luts.used,
        "ffs": report.ffs.used,
        "dsps": report.dsps.used,
        "brams": report.brams.used,
        "clocks": report.clocks,
        "timing_met": bitstream.is_some(),
        "bitstream": bitstream.map(Path::to_string_lossy),
    })
}
