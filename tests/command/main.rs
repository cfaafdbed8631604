//! Runs the `gradless` command as its users do.

mod support;
mod train;
