//! The fixed-point arithmetic on a CPU's vector instructions and threads.
//!
//! [`plan`] cuts each operation into tasks on columns, and fixes once which thread runs
//! each task and in which buffer. A run then only walks its list of [`kernels`].

mod kernels;
mod machine;
mod pace;
mod plan;
mod task;
mod team;

use std::str::FromStr;

pub use kernels::InstructionSet;

use super::{Backend, Machine, Precision};
use crate::error::ensure;
use crate::program::Program;
use crate::{Error, Result};

/// The `cpu` back end. No result depends on its instruction set or its threads.
#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    instructions: InstructionSet,
    threads: usize,
    adaptive: bool,
}

impl Cpu {
    /// The most threads that share one run.
    pub const MAX_THREADS: usize = 32;

    /// The best instruction set of this machine, on up to `threads` threads while they save time.
    pub fn new(threads: usize) -> Self {
        Self::default().with_threads(threads)
    }

    /// Another limit on threads.
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads: threads.clamp(1, Self::MAX_THREADS), ..self }
    }

    /// Another instruction set, unless this machine lacks it.
    pub fn with_instructions(self, instructions: InstructionSet) -> Result<Self> {
        ensure!(instructions.is_available(), "this CPU lacks the {instructions} instructions");
        Ok(Self { instructions, ..self })
    }

    /// Spreads every run over the threads, however small. This is for testing them.
    pub fn always_threaded(self) -> Self {
        Self { adaptive: false, ..self }
    }

    /// The instruction set in use.
    pub fn instructions(&self) -> InstructionSet {
        self.instructions
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self { instructions: InstructionSet::best(), threads: 1, adaptive: true }
    }
}

/// One thread with the named instruction set.
impl FromStr for Cpu {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::default().with_instructions(name.parse()?)
    }
}

impl Backend for Cpu {
    fn precision(&self) -> Precision {
        Precision::Fixed
    }

    fn load(&self, program: &Program) -> Result<Box<dyn Machine>> {
        Ok(Box::new(machine::State::new(*self, program)?))
    }
}
