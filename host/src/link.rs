//! Reaches a board.

use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, value_parser};
use gradless_device::link::{self, Link};
use gradless_hdl::board::DEFAULT_BAUD;

const DEFAULT_TIMEOUT: u16 = 5;

/// Where a board is.
#[derive(Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct LinkOptions {
    /// The board's serial port, such as /dev/ttyUSB0, or its address, as udp://HOST:PORT
    #[arg(long, value_name = "PORT")]
    pub device: Option<String>,
    /// The baud rate that the bitstream was built for [default: 3000000]
    #[arg(long, value_name = "RATE", requires = "device", value_parser = value_parser!(u32).range(1..))]
    pub baud: Option<u32>,
    /// Give the board up after so long a silence [default: 5]
    #[arg(long, value_name = "SECONDS", requires = "device", value_parser = value_parser!(u16).range(1..))]
    pub timeout: Option<u16>,
}

impl LinkOptions {
    /// Shakes hands with the board, which resets its core.
    pub fn open(&self) -> Result<Box<dyn Link>> {
        let device = self.device.as_deref();
        let device =
            device.context("say where the board is: --device /dev/ttyUSB0 or --device udp://HOST:PORT")?;
        let silence = Duration::from_secs(self.timeout.unwrap_or(DEFAULT_TIMEOUT).into());
        Ok(link::open(device, self.baud.unwrap_or(DEFAULT_BAUD), silence)?)
    }
}
