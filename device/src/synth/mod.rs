//! Synthesis, placement and routing for the ECP5, with Yosys and nextpnr.

mod bitstream;
mod report;
mod route;
pub mod tools;

pub use bitstream::{check_bitstream, pack, route_board, work_directory};
pub use report::{ClockReport, Report, Usage};

use gradless_hdl::verilog::Design;
use std::fs;
use std::path::{Path, PathBuf};

/// Why a design did not become a bitstream.
#[derive(Debug, thiserror::Error)]
pub enum SynthError {
    /// A tool could not be started.
    #[error("cannot run {0}: {1}")]
    Start(String, std::io::Error),
    /// A tool refused the design.
    #[error("{tool} failed: {cause} (see {})", log.display())]
    Tool {
        /// The tool.
        tool: String,
        /// Its first error.
        cause: String,
        /// All that it printed.
        log: PathBuf,
    },
    /// The design holds a primitive whose delay nextpnr ignores.
    #[error("the design uses {0}, which nextpnr does not time")]
    Untimed(String),
    /// The design could not be placed.
    #[error(transparent)]
    Place(#[from] gradless_place::Error),
    /// A clock misses its frequency.
    #[error("timing fails: {} reaches {:.1} MHz of {:.1}; another seed or a lower clock may pass",
        .0.name, .0.fmax_mhz, .0.required_mhz)]
    Timing(ClockReport),
    /// A file does not begin as ecppack's do.
    #[error("it is not an ECP5 bitstream")]
    NoBitstream,
    /// A bitstream is for another FPGA.
    #[error("it was built for the {0}, and this board has the {1}")]
    OtherChip(String, &'static str),
    /// A tool's report was not as expected.
    #[error("cannot read a tool's report: {0}")]
    Report(#[from] serde_json::Error),
    /// The working directory could not be used.
    #[error("cannot use the build directory: {0}")]
    Io(#[from] std::io::Error),
}

/// Maps `design` to ECP5 cells, as `netlist.json` in `directory`, and then runs the Yosys commands
/// in `then`.
pub fn synthesise(design: &Design, directory: &Path, then: &str) -> Result<(), SynthError> {
    fs::create_dir_all(directory)?;
    fs::write(directory.join("design.v"), &design.source)?;
    // The script's last stage only renames cells, and on a full design it takes minutes.
    let script = format!(
        "read_verilog -DSYNTHESIS_ECP5 design.v; synth_ecp5 -top {} -nowidelut -run :check; \
         rename -wire t:TRELLIS_FF; check -assert; stat; blackbox =A:whitebox; write_json netlist.json; {then}",
        design.top
    );
    tools::run("yosys", directory, &["-p", &script])
}
