//! Least squares on a fixed-point back end, refined to double precision.
//!
//! The core solves with `A` rounded to words. The host computes `g = A'(b - A x) - damp^2 x` in `f64`,
//! and the core solves `(A'A + damp^2 I) dx = g`. Refining on `b - A x` would stall: its limit is the
//! answer for the rounded `A`.

mod driver;
mod sparse;

use gradless_core::Result;
use gradless_core::lsmr::Stop;
use ndarray::{Array2, Axis};

pub use self::driver::{Core, Given};
use crate::float::Column;
use crate::matrix::largest;
use crate::problem::{Problem, Reached};
use crate::{Engine, Options, Refinement};

/// Passes in a row that fail to halve the least `|g|` so far, before refinement gives up.
const PATIENCE: usize = 6;
/// A few times the share of a rounded `g` that no `dx` explains, when `A` has a null space.
const GRADIENT_NOISE: f64 = 1.5e-4;

pub fn solve(problem: &Problem, start: Array2<f64>, engine: Engine) -> Result<Reached> {
    let (mut reached, first) = refine(problem, start.clone(), engine)?;
    let (rows, cols) = problem.a.dim();
    if rows < cols && reached.columns.iter().all(|column| column.claim.is_some_and(Stop::converged)) {
        reached = shorten(problem, reached, start, engine)?;
    }
    let (x, first) = (problem.outward(reached.x.clone()), problem.outward(first));
    let errors =
        (first - &x).map_axis(Axis(0), crate::problem::norm) / x.map_axis(Axis(0), crate::problem::norm);
    reached.refinement.iter_mut().for_each(|refinement| refinement.unrefined_error = largest(&errors));
    Ok(reached)
}

/// Where refinement ends, and where its first pass did.
fn refine(problem: &Problem, mut x: Array2<f64>, engine: Engine) -> Result<(Reached, Array2<f64>)> {
    let width = x.ncols();
    let mut core = Core::load(engine, &problem.system(), width)?;
    let mut columns = vec![Column::default(); width];
    let (mut best, mut idle) = (vec![f64::INFINITY; width], vec![0; width]);
    let (mut passes, mut iterations, mut first) = (0, 0, x.clone());
    loop {
        let residuals = problem.residuals(x.view());
        for (index, column) in columns.iter_mut().enumerate().filter(|(_, column)| column.claim.is_none()) {
            let normal = residuals.normal[index];
            (best[index], idle[index]) = match normal < best[index] / 2.0 {
                true => (normal, 0),
                false => (best[index], idle[index] + 1),
            };
            (column.iterations, column.estimates.matrix) = (iterations, problem.frobenius);
            let conlim = problem.tolerances.conlim;
            let failures = [
                (Stop::ConditionLimit, conlim > 0.0 && column.estimates.condition >= conlim),
                (Stop::IterationLimit, iterations >= problem.limit),
                (Stop::Stalled, idle[index] >= PATIENCE),
            ];
            column.claim = match passes {
                0 => (normal == 0.0).then_some(Stop::AtStart),
                _ => problem.met(&residuals, index, problem.frobenius),
            }
            .or(failures.into_iter().find_map(|(stop, holds)| holds.then_some(stop)));
        }
        if columns.iter().all(|column| column.claim.is_some()) {
            let refinement = Some(Refinement { passes, unrefined_error: 0.0, counters: core.counters()? });
            return Ok((Reached { x, residuals, columns, refinement }, first));
        }

        let (given, rhs, share) = match passes == 0 && largest(&x) == 0.0 {
            true => (Given::RightHandSide, problem.b.view(), 0.0),
            false => (Given::Gradient, residuals.gradient.view(), GRADIENT_NOISE),
        };
        let open: ndarray::Array1<f64> =
            columns.iter().map(|column| f64::from(column.claim.is_none())).collect();
        let correction = core.solve(given, (&rhs * &open).view(), share, problem.limit - iterations)?;
        x += &correction.x;
        for (column, condition) in columns.iter_mut().zip(correction.condition) {
            column.estimates.condition = column.estimates.condition.max(condition);
        }
        (passes, iterations) = (passes + 1, iterations + correction.iterations);
        if passes == 1 {
            first.assign(&x);
        }
    }
}

/// Takes out what rounding put into the null space of a wide `A`, which no residual shows: the step
/// from `start` becomes `A'y`, for the `y` that fits it best.
fn shorten(problem: &Problem, reached: Reached, mut start: Array2<f64>, engine: Engine) -> Result<Reached> {
    if problem.ridge.is_some() && problem.columns_scaled {
        return Ok(reached);
    } else if problem.ridge.is_some() {
        // Damping leaves nothing of the start.
        start.fill(0.0);
    }
    let Reached { x, mut columns, refinement, .. } = reached;
    let (transposed, step) = (problem.a.transposed(), x - &start);
    let options =
        Options { atol: Some(0.0), btol: Some(0.0), scale_columns: Some(false), ..Options::default() };
    let dual = Problem::new(&transposed, step.view(), &options, problem.limit)?;
    let (fitted, _) = refine(&dual, Array2::zeros(problem.b.dim()), engine)?;
    let x = start + transposed.times(dual.outward(fitted.x).view());
    let residuals = problem.residuals(x.view());
    for (index, (column, more)) in columns.iter_mut().zip(fitted.columns).enumerate() {
        column.iterations += more.iterations;
        if column.claim != Some(Stop::AtStart) {
            column.claim = problem.met(&residuals, index, problem.frobenius).or(Some(Stop::Stalled));
        }
    }
    let refinement = refinement.zip(fitted.refinement).map(|(mut all, more)| {
        all.passes += more.passes;
        all.counters.absorb(more.counters);
        all
    });
    Ok(Reached { x, residuals, columns, refinement })
}
