//! What runs a [`Program`].

pub mod conformance;
mod cpu;
mod interpreter;

pub use cpu::{Cpu, InstructionSet};
pub use interpreter::Interpreter;
use ndarray::{Array2, ArrayView2};

use crate::program::{MatrixId, Program, RoutineId, ScalarsId, Slot};
use crate::{Error, Result};

/// The arithmetic of a back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// That of [`crate::arith`], bit for bit.
    Fixed,
    /// The same operations in `f64`, with no rounding to words and no saturation.
    Float,
}

impl Precision {
    /// The size of a rounding error in a full-scale matrix, in words.
    pub fn noise(self) -> f64 {
        match self {
            Self::Fixed => 1.0,
            Self::Float => 1e-11,
        }
    }
}

/// Makes machines: the CPU, the float yardstick or an accelerator.
pub trait Backend {
    /// Its arithmetic.
    fn precision(&self) -> Precision;

    /// Readies `program` to run, with every variable zero. A back end that drives one device may
    /// refuse while an earlier machine is alive.
    fn load(&self, program: &Program) -> Result<Box<dyn Machine>>;

    /// Like [`Backend::load`], where each of `per_row` has a row for each row of data. Ranks divide
    /// those: each writes and gathers its [share](crate::train::Share::of), and all run in step.
    fn load_shared(&self, program: &Program, _per_row: &[MatrixId]) -> Result<Box<dyn Machine>> {
        self.load(program)
    }
}

/// Rows of words from which a matrix is gathered.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a> {
    /// Row after row, each as wide as the matrix.
    pub words: &'a [i16],
    /// Whether every gather into this matrix uses these same words, so that a device may keep them.
    pub stable: bool,
}

/// What an accelerator counted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceCounters {
    /// Clock cycles, counted by the RTL.
    pub cycles: u64,
    /// The multipliers of the matrix engine.
    pub multipliers: u64,
    /// The multiplications that the engine made, padding excluded.
    pub multiplications: u64,
    /// Where the cycles went, by name.
    pub breakdown: Vec<(String, u64)>,
}

/// What a machine has counted since it was loaded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Results of counted operations that lay [at a rail](crate::arith::word::at_rail).
    pub saturations: u64,
    /// Present on an accelerator.
    pub device: Option<DeviceCounters>,
}

impl Counters {
    /// Adds what another machine of the same back end counted.
    pub fn absorb(&mut self, other: Self) {
        self.saturations += other.saturations;
        match (&mut self.device, other.device) {
            (Some(total), Some(more)) => {
                total.cycles += more.cycles;
                total.multiplications += more.multiplications;
                total.breakdown.iter_mut().zip(more.breakdown).for_each(|(sum, (_, cycles))| sum.1 += cycles);
            }
            (total @ None, more) => *total = more,
            (Some(_), None) => {}
        }
    }
}

/// A loaded program and its variables.
///
/// Matrices cross this boundary in words, held as `f64` so that one interface serves both
/// precisions. Calls take effect in order, but only reads need wait for earlier work.
pub trait Machine: Send {
    /// Sets a variable or an input. Fixed point [quantises](crate::arith::word::quantise) each value.
    fn write(&mut self, matrix: MatrixId, words: ArrayView2<f64>) -> Result<()>;

    /// Sets row `i` of a variable or an input to row `rows[i]` of `table`.
    fn gather(&mut self, matrix: MatrixId, table: Table, rows: &[u32]) -> Result<()>;

    /// Sets scalars. Fixed point takes each through [`crate::arith::scalar::from_real`].
    fn write_scalars(&mut self, scalars: ScalarsId, values: &[f64]) -> Result<()>;

    /// Runs a routine.
    fn run(&mut self, routine: RoutineId) -> Result<()>;

    /// The words of a variable.
    fn read(&mut self, matrix: MatrixId) -> Result<Array2<f64>>;

    /// The values of a scalar variable.
    fn read_scalars(&mut self, scalars: ScalarsId) -> Result<Vec<f64>>;

    /// Copies out a slot of [exact sums](crate::program::Lifetime::Sums), row after row. In floating
    /// point, [`Machine::read`] and [`Machine::read_scalars`] give them instead.
    fn read_sums(&mut self, _slot: Slot, _sums: &mut [i64]) -> Result<()> {
        Err(Error::Failed("this back end cannot give exact sums, which ranks exchange".into()))
    }

    /// What it has counted so far.
    fn counters(&mut self) -> Result<Counters>;
}
