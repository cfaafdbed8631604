//! Variables whose exponent follows their size.
//!
//! Under Algorithm 1 the first layer's values shrink without end and the later weights grow: on
//! HIGGS they lie four orders of magnitude apart after 100 sweeps. No fixed format holds both.

use ndarray::Array2;

use crate::Result;
use crate::arith::scalar::ScalarOp;
use crate::backend::Machine;
use crate::program::{Builder, FULL_SCALE, Matrix, MatrixId, Merge, Scalars, ScalarsId, Scaled};

/// A matrix whose largest magnitude is less than this is scaled as if it were this.
const NEGLIGIBLE: f64 = 1e-9;

/// The real matrix `words / one`.
#[derive(Clone, Copy, Debug)]
pub struct Floating<'b> {
    pub words: Matrix<'b>,
    /// The word that stands for 1: a power of two.
    pub one: Scalars<'b>,
}

impl<'b> Floating<'b> {
    /// Declares the variables.
    pub fn new(builder: &'b Builder, rows: usize, cols: usize) -> Self {
        Self { words: builder.variable(rows, cols), one: builder.scalar_variable(1) }
    }

    /// What a word is worth, exactly.
    pub fn unit(self) -> Scalars<'b> {
        // The reciprocal is a little off, to either side.
        power_of_two(self.one.recip() * 1.5)
    }

    /// Its words and their worth.
    pub fn scaled(self) -> Scaled<'b> {
        Scaled { words: self.words, unit: self.unit() }
    }

    /// Stores `value` at the finest exponent under which no word exceeds `reach`.
    pub fn assign(self, value: Scaled<'b>, reach: f64) {
        let largest = (magnitudes(value.words) * value.unit).largest();
        let floor = self.words.builder().constant(NEGLIGIBLE);
        self.assign_at(value, power_of_two(largest.max(floor).recip() * reach));
    }

    /// Stores `value` at the given exponent.
    pub fn assign_at(self, value: Scaled<'b>, one: Scalars<'b>) {
        self.words.assign(value.words.scale(value.unit * one));
        self.one.assign(one);
    }

    /// The words of `self other`, among which `one` stands for 1.
    pub fn times(self, other: Self, one: Scalars<'b>) -> Matrix<'b> {
        self.words.times(other.words, (one * self.unit() * other.unit()).as_scale())
    }

    pub fn ids(self) -> FloatingIds {
        FloatingIds { words: self.words.id(), one: self.one.id() }
    }
}

/// Each column's largest magnitude.
pub fn magnitudes(words: Matrix<'_>) -> Scalars<'_> {
    words.map(-1.0, Merge::Max, words).clamping().maxima()
}

fn power_of_two(value: Scalars<'_>) -> Scalars<'_> {
    value.apply(ScalarOp::PowerOfTwo, value.builder().constant(0.0))
}

/// The finest exponent, as the word for 1, that holds magnitudes up to `largest`.
pub fn one_for(largest: f64) -> f64 {
    ScalarOp::PowerOfTwo.float(FULL_SCALE / largest.max(NEGLIGIBLE), 0.0)
}

/// Where a machine keeps a [`Floating`].
#[derive(Clone, Copy, Debug)]
pub struct FloatingIds {
    pub words: MatrixId,
    pub one: ScalarsId,
}

impl FloatingIds {
    pub fn write(self, machine: &mut dyn Machine, value: &Array2<f64>) -> Result<()> {
        let one = one_for(value.fold(0.0, |most, entry| entry.abs().max(most)));
        machine.write(self.words, (value * one).view())?;
        machine.write_scalars(self.one, &[one])
    }

    pub fn read(self, machine: &mut dyn Machine) -> Result<Array2<f64>> {
        Ok(machine.read(self.words)? / machine.read_scalars(self.one)?[0])
    }
}
