//! Trains neural networks by ADMM and fixed-point LSMR, on a CPU or an FPGA.
//!
//! [`train`] takes the command's [`TrainOptions`] and gives a [`Model`], which predicts, scores, saves and
//! [exports](export). [`core`] has the solver and the methods for rows already in memory.
//!
//! ```no_run
#![doc = include_str!("../examples/iris.rs")]
//! ```

pub mod backend;
#[doc(hidden)]
pub mod commands;
mod evaluation;
pub mod export;
mod job;
pub mod link;
pub mod matrices;
pub mod method;
mod model;
mod output;
pub mod report;
mod training;

pub use anyhow::{Error, Result};
pub use evaluation::{ClassScores, Evaluation, Scores, TargetScores, ValueScores};
pub use job::{CheckpointOptions, Job};
pub use model::{Model, Predictions, Recipe};
pub use training::{ClassWeights, Hidden, Outcome, Prepared, Problem, TrainOptions, train};
pub use {
    gradless_cluster as cluster, gradless_core as core, gradless_data as data, gradless_solver as solver,
};
