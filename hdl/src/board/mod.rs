//! The boards, and their top levels.
//!
//! A new board is one entry in [`BOARDS`] and one file in constraints/.

mod top;
mod vendor;

use crate::link::Buffers;
use crate::link::serial::MIN_CYCLES_PER_BIT;
use crate::verilog::{Design, emit};
use std::net::{Ipv4Addr, SocketAddrV4};
use top::{EthernetTop, SerialTop};
use vendor::Dividers;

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
    /// nextpnr's arguments for the FPGA.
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
    pub buffers: Buffers,
}

const ULX3S: Board = Board {
    name: "ulx3s",
    part: "--85k --package CABGA381 --speed 6",
    programmer: "ulx3s",
    constraints: include_str!("../../../constraints/ulx3s.lpf"),
    oscillator_mhz: 25,
    clock_mhz: 90,
    max_baud: 3_000_000,
    ethernet: false,
    leds_active_low: false,
    buffers: Buffers { command_bits: 11, reply_bits: 9 },
};

/// Every supported board.
pub const BOARDS: [Board; 4] = [
    Board {
        name: "ecpix5",
        part: "--um5g-85k --package CABGA554 --speed 8",
        programmer: "ecpix5",
        constraints: include_str!("../../../constraints/ecpix5.lpf"),
        oscillator_mhz: 100,
        clock_mhz: 150,
        max_baud: 12_000_000,
        ethernet: true,
        leds_active_low: true,
        buffers: Buffers { command_bits: 13, reply_bits: 10 },
    },
    ULX3S,
    Board { name: "ulx3s-45f", part: "--45k --package CABGA381 --speed 6", ..ULX3S },
    Board { name: "ulx3s-25f", part: "--25k --package CABGA381 --speed 6", ..ULX3S },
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
}

impl Board {
    /// Looks a board up.
    pub fn named(name: &str) -> Result<Self, BoardError> {
        let board = BOARDS.into_iter().find(|board| board.name == name);
        board.ok_or_else(|| BoardError::Unknown(name.to_owned()))
    }
}

/// A board with the choices that its bitstream fixes.
#[derive(Clone, Copy, Debug)]
pub struct Build {
    pub board: Board,
    pub baud: u32,
    pub address: SocketAddrV4,
}

impl Build {
    /// The default choices.
    pub fn new(board: Board) -> Self {
        Self { board, baud: DEFAULT_BAUD, address: DEFAULT_ADDRESS }
    }

    /// The same board with the fastest UART that its logic can follow, which no USB bridge reaches.
    /// A simulation spends far fewer cycles on each byte.
    pub fn with_fastest_uart(mut self) -> Self {
        self.baud = self.fastest_baud();
        self.board.max_baud = self.baud;
        self
    }

    /// The length of a UART bit.
    pub fn cycles_per_bit(&self) -> f64 {
        f64::from(self.board.clock_mhz) * 1e6 / f64::from(self.baud)
    }

    /// The board's top level around `core`, a design with the accelerator's ports.
    pub fn top(&self, core: &Design) -> Result<Design, BoardError> {
        let Self { board, baud, address } = *self;
        let dividers = Some(board.clock_mhz)
            .filter(|mhz| (MIN_CLOCK_MHZ..=MAX_CLOCK_MHZ).contains(mhz))
            .and_then(|mhz| Dividers::find(board.oscillator_mhz, mhz))
            .ok_or(BoardError::Clock(board.clock_mhz))?;
        let max_baud = board.max_baud.min(self.fastest_baud());
        if !(MIN_BAUD..=max_baud).contains(&baud) {
            return Err(BoardError::Baud(baud, max_baud));
        }
        let ip = address.ip();
        let reserved = ip.is_unspecified() || ip.is_loopback() || ip.is_multicast() || ip.is_broadcast();
        if reserved || address.port() == 0 {
            return Err(BoardError::Address(address));
        }
        let mut top = match board.ethernet {
            true => emit(EthernetTop::new(self, dividers, core), "gradless_board"),
            false => emit(SerialTop::new(self, dividers, core), "gradless_board"),
        };
        top.source += &core.source;
        Ok(top)
    }

    fn fastest_baud(&self) -> u32 {
        self.board.clock_mhz.saturating_mul(1_000_000 / MIN_CYCLES_PER_BIT)
    }
}
