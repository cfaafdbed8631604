//! Drives the gradless accelerator over a link, and takes it to a bitstream.

mod driver;
pub mod emulate;
pub mod ip;
pub mod link;
pub mod plan;
pub mod selftest;
pub mod synth;

pub use driver::Device;
