//! Drives the gradless accelerator over a link, and takes it to a bitstream.

pub mod emulate;
pub mod link;
pub mod synth;
