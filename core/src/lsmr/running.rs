//! Least squares for one tile of rows after another, with `A'A` averaged over recent tiles.

use super::{Damping, Gram, Vectors, WordOperator};
use crate::program::{Builder, Matrix, Scalars, Scaled};

/// A weighted mean of `A'A`, in variables. One routine can add to it while another solves with it.
#[derive(Clone, Copy, Debug)]
pub struct RunningGram<'b> {
    /// What a word of the mean is worth.
    unit: Scalars<'b>,
    /// The sum of the weights so far.
    mass: Scalars<'b>,
    mean: Gram<'b>,
}

impl<'b> RunningGram<'b> {
    /// Declares it, for an `A` of `cols` columns.
    pub fn new(builder: &'b Builder, cols: usize) -> Self {
        let [unit, mass, scale, gain, trace] = [(); 5].map(|()| builder.scalar_variable(1));
        let operator = WordOperator { words: builder.variable(cols, cols), scale };
        Self { unit, mass, mean: Gram { operator, gain, trace } }
    }

    /// Adds `a'a` with a weight of 1, and multiplies the earlier weights by `memory`.
    pub fn absorb(&self, a: Matrix<'b>, memory: f64) {
        let (Gram { operator, gain, trace }, (words, scale, new_trace)) = (self.mean, Gram::rounded(a));
        let new = Scaled { words, unit: scale.recip() };
        let old_mass = self.mass * memory;
        self.mass.assign(old_mass + 1.0);
        let share = self.mass.recip();
        let old = Scaled { words: operator.words, unit: self.unit };
        let mean = old.combine(old_mass * share, &new, share);
        operator.words.assign(mean.words);
        self.unit.assign(mean.unit);
        trace.assign((trace * old_mass + new_trace) * share);
        operator.scale.assign(WordOperator::bounded(operator.words, operator.words.squares().total()).scale);
        gain.assign(operator.scale * self.unit.recip());
    }

    /// `(A'A + damp^2 I)^-1 rhs`, by LSMR. Each run adds `carry` times the residual of the one
    /// before to its `rhs`, so directions that a few iterations hardly reach are solved in time.
    pub fn solve_carrying(
        &self,
        rhs: Scaled<'b>,
        carry: f64,
        damping: Damping,
        iterations: usize,
    ) -> Scaled<'b> {
        let (builder, rows, cols) = (rhs.words.builder(), rhs.words.rows(), rhs.words.cols());
        let left = Scaled { words: builder.variable(rows, cols), unit: builder.scalar_variable(cols) };
        let rhs = rhs.combine(builder.constant(1.0), &left, builder.constant(carry));
        let lsmr = (0..iterations).fold(self.mean.start(rhs.words, damping), |lsmr, _| lsmr.step());
        let (x, residual) = lsmr.with_residual();
        left.words.assign(residual.words);
        left.unit.assign(residual.unit * rhs.unit);
        x.times(self.mean.gain * rhs.unit)
    }
}
