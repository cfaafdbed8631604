//! The gradless accelerator, its links and its board tops, described in rust-hdl.

// A block documents its ports together, and rust-hdl derives public methods with no documentation.
#![allow(missing_docs)]

mod accelerator;
pub mod arith;
pub mod board;
mod config;
pub mod ip;
pub mod isa;
pub mod link;
pub mod parts;
pub mod ram;
pub mod setting;
pub mod stream;
pub mod verilog;

pub use accelerator::Accelerator;
pub use config::{Config, LANE_COUNTS};

/// What every block needs in scope.
pub mod prelude {
    pub use crate::ram::Ram;
    pub use crate::stream::{Fifo, Skid, StreamIn, StreamOut, Word};
    pub use rust_hdl_core::prelude::*;
    pub use rust_hdl_widgets::dff::DFF;
    pub use rust_hdl_widgets::dff_setup;
}
