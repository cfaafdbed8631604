//! Runs the `gradless` command as its users do.

mod checkpoints;
#[cfg(feature = "mpi")]
mod ranks;
mod streaming;
mod support;
mod train;
