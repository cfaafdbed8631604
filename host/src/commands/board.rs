//! The options that describe a bitstream.

use std::net::SocketAddrV4;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gradless_hdl::board::{BOARDS, Board, Build};

/// Reads a board's name.
pub fn board_parser() -> impl TypedValueParser<Value = Board> {
    PossibleValuesParser::new(BOARDS.map(|board| board.name)).try_map(|name| Board::named(&name))
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct BuildOptions {
    /// The board
    #[arg(long, value_name = "NAME", value_parser = board_parser())]
    board: Board,
    /// Multipliers of the matrix engine: 4, 8, 16, 32, 64 or 128 [default: the most that fit]
    #[arg(long, value_name = "N")]
    lanes: Option<usize>,
    /// The core's clock [default: 90 on the ecpix5, 55 on the other boards]
    #[arg(long, value_name = "MHZ")]
    clock: Option<u32>,
    /// The UART's rate [default: 3000000]
    #[arg(long, value_name = "RATE")]
    pub baud: Option<u32>,
    /// The board's own address on the Ethernet [default: 192.168.1.50:7353]
    #[arg(long, value_name = "IP:PORT")]
    address: Option<SocketAddrV4>,
}

impl BuildOptions {
    pub fn build(&self) -> Result<Build> {
        let board = Board { clock_mhz: self.clock.unwrap_or(self.board.clock_mhz), ..self.board };
        ensure!(board.ethernet || self.address.is_none(), "--address: the {} has no Ethernet", board.name);
        let usual = Build::new(board);
        let build = usual.with_lanes(self.lanes.unwrap_or(usual.core.lanes))?;
        Ok(Build {
            baud: self.baud.unwrap_or(build.baud),
            address: self.address.unwrap_or(build.address),
            ..build
        })
    }
}

/// Where `synth` writes a board's bitstream and `flash` looks for it.
pub fn usual_bitstream(board: &Board) -> std::path::PathBuf {
    format!("gradless-{}.bit", board.name).into()
}
