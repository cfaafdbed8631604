//! AXI4-Stream ports, and the buffers that sit between them.
//!
//! A transfer happens at each rising edge with `valid` and `ready` high. Once `valid` is high it
//! stays so, with `data` and `last` unchanged, until the transfer.

mod crossing;
mod fifo;
mod skid;

pub use crossing::Crossing;
pub use fifo::Fifo;
pub use skid::Skid;

use rust_hdl_core::prelude::*;

/// What the command and reply streams carry. Links send its low byte first.
pub type Word = Bits<32>;

/// The receiving end of a stream.
#[derive(LogicInterface, Default)]
#[join = "StreamOut"]
pub struct StreamIn<T: Synth> {
    /// The sender offers `data`.
    pub valid: Signal<In, Bit>,
    /// The receiver can take it.
    pub ready: Signal<Out, Bit>,
    /// The payload.
    pub data: Signal<In, T>,
    /// This transfer ends a message.
    pub last: Signal<In, Bit>,
}

/// The sending end of a stream; see [`StreamIn`] for the signals.
#[derive(LogicInterface, Default)]
#[join = "StreamIn"]
pub struct StreamOut<T: Synth> {
    pub valid: Signal<Out, Bit>,
    pub ready: Signal<In, Bit>,
    pub data: Signal<Out, T>,
    pub last: Signal<Out, Bit>,
}
