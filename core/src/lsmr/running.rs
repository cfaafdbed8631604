//! Least squares for one tile of rows after another, with `A'A` estimated from earlier tiles.

use ndarray::Array2;

use super::{Damping, Gram, Vectors, WordOperator};
use crate::program::{Builder, Matrix, Scalars, Scaled};

/// An estimate of `A'A`, in variables. One routine can renew it while another solves with it.
#[derive(Clone, Copy, Debug)]
pub struct RunningGram<'b> {
    kind: Kind<'b>,
    estimate: Gram<'b>,
}

#[derive(Clone, Copy, Debug)]
enum Kind<'b> {
    /// What a word of it is worth, the sum of the weights so far, and what multiplies that each time.
    Mean {
        unit: Scalars<'b>,
        mass: Scalars<'b>,
        memory: f64,
    },
    Sketch {
        folding: Matrix<'b>,
    },
}

impl<'b> RunningGram<'b> {
    /// A weighted mean, for an `A` of `cols` columns. Each tile weighs `memory` times the next.
    pub fn mean(builder: &'b Builder, cols: usize, memory: f64) -> Self {
        let [unit, mass] = [(); 2].map(|()| builder.scalar_variable(1));
        Self::new(Kind::Mean { unit, mass, memory }, builder.variable(cols, cols))
    }

    /// `S'S`, where each row of `S` is a sum of rows of the last tile. That is `A'A` on average, and holds
    /// its largest directions at a fraction of the cost. The host writes [`Self::folding`] to `folding`.
    pub fn sketch(folding: Matrix<'b>, cols: usize) -> Self {
        Self::new(Kind::Sketch { folding }, folding.builder().variable(folding.cols(), cols))
    }

    /// The words that say which of `sums` each of `rows` joins.
    pub fn folding(rows: usize, sums: usize) -> Array2<f64> {
        Array2::from_shape_fn((rows, sums), |(row, sum)| f64::from(row % sums == sum))
    }

    fn new(kind: Kind<'b>, words: Matrix<'b>) -> Self {
        let [scale, gain, trace] = [(); 3].map(|()| words.builder().scalar_variable(1));
        let is_factor = matches!(kind, Kind::Sketch { .. });
        Self { kind, estimate: Gram { operator: WordOperator { words, scale }, is_factor, gain, trace } }
    }

    /// Takes in another tile.
    pub fn absorb(&self, a: Matrix<'b>) {
        let Gram { operator: WordOperator { words, scale }, gain, trace, .. } = self.estimate;
        let bound = || {
            let squares = words.squares().total();
            scale.assign(WordOperator::bounded(words, squares).scale);
            squares
        };
        match self.kind {
            Kind::Mean { unit, mass, memory } => {
                let ((new, new_scale, new_trace), old_mass) = (Gram::rounded(a), mass * memory);
                mass.assign(old_mass + 1.0);
                let (share, new) = (mass.recip(), Scaled { words: new, unit: new_scale.recip() });
                let mean = Scaled { words, unit }.combine(old_mass * share, &new, share);
                words.assign(mean.words);
                unit.assign(mean.unit);
                trace.assign((trace * old_mass + new_trace) * share);
                bound();
                gain.assign(scale * unit.recip());
            }
            Kind::Sketch { folding } => {
                let terms = a.rows().div_ceil(folding.cols()).next_power_of_two() as f64;
                words.assign(folding.t().times(a, terms.recip()));
                trace.assign(bound() * (terms * terms));
                gain.assign(scale * scale * (0.5 / (terms * terms)));
            }
        }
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
        let lsmr = (0..iterations).fold(self.estimate.start(rhs.words, damping), |lsmr, _| lsmr.step());
        let (x, residual) = lsmr.with_residual();
        left.words.assign(residual.words);
        left.unit.assign(residual.unit * rhs.unit);
        x.times(self.estimate.gain * rhs.unit)
    }
}
