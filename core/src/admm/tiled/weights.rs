//! A layer's weight update, for one tile after another: `min |x dW + db - R|^2 + damp^2 |dW|^2`.

use crate::admm::updates::Residual;
use crate::dataset::ONE;
use crate::lsmr::{Damping, Form, RunningGram, least_squares, project};
use crate::program::{Matrix, Scalars, Scaled};

/// Rows in the sketch of a layer with many inputs. Half as many lose a little accuracy.
const SKETCH_ROWS: usize = 64;

/// The change of a layer that best explains a residual.
#[derive(Clone, Copy, Debug)]
pub struct Fit<'b> {
    /// `dW`.
    pub weights: Scaled<'b>,
    /// The residual's column means. The bias changes by these, less `mean_input dW`.
    pub mean_residual: Scalars<'b>,
    /// The column means of the layer's input, in [`crate::dataset::Value`] words.
    pub mean_input: Scalars<'b>,
}

/// How the update is solved.
#[derive(Clone, Copy, Debug)]
pub struct WeightSolver {
    /// `damp^2` over the mean squared singular value of `x`.
    pub damping: f64,
    /// LSMR iterations in the Gram form.
    pub iterations: usize,
    /// The share of the normal equations' residual that joins the next tile's right-hand side.
    pub carry: f64,
    /// The same on a sketch.
    pub sketch_carry: f64,
    /// The weight of each survey in the mean of `x'x`, over that of the next.
    pub memory: f64,
    /// LSMR iterations in the dual form, whose residual belongs to one tile's rows.
    pub dual_iterations: usize,
}

/// One layer's update, and what it keeps from surveys.
///
/// Centring `x` eliminates `db`. It also removes the mean, which is the dominant singular vector of
/// rectified activations, so fewer iterations are needed.
#[derive(Clone, Copy, Debug)]
pub struct WeightUpdate<'b> {
    solver: WeightSolver,
    /// The column means of `x`, and its centred `x'x`. The dual form has neither.
    surveyed: Option<(Scalars<'b>, RunningGram<'b>)>,
}

fn means(x: Matrix) -> Scalars {
    x.sums() * (x.rows() as f64).recip()
}

impl<'b> WeightUpdate<'b> {
    /// Declares it, for a tile of `rows` and a layer of these `weights`. `folding` declares, if need
    /// be, the matrix of a [`RunningGram::sketch`] with so many columns.
    pub fn new(
        mut solver: WeightSolver,
        rows: usize,
        weights: Matrix<'b>,
        folding: impl FnOnce(usize) -> Matrix<'b>,
    ) -> Self {
        let (builder, inputs) = (weights.builder(), weights.rows());
        // One product with `x'x` stands against three with `xx'`, and forming that pays only for many neurons.
        let gram = if inputs * inputs <= 3 * rows * rows {
            Some(RunningGram::mean(builder, inputs, solver.memory))
        } else {
            solver.carry = solver.sketch_carry;
            (3 * weights.cols() < rows).then(|| RunningGram::sketch(folding(rows.min(SKETCH_ROWS)), inputs))
        };
        Self { solver, surveyed: gram.map(|gram| (builder.scalar_variable(inputs), gram)) }
    }

    /// Records the measuring of `x`, which is in `Value` words.
    pub fn survey(&self, x: Matrix<'b>) {
        if let Some((mean, gram)) = self.surveyed {
            mean.assign(means(x));
            gram.absorb(x.plus(-mean));
        }
    }

    /// Records the update. A survey must have run before it does.
    pub fn fit(&self, x: Matrix<'b>, residual: &Residual<'b>) -> Fit<'b> {
        let WeightSolver { damping, iterations, carry, dual_iterations, .. } = self.solver;
        let (r, mean_words) = (residual.values, means(residual.values.words));
        let mean_input = self.surveyed.map_or_else(|| means(x), |(mean, _)| mean);
        let (a, damping) = (x.plus(-mean_input), Damping::Relative(damping / x.cols() as f64));
        let change = if let Some((_, gram)) = self.surveyed {
            let projected = project((a, a.squares().largest()), (r.words, residual.longest_column));
            gram.solve_carrying(projected.times(r.unit), carry, damping, iterations)
        } else {
            // The mean lies in the null space of this form's matrix, where it would only cost bits.
            let b = (r.words.plus(-mean_words).clamping(), residual.longest_column);
            least_squares(a, b, damping, dual_iterations, Form::Dual).times(r.unit)
        };
        Fit {
            weights: change.times(x.builder().constant(ONE)),
            mean_residual: mean_words * r.unit,
            mean_input,
        }
    }
}
