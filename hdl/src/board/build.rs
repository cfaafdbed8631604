//! Fits a core and a link to a board.

use super::top::{EthernetTop, SerialTop};
use super::vendor::Dividers;
use super::{Board, BoardError, DEFAULT_ADDRESS, DEFAULT_BAUD, MAX_CLOCK_MHZ, MIN_BAUD, MIN_CLOCK_MHZ};
use crate::Accelerator;
use crate::config::{BLOCK_DEPTH, Config, LANE_COUNTS};
use crate::link::Buffers;
use crate::link::serial::MIN_CYCLES_PER_BIT;
use crate::verilog::{Design, emit};
use std::net::SocketAddrV4;

/// The smallest is enough for a UART.
const BUFFERS: [Buffers; 3] = [
    Buffers { command_bits: 13, reply_bits: 10 },
    Buffers { command_bits: 12, reply_bits: 10 },
    Buffers { command_bits: 11, reply_bits: 9 },
];
const SMALLEST_BUFFERS: Buffers = BUFFERS[2];

/// A board with the choices that its bitstream fixes.
#[derive(Clone, Copy, Debug)]
pub struct Build {
    pub board: Board,
    pub core: Config,
    pub baud: u32,
    pub address: SocketAddrV4,
}

impl Board {
    /// The trainer of `lanes` lanes with the most memory that leaves room for the link.
    fn fit(&self, lanes: usize) -> Option<Config> {
        let full = Config::trainer(lanes).ok()?;
        let halved = |size: usize, times: usize| (size >> times).max(BLOCK_DEPTH).min(size);
        let smaller = |[pages, scalars, slots]: [usize; 3]| Config {
            page_lines: halved(full.page_lines, pages),
            scalars: halved(full.scalars, scalars),
            slots: halved(full.slots, slots),
            ..full
        };
        // No program runs without its scalars and slots, while matrices can be streamed.
        let steps = [[0, 0, 0], [1, 0, 0], [2, 0, 0], [2, 0, 1], [2, 1, 1], [2, 1, 2], [2, 2, 2], [2, 2, 3]];
        steps.map(smaller).into_iter().find(|core| self.holds(core, SMALLEST_BUFFERS))
    }

    fn holds(&self, core: &Config, buffers: Buffers) -> bool {
        core.multipliers() <= self.multipliers && core.block_rams() + buffers.block_rams() <= self.block_rams
    }

    fn largest_core(&self) -> Config {
        LANE_COUNTS.iter().rev().find_map(|&lanes| self.fit(lanes)).expect("every board holds a core")
    }
}

impl Build {
    /// The default choices, with as many lanes as fit.
    pub fn new(board: Board) -> Self {
        Self { board, core: board.largest_core(), baud: DEFAULT_BAUD, address: DEFAULT_ADDRESS }
    }

    /// The same with another number of lanes.
    pub fn with_lanes(self, lanes: usize) -> Result<Self, BoardError> {
        Config::trainer(lanes).map_err(BoardError::Core)?;
        let (board, most) = (self.board.name, self.board.largest_core().lanes);
        Ok(Self { core: self.board.fit(lanes).ok_or(BoardError::Lanes { lanes, board, most })?, ..self })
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

    /// The link's buffers, which take the block RAM that the core leaves.
    pub fn buffers(&self) -> Buffers {
        let useful = |&buffers: &Buffers| self.board.ethernet && self.board.holds(&self.core, buffers);
        BUFFERS.into_iter().find(useful).unwrap_or(SMALLEST_BUFFERS)
    }

    /// The board's top level.
    pub fn top(&self) -> Result<Design, BoardError> {
        self.dividers()?;
        self.top_around(&Accelerator::design(&self.core, "gradless_core"))
    }

    /// The top level around any design with the accelerator's ports.
    pub fn top_around(&self, core: &Design) -> Result<Design, BoardError> {
        let dividers = self.dividers()?;
        let mut top = match self.board.ethernet {
            true => emit(EthernetTop::new(self, dividers, core), "gradless_board"),
            false => emit(SerialTop::new(self, dividers, core), "gradless_board"),
        };
        top.source += &core.source;
        Ok(top)
    }

    /// The PLL's setting, if every choice is sound.
    fn dividers(&self) -> Result<Dividers, BoardError> {
        let Self { board, baud, address, .. } = *self;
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
        Ok(dividers)
    }

    fn fastest_baud(&self) -> u32 {
        self.board.clock_mhz.saturating_mul(1_000_000 / MIN_CYCLES_PER_BIT)
    }
}
