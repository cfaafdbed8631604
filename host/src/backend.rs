//! Chooses where the arithmetic runs.

use std::num::NonZeroUsize;
use std::thread::available_parallelism;

use anyhow::Result;
use clap::{Args, ValueEnum};
use gradless_core::backend::{Backend, Cpu, Interpreter, Precision};

/// A back end's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum BackendName {
    /// 16-bit fixed point on the processor's vector instructions
    #[default]
    Cpu,
    /// The same steps in 64-bit floating point, as a yardstick
    Float,
}

/// The options of every command that computes.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Back end", about = None, long_about = None)]
pub struct BackendOptions {
    /// Where the arithmetic runs
    #[arg(long, value_enum, default_value_t, value_name = "NAME")]
    pub backend: BackendName,
    /// Threads to use; no result depends on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// The vector instructions of `cpu`: avx512, avx2 or portable; no result depends on them [default: the best]
    #[arg(long = "instructions", value_name = "SET")]
    pub cpu: Option<Cpu>,
}

impl BackendOptions {
    /// How many threads to use.
    pub fn threads(&self) -> usize {
        self.threads.map_or_else(|| available_parallelism().map_or(1, NonZeroUsize::get), usize::from)
    }

    /// The chosen back end.
    pub fn open(&self) -> Result<Box<dyn Backend>> {
        Ok(match self.backend {
            BackendName::Cpu | BackendName::Float => self.on_host(),
        })
    }

    /// A back end that gives the chosen one's results without a device.
    pub fn on_host(&self) -> Box<dyn Backend> {
        match self.backend == BackendName::Float {
            true => Box::new(Interpreter(Precision::Float)),
            false => Box::new(self.cpu.unwrap_or_default().with_threads(self.threads())),
        }
    }
}
