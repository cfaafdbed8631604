//! Number formats, the kernel set, LSMR and ADMM. No files, no terminal.
//!
//! From the bottom up: [`arith`] defines the bits, [`program`] the kernels, and [`backend`] what runs
//! them. [`lsmr`], [`network`] and [`admm`] record programs, and [`train`] feeds them rows.

pub mod admm;
pub mod arith;
pub mod backend;
pub mod dataset;
mod error;
pub mod lsmr;
pub mod network;
pub mod program;
pub mod train;

pub use error::{Error, Result, check_ranges};
