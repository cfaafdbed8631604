//! From a board's top level to its bitstream.

use super::route::route;
use super::{Report, SynthError, tools};
use gradless_hdl::board::Board;
use gradless_hdl::verilog::Design;
use std::fs;
use std::path::{Path, PathBuf};

/// A new directory in the cache, which stays until the caller removes it.
pub fn work_directory() -> Result<PathBuf, SynthError> {
    Ok(tempfile::TempDir::with_prefix_in("synth-", gradless_sim::cache_directory()?)?.keep())
}

/// Routes `top` on `board`'s pins in `directory`. `seed` varies the placement.
pub fn route_board(board: &Board, top: &Design, directory: &Path, seed: u32) -> Result<Report, SynthError> {
    fs::create_dir_all(directory)?;
    fs::write(directory.join("pins.lpf"), board.constraints)?;
    // A clock that no constraint reaches gets `--freq`, which it cannot meet.
    let arguments = format!("{} --lpf pins.lpf --freq 1000", board.part);
    route(top, directory, &arguments.split(' ').collect::<Vec<_>>(), seed)
}

/// The bitstream of the design that `report` describes, routed in `directory`, if it meets timing.
pub fn pack(report: &Report, directory: &Path) -> Result<Vec<u8>, SynthError> {
    if let Some(clock) = report.failing().next() {
        return Err(SynthError::Timing(clock.clone()));
    }
    tools::run("ecppack", directory, &["--compress", "routed.config", "packed.bit"])?;
    Ok(fs::read(directory.join("packed.bit"))?)
}

/// Refuses a file that is not a bitstream for `board`'s FPGA, since it would drive the wrong pins.
pub fn check_bitstream(board: &Board, bytes: &[u8]) -> Result<(), SynthError> {
    let comment = bytes.strip_prefix(b"\xff\0Part: ").ok_or(SynthError::NoBitstream)?;
    let chip = std::ffi::CStr::from_bytes_until_nul(comment).map_err(|_| SynthError::NoBitstream)?;
    match chip.to_bytes() == board.chip.as_bytes() {
        true => Ok(()),
        false => Err(SynthError::OtherChip(chip.to_bytes().escape_ascii().to_string(), board.chip)),
    }
}
