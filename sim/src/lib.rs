//! Runs Verilog under Verilator.
//!
//! A [`Model`] is any design with its ports reached by name. [`Streams`] clocks a design that has
//! the accelerator's command and reply streams.

mod build;
mod model;
mod streams;

pub use build::{cache_directory, lint};
pub use model::{Model, Port};
pub use streams::Streams;

/// Why a simulation could not be built or run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Verilator or the C++ compiler is not installed.
    #[error(
        "simulation needs `{0}`, which is not on PATH: install Verilator 5 and a C++ compiler \
         (`apt install verilator g++`, or conda-forge's `verilator` without root)"
    )]
    Missing(String),
    /// Verilator or the C++ compiler refused the design.
    #[error("{program} failed: {output}")]
    Tool {
        /// The program that failed.
        program: String,
        /// What it printed.
        output: String,
    },
    /// The design lacks a port.
    #[error("the design has no port `{0}` of at most 64 bits")]
    NoPort(String),
    /// Neither stream moved for a long time.
    #[error("the simulated device neither took a command nor replied for {0} cycles")]
    Stalled(u64),
    /// The waveform file could not be created.
    #[error("cannot write the trace {0}: {1}")]
    Trace(String, std::io::Error),
    /// The cache could not be used.
    #[error("cannot use the simulator's cache (GRADLESS_CACHE moves it): {0}")]
    Cache(#[from] std::io::Error),
    /// The compiled model could not be loaded.
    #[error("cannot load the compiled simulator: {0}")]
    Load(#[from] libloading::Error),
}
