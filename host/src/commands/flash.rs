//! `gradless flash`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use gradless_device::synth::check_bitstream;
use gradless_hdl::board::Board;

use super::board::{board_parser, usual_bitstream};

/// Load a bitstream onto a board with openFPGALoader
#[derive(Args)]
#[command(after_help = "\
Examples:
  gradless flash --board ulx3s
  gradless flash --board ecpix5 lab.bit --persist
  gradless flash --board ecpix5 -- --cable ft4232    # revision 3 of the board")]
pub struct Arguments {
    /// What `gradless synth` wrote [default: gradless-BOARD.bit]
    bitstream: Option<PathBuf>,
    /// The board
    #[arg(long, value_name = "NAME", value_parser = board_parser())]
    board: Board,
    /// Replace what the board's flash memory holds, so that the bitstream outlasts a power cut
    #[arg(long)]
    persist: bool,
    /// More arguments for openFPGALoader
    #[arg(last = true, value_name = "ARGUMENT")]
    more: Vec<OsString>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let path = self.bitstream.unwrap_or_else(|| usual_bitstream(&self.board));
        let bytes = std::fs::read(&path);
        let bytes =
            bytes.with_context(|| format!("cannot read {}, which `gradless synth` makes", path.display()))?;
        check_bitstream(&self.board, &bytes).with_context(|| format!("cannot load {}", path.display()))?;
        let status = Command::new("openFPGALoader")
            .args(["--board", self.board.programmer, "--file-type", "bit"])
            .args(if self.persist { &["--write-flash", "--verify"][..] } else { &["--write-sram"] })
            .args(self.more)
            .arg("--bitstream")
            .arg(path)
            .status()
            .context("cannot run openFPGALoader (`apt install openfpgaloader` gets it)")?;
        ensure!(status.success(), "openFPGALoader failed with {status}");
        Ok(())
    }
}
