//! The direct solver: the back end sums the normal equations and the host factorises them.

use ndarray::Array2;

use super::floating::{Floating, FloatingIds};
use crate::Result;
use crate::backend::{Machine, Precision};
use crate::program::{Matrix, RoutineId, safe_scale};

/// `G^+ rhs` for a symmetric `G`, whose eigenvalues under `noise` hardly count.
pub type Factorisation = fn(gram: &Array2<f64>, rhs: &Array2<f64>, noise: f64) -> Result<Array2<f64>>;

/// A solve that the host makes between two routines.
#[derive(Clone, Copy, Debug)]
pub enum HostSolve {
    /// `W = (x'x + damp^2 I)^+ x'z`, where `sums` leaves `x'x` and `x'z`.
    Weights { sums: RoutineId, gram: FloatingIds, projected: FloatingIds, damping: f64, weights: FloatingIds },
    /// `P = (W'W + ratio I)^-1 W'`.
    PseudoInverse { weights: FloatingIds, ratio: f64, inverse: FloatingIds },
}

impl HostSolve {
    /// Records the sums of a weight update as a routine of their own.
    pub fn weights<'b>(x: Floating<'b>, z: Floating<'b>, damping: f64, weights: Floating<'b>) -> Self {
        let builder = x.words.builder();
        let longest = |words: Matrix<'b>| words.squares().largest();
        let [gram, projected] = [x, z].map(|b| {
            let sums = Floating::new(builder, x.words.cols(), b.words.cols());
            let scale = safe_scale(longest(x.words), longest(b.words)).max(builder.constant(0.5f64.powi(47)));
            sums.words.assign(x.words.t().times(b.words, scale));
            sums.one.assign(scale * x.one * b.one);
            sums.ids()
        });
        Self::Weights { sums: builder.end_routine(), gram, projected, damping, weights: weights.ids() }
    }

    pub fn run(self, machine: &mut dyn Machine, precision: Precision, solve: Factorisation) -> Result<()> {
        let with_diagonal = |gram: Array2<f64>, term: f64| Array2::eye(gram.nrows()) * term + gram;
        match self {
            Self::Weights { sums, gram, projected, damping, weights } => {
                machine.run(sums)?;
                let word = machine.read_scalars(gram.one)?[0].recip();
                let (gram, projected) = (gram.read(machine)?, projected.read(machine)?);
                let unknowns = gram.nrows() as f64;
                // Rounding its entries moves a symmetric matrix's eigenvalues by about this much.
                let noise = word * precision.noise().max(1e-6) * unknowns.sqrt() / 4.0;
                let damp_squared = damping * gram.diag().sum() / unknowns;
                weights.write(machine, &solve(&with_diagonal(gram, damp_squared), &projected, noise)?)
            }
            Self::PseudoInverse { weights, ratio, inverse } => {
                let w = weights.read(machine)?;
                inverse.write(machine, &solve(&with_diagonal(w.t().dot(&w), ratio), &w.t().to_owned(), 0.0)?)
            }
        }
    }
}
