//! Routes a board as `gradless synth --paths` does, without compiling the whole command.
//!
//! `cargo run -p gradless-device --example route -- BOARD LANES [SEED]`

use gradless_device::synth::route_board;
use gradless_hdl::board::{Board, Build};
use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [board, lanes, rest @ ..] = &arguments[..] else {
        return Err("give BOARD LANES [SEED]".into());
    };
    let build = Build::new(Board::named(board)?).with_lanes(lanes.parse()?)?;
    let seed = rest.first().map_or(Ok(1), |seed| seed.parse())?;
    let directory = format!("target/route/{board}-{lanes}-{seed}");
    println!("{:#}", route_board(&build.board, &build.top()?, directory.as_ref(), seed)?);
    Ok(())
}
