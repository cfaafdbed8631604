//! `gradless probe`.

use anyhow::{Result, bail};
use clap::Args;
use gradless_device::{Device, selftest};
use gradless_hdl::{isa, link};
use serde_json::json;

use crate::link::LinkOptions;

/// Print a board's identity and limits, and check its results against the CPU's
#[derive(Args)]
#[command(after_help = "\
Examples:
  gradless probe --device /dev/ttyUSB0
  gradless probe --device udp://192.168.1.50:7353 --json")]
pub struct Arguments {
    #[command(flatten)]
    link: LinkOptions,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let device = Device::over(self.link.open()?)?;
        let (board, core) = (device.board(), device.config());
        let verdict = selftest::run(&device)?;
        let facts = json!({
            "board": board.map(|board| board.name),
            "clock_mhz": board.map(|board| board.clock_mhz),
            "link_protocol": link::VERSION,
            "link_bytes_per_second": device.bytes_per_second().map(|rate| rate as u64),
            "instruction_set": isa::VERSION,
            "lanes": core.lanes,
            "array": format!("{} x {}", core.rows(), core.width()),
            "matrix_words": core.lines() * core.width(),
            "scalars": core.scalars,
            "program_slots": core.slots,
            "words_compared": verdict.compared,
            "self_test": if verdict.wrong.is_empty() { "passed" } else { "failed" },
        });
        super::facts::print(&facts, self.json)?;
        if !verdict.wrong.is_empty() {
            bail!("the board's results differ from the CPU's in {}", verdict.wrong.join(", "));
        }
        Ok(())
    }
}
