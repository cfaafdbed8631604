//! From a board's top level to its bitstream.

use super::{Report, SynthError, route, tools};
use gradless_hdl::board::Board;
use gradless_hdl::verilog::Design;
use std::fs;
use std::path::Path;

/// Routes `top` on `board`'s pins in `directory`. `seed` varies the placement.
pub fn route_board(board: &Board, top: &Design, directory: &Path, seed: u32) -> Result<Report, SynthError> {
    fs::create_dir_all(directory)?;
    fs::write(directory.join("pins.lpf"), board.constraints)?;
    // A clock that no constraint reaches gets `--freq`, which it cannot meet.
    let arguments = format!("{} --lpf pins.lpf --freq 1000 --seed {seed}", board.part);
    route(top, directory, &arguments.split(' ').collect::<Vec<_>>())
}

/// The bitstream of the design that `report` describes, routed in `directory`, if it meets timing.
pub fn pack(report: &Report, directory: &Path) -> Result<Vec<u8>, SynthError> {
    if let Some(clock) = report.failing().next() {
        return Err(SynthError::Timing(clock.clone()));
    }
    tools::run("ecppack", directory, &["--compress", "routed.config", "packed.bit"])?;
    Ok(fs::read(directory.join("packed.bit"))?)
}
