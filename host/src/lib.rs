//! Trains neural networks by ADMM and fixed-point LSMR, on a CPU or an FPGA.

pub mod backend;
#[doc(hidden)]
pub mod commands;
mod evaluation;
pub mod link;
pub mod method;
mod model;
mod output;
mod training;

pub use anyhow::{Error, Result};
pub use evaluation::Evaluation;
pub use model::{Model, Recipe};
pub use training::{ClassWeights, Hidden, Outcome, Prepared, Problem, TrainOptions, train};
pub use {gradless_core as core, gradless_data as data};
