//! The boards, and their top levels.
//!
//! A new board is one entry in [`BOARDS`] and one file in constraints/.

mod build;
mod top;
mod vendor;

pub use build::Build;

use std::net::{Ipv4Addr, SocketAddrV4};

/// The fastest rate that the USB bridges of all boards share.
pub const DEFAULT_BAUD: u32 = 3_000_000;
/// Where a board with Ethernet listens unless it is built for another address.
pub const DEFAULT_ADDRESS: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(192, 168, 1, 50), 7353);
/// The byte clock of gigabit Ethernet.
pub const LINE_MHZ: u32 = 125;
const MIN_BAUD: u32 = 9600;
/// Below this the link cannot keep up with an Ethernet frame.
const MIN_CLOCK_MHZ: u32 = 40;
const MAX_CLOCK_MHZ: u32 = 400;

/// What the tools need to know about a board.
#[derive(Clone, Copy, Debug)]
pub struct Board {
    pub name: &'static str,
    /// What its bitstreams call it. A number is never reused.
    pub number: u16,
    /// The FPGA, as a bitstream's header names it.
    pub chip: &'static str,
    /// nextpnr's arguments for it.
    pub part: &'static str,
    /// openFPGALoader's name for the board.
    pub programmer: &'static str,
    /// Pins and input clocks, as an LPF file.
    pub constraints: &'static str,
    pub oscillator_mhz: u32,
    /// The core's clock.
    pub clock_mhz: u32,
    /// The limit of the USB bridge.
    pub max_baud: u32,
    pub ethernet: bool,
    pub leds_active_low: bool,
    pub multipliers: usize,
    pub block_rams: usize,
}

const ULX3S: Board = Board {
    name: "ulx3s",
    number: 2,
    chip: "LFE5U-85F-6CABGA381",
    part: "--85k --package CABGA381 --speed 6",
    programmer: "ulx3s",
    constraints: include_str!("../../../constraints/ulx3s.lpf"),
    oscillator_mhz: 25,
    clock_mhz: 55,
    max_baud: 3_000_000,
    ethernet: false,
    leds_active_low: false,
    multipliers: 156,
    block_rams: 208,
};

/// Every supported board.
pub const BOARDS: [Board; 4] = [
    Board {
        name: "ecpix5",
        number: 1,
        chip: "LFE5UM5G-85F-8CABGA554",
        part: "--um5g-85k --package CABGA554 --speed 8",
        programmer: "ecpix5",
        constraints: include_str!("../../../constraints/ecpix5.lpf"),
        oscillator_mhz: 100,
        clock_mhz: 90,
        max_baud: 12_000_000,
        ethernet: true,
        leds_active_low: true,
        multipliers: 156,
        block_rams: 208,
    },
    ULX3S,
    Board {
        name: "ulx3s-45f",
        number: 3,
        chip: "LFE5U-45F-6CABGA381",
        part: "--45k --package CABGA381 --speed 6",
        multipliers: 72,
        block_rams: 108,
        ..ULX3S
    },
    Board {
        name: "ulx3s-25f",
        number: 4,
        chip: "LFE5U-25F-6CABGA381",
        part: "--25k --package CABGA381 --speed 6",
        multipliers: 28,
        block_rams: 56,
        ..ULX3S
    },
];

/// Why a board cannot be built as asked.
#[derive(Debug, thiserror::Error)]
pub enum BoardError {
    #[error("there is no board `{0}`; the boards are {names}", names = BOARDS.map(|b| b.name).join(", "))]
    Unknown(String),
    #[error("the PLL cannot make {0} MHz; try a multiple of 5 from {MIN_CLOCK_MHZ} to {MAX_CLOCK_MHZ}")]
    Clock(u32),
    #[error("a rate of {0} baud is outside {MIN_BAUD} to {1}")]
    Baud(u32, u32),
    #[error("{0} is not an address and port that a board can listen on")]
    Address(SocketAddrV4),
    #[error("{0}")]
    Core(String),
    #[error("{lanes} lanes do not fit the {board}, which holds at most {most}")]
    Lanes { lanes: usize, board: &'static str, most: usize },
}

impl Board {
    /// Looks a board up.
    pub fn named(name: &str) -> Result<Self, BoardError> {
        let board = BOARDS.into_iter().find(|board| board.name == name);
        board.ok_or_else(|| BoardError::Unknown(name.to_owned()))
    }

    /// The word by which a bitstream tells the host its board and clock.
    pub fn nameplate(&self) -> u32 {
        u32::from(self.number) << 16 | self.clock_mhz
    }

    /// The board that sent `nameplate`, at the clock that it was built for.
    pub fn from_nameplate(nameplate: u32) -> Option<Self> {
        let board = BOARDS.into_iter().find(|board| u32::from(board.number) == nameplate >> 16)?;
        Some(Self { clock_mhz: nameplate & 0xffff, ..board })
    }
}
