//! Reliable, ordered byte streams to an accelerator core.

pub mod frame;
mod serial;
mod session;
mod simulated;
mod udp;

pub use serial::Serial;
pub use session::{Session, Transport};
pub use udp::Udp;
pub(crate) use udp::nothing_came;

use gradless_hdl::board::Board;
use gradless_hdl::link::VERSION;
use std::time::Duration;

/// Why a link failed. After any of these, only [`Link::reset`] makes it usable again.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    /// The simulator failed.
    #[error(transparent)]
    Sim(#[from] gradless_sim::Error),
    /// The port or socket could not be opened.
    #[error("cannot open {0}: {1}")]
    Open(String, std::io::Error),
    /// The port or socket failed.
    #[error("the link to the device failed: {0}")]
    Io(#[from] std::io::Error),
    /// Nothing answered the handshake.
    #[error(
        "no gradless device answered in {0} s: check that the bitstream is loaded, and that it was \
         built for this baud rate or address"
    )]
    Absent(u64),
    /// The device stopped answering.
    #[error("the device went silent for {0} s")]
    Silent(u64),
    /// The device no longer holds this session.
    #[error("the device was reset, or another host took it over")]
    Lost,
    /// The link answers, but the core does not.
    #[error("the device's core neither took a command nor replied for {0} s")]
    Stalled(u64),
    /// The bitstream speaks another version of the frames.
    #[error(
        "the bitstream speaks link protocol {0} and this program speaks {VERSION}: rebuild it with \
         `gradless synth`"
    )]
    Version(u8),
}

/// The host's end of a core's command and reply streams.
///
/// Lengths are multiples of four bytes: the core's words, low byte first.
pub trait Link: Send {
    /// Queues `bytes` for the core. It blocks only while the link's window is full, and keeps any
    /// replies that arrive meanwhile, so sending far ahead of receiving cannot deadlock.
    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError>;

    /// Delivers everything queued, and waits until the core's replies fill `bytes`.
    fn receive(&mut self, bytes: &mut [u8]) -> Result<(), LinkError>;

    /// Resets the core and empties both streams.
    fn reset(&mut self) -> Result<(), LinkError>;

    /// The most payload that a physical link carries to the core in a second.
    fn bytes_per_second(&self) -> Option<f64> {
        None
    }

    /// The board at the far end, with its bitstream's clock.
    fn board(&self) -> Option<Board> {
        None
    }
}

/// Shakes hands with a board at `device`: a serial port's path, or `udp://HOST:PORT`.
///
/// `baud` matters to a serial port alone. The core is reset, and is given up after `silence`.
pub fn open(device: &str, baud: u32, silence: Duration) -> Result<Box<dyn Link>, LinkError> {
    let failed = |error| LinkError::Open(device.to_owned(), error);
    Ok(match device.strip_prefix("udp://") {
        Some(address) => Box::new(Session::open(Udp::connect(address).map_err(failed)?, silence)?),
        None => Box::new(Session::open(Serial::open(device, baud).map_err(failed)?, silence)?),
    })
}
