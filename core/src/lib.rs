//! Number formats, the kernel set, LSMR and ADMM. No files, no terminal.

pub mod arith;
pub mod backend;
pub mod dataset;
mod error;
pub mod program;

pub use error::{Error, Result};
