//! Turns a lossy UART or Ethernet port into the core's two reliable streams.
//!
//! The device only ever answers. Each request is checked, applied if it is the next in sequence,
//! and answered with the device's state; every timer and retransmission lives in the host.
//! docs/links.md gives the frames.

mod bytes;
mod crc;
mod endpoint;
pub mod ethernet;
mod receiver;
mod responder;
mod ring;
pub mod serial;

pub use endpoint::{Buffers, Endpoint};

use crate::prelude::*;

/// The version of the frames. A device applies no request of another version.
pub const VERSION: u8 = 1;
/// A request's first byte.
pub const REQUEST: u8 = b'G';
/// A response's first byte.
pub const RESPONSE: u8 = b'g';
/// Words before a request's payload.
pub const REQUEST_HEADER: usize = 5;
/// Words before a response's payload.
pub const RESPONSE_HEADER: usize = 5;
/// The most payload words in a frame: with its headers, one fits an Ethernet MTU of 1,500 bytes.
pub const MAX_PAYLOAD: usize = 360;
/// How many requests may wait for their responses.
pub const WINDOW: usize = 1 << WINDOW_BITS;
const WINDOW_BITS: usize = 5;

type Byte = Bits<8>;
/// A count of words along a stream, modulo 2^16.
type Position = Bits<16>;

/// Words as they arrive from a port, which cannot wait. `first` marks the start of a frame.
#[derive(LogicInterface, Default)]
#[join = "ArrivalsOut"]
pub struct ArrivalsIn {
    pub valid: Signal<In, Bit>,
    pub first: Signal<In, Bit>,
    pub data: Signal<In, Word>,
}

/// A port's end of [`ArrivalsIn`].
#[derive(LogicInterface, Default)]
#[join = "ArrivalsIn"]
pub struct ArrivalsOut {
    pub valid: Signal<Out, Bit>,
    pub first: Signal<Out, Bit>,
    pub data: Signal<Out, Word>,
}

/// A checked request that awaits its response.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Job {
    ticket: Word,
    /// The reply words to send back.
    from: Position,
    count: Bits<9>,
    /// The request came by Ethernet.
    network: Bit,
}
