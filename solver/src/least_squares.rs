//! `min |A x - b|^2 + damp^2 |x|^2` for each column `b` of `B`.

use gradless_core::Result;
use gradless_core::backend::Counters;
use gradless_core::lsmr::Stop;
use ndarray::{Array2, ArrayView2};

use crate::problem::{Problem, Reached, norm};
use crate::{Engine, Matrix, Options, fixed, float};

/// How one right-hand side ended. The norms are recomputed from the answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// Why.
    pub stop: Stop,
    /// LSMR's iterations, in all passes.
    pub iterations: usize,
    /// `|b - A x|`.
    pub residual_norm: f64,
    /// `sqrt(|b - A x|^2 + damp^2 |x|^2)`, which is SciPy's `normr`.
    pub damped_residual_norm: f64,
    /// `|A'(b - A x) - damp^2 x|`.
    pub normal_residual_norm: f64,
    /// `|x|`.
    pub solution_norm: f64,
    /// The `|A|_F` that the stopping rules used. With scaled columns it is that matrix's.
    pub matrix_norm: f64,
    /// An estimate of `cond(A)` from below. With scaled columns it is that matrix's.
    pub condition: f64,
}

/// What iterative refinement did, on a fixed-point back end.
#[derive(Clone, Debug, PartialEq)]
pub struct Refinement {
    /// Solves on the back end, the first among them.
    pub passes: usize,
    /// How far the first pass was from the answer, relative to it, in the worst column.
    pub unrefined_error: f64,
    /// What the back end counted.
    pub counters: Counters,
}

/// The answer of [`solve`]. It may have missed its tolerance: see [`Solution::stop`].
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// A column for each right-hand side.
    pub x: Array2<f64>,
    /// One for each right-hand side.
    pub outcomes: Vec<Outcome>,
    /// Whether the columns of `A` were scaled to one length.
    pub columns_scaled: bool,
    /// Present on a fixed-point back end.
    pub refinement: Option<Refinement>,
}

impl Solution {
    /// The worst reason among the right-hand sides.
    pub fn stop(&self) -> Stop {
        let stops = self.outcomes.iter().map(|outcome| outcome.stop);
        stops.max_by_key(|&stop| (!stop.converged(), stop)).expect("a right-hand side")
    }

    /// All right-hand sides as one: norms are Frobenius norms, and the rest is the worst.
    pub fn overall(&self) -> Outcome {
        let all = |field: fn(&Outcome) -> f64| self.outcomes.iter().map(field);
        let total = |field| all(field).fold(0.0, f64::hypot);
        Outcome {
            stop: self.stop(),
            iterations: self.outcomes.iter().map(|outcome| outcome.iterations).max().unwrap_or(0),
            residual_norm: total(|outcome| outcome.residual_norm),
            damped_residual_norm: total(|outcome| outcome.damped_residual_norm),
            normal_residual_norm: total(|outcome| outcome.normal_residual_norm),
            solution_norm: total(|outcome| outcome.solution_norm),
            matrix_norm: all(|outcome| outcome.matrix_norm).fold(0.0, f64::max),
            condition: all(|outcome| outcome.condition).fold(0.0, f64::max),
        }
    }
}

/// Solves `min |A x - b|^2 + damp^2 |x|^2` for each column `b` of `B`.
///
/// Where many `x` do so, the answer is the one nearest to the start, unless columns are scaled.
pub fn solve(a: &Matrix, b: ArrayView2<f64>, options: &Options, engine: Engine) -> Result<Solution> {
    options.check(a, b)?;
    let (rows, cols) = a.dim();
    // Rounding makes LSMR take many times the iterations that exact arithmetic would.
    let limit = options.maxiter.unwrap_or(10_000 + 100 * rows.min(cols));
    let problem = Problem::new(a, b.view(), options, limit)?;
    let mut start = problem.inward(options.start((cols, b.ncols())));
    problem.settle_zeros(&mut start);
    ensure!(crate::matrix::largest(&start) < 1e100, "x0 is more than 1e100 times too large for this A and B");
    let reached = match engine {
        Engine::Float => float::solve(&problem, start, options.form),
        _ => fixed::solve(&problem, start, engine)?,
    };
    Ok(report(&problem, reached))
}

fn report(problem: &Problem, reached: Reached) -> Solution {
    let Reached { x, residuals, columns, refinement } = reached;
    let x = problem.outward(x);
    let outcomes = columns.iter().enumerate().map(|(index, column)| {
        let (b_scale, solution_norm) = (problem.b_scale[index], norm(x.column(index)));
        let finite = solution_norm.is_finite() && residuals.damped[index].is_finite();
        Outcome {
            stop: column.claim.filter(|_| finite).unwrap_or(Stop::NotFinite),
            iterations: column.iterations,
            residual_norm: residuals.plain[index] / b_scale,
            damped_residual_norm: residuals.damped[index] / b_scale,
            normal_residual_norm: norm(&(&residuals.gradient.column(index) / &problem.a_scale)) / b_scale,
            solution_norm,
            matrix_norm: column.estimates.matrix
                / if problem.columns_scaled { 1.0 } else { problem.a_scale[0] },
            condition: column.estimates.condition.max(1.0),
        }
    });
    Solution { outcomes: outcomes.collect(), x, columns_scaled: problem.columns_scaled, refinement }
}
