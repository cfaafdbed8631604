//! The gradless accelerator, its links and its board tops, described in rust-hdl.

// A block documents its ports together, and rust-hdl derives public methods with no documentation.
#![allow(missing_docs)]

pub mod board;
pub mod link;
pub mod ram;
pub mod setting;
pub mod stream;
pub mod verilog;

/// What every block needs in scope.
pub mod prelude {
    pub use crate::ram::Ram;
    pub use crate::stream::{Fifo, Skid, StreamIn, StreamOut, Word};
    pub use rust_hdl_core::prelude::*;
    pub use rust_hdl_widgets::dff::DFF;
    pub use rust_hdl_widgets::dff_setup;
}
