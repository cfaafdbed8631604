//! Runs the `gradless` command as its users do.

mod bitstream;
mod board;
mod checkpoints;
mod compare;
mod device;
mod export;
mod models;
mod predict;
#[cfg(feature = "mpi")]
mod ranks;
mod report;
mod same_bits;
mod solve;
mod streaming;
mod support;
mod train;
mod verilog;
