//! Least squares on a fixed-point back end, refined to double precision.
//!
//! The core solves with `A` rounded to words. The host computes `g = A'(b - A x) - damp^2 x` in `f64`,
//! and the core solves `(A'A + damp^2 I) dx = g`. Refining on `b - A x` would stall: its limit is the
//! answer for the rounded `A`.

mod driver;
mod sparse;

use gradless_core::Result;
use gradless_core::lsmr::Stop;
use ndarray::{Array1, Array2, Axis};

pub use self::driver::{Core, Given};
use crate::float::Column;
use crate::matrix::{largest, lengths};
use crate::problem::{Problem, Reached};
use crate::{Engine, Options, Refinement};

/// Passes in a row that fail to halve the least `|g|` so far, before refinement gives up.
const PATIENCE: usize = 6;
/// Refinement goes on until a pass moves `x` by less than this share, or than `atol` if that is more.
const SETTLED: f64 = 1e-6;

pub fn solve(problem: &Problem, start: Array2<f64>, engine: Engine) -> Result<Reached> {
    let mut core = Core::load(engine, &problem.system(), start.ncols())?;
    let (mut reached, first) = refine(problem, start.clone(), &mut core)?;
    let moved = reached.x != start;
    if moved && reached.columns.iter().all(|column| column.claim.is_some_and(Stop::converged)) {
        let has_null_space = has_null_space(problem, &mut reached, &mut core)?;
        // A device holds one matrix at a time.
        drop(core);
        if has_null_space {
            reached = shorten(problem, reached, start, engine)?;
        }
    }
    let (x, first) = (problem.outward(reached.x.clone()), problem.outward(first));
    let errors =
        (first - &x).map_axis(Axis(0), crate::problem::norm) / x.map_axis(Axis(0), crate::problem::norm);
    reached.refinement.iter_mut().for_each(|refinement| refinement.unrefined_error = largest(&errors));
    Ok(reached)
}

/// Where refinement ends, and where its first pass did.
fn refine(problem: &Problem, mut x: Array2<f64>, core: &mut Core) -> Result<(Reached, Array2<f64>)> {
    let width = x.ncols();
    let mut columns = vec![Column::default(); width];
    let (mut best, mut idle) = (vec![f64::INFINITY; width], vec![0; width]);
    let (mut passes, mut iterations, mut first) = (0, 0, x.clone());
    let mut moved = Array1::<f64>::zeros(width);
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
            let failure = failures.into_iter().find_map(|(stop, holds)| holds.then_some(stop));
            let settled = moved[index] <= SETTLED.max(problem.tolerances.atol) * residuals.x[index]
                || normal <= problem.rounding(&residuals, index).1;
            column.claim = match problem.met(&residuals, index, problem.frobenius) {
                _ if passes == 0 => (normal == 0.0).then_some(Stop::AtStart),
                Some(stop) => (settled || failure.is_some()).then_some(stop),
                None => failure,
            };
        }
        if columns.iter().all(|column| column.claim.is_some()) {
            let refinement = Some(Refinement { passes, unrefined_error: 0.0, counters: core.counters()? });
            return Ok((Reached { x, residuals, columns, refinement }, first));
        }

        let (given, rhs) = match passes == 0 && largest(&x) == 0.0 {
            true => (Given::RightHandSide, problem.b.view()),
            false => (Given::Gradient, residuals.gradient.view()),
        };
        let open: Array1<f64> = columns.iter().map(|column| f64::from(column.claim.is_none())).collect();
        let correction = core.solve(given, (&rhs * &open).view(), 0.0, problem.limit - iterations)?;
        x += &correction.x;
        moved = lengths(correction.x.view());
        for (column, condition) in columns.iter_mut().zip(correction.condition) {
            column.estimates.condition = column.estimates.condition.max(condition);
        }
        (passes, iterations) = (passes + 1, iterations + correction.iterations);
        if passes == 1 {
            first.assign(&x);
        }
    }
}

/// Unless `A` is wide, this takes one more pass, which `reached` counts.
fn has_null_space(problem: &Problem, reached: &mut Reached, core: &mut Core) -> Result<bool> {
    let (rows, cols) = problem.a.dim();
    if rows < cols {
        return Ok(true);
    }
    let (found, iterations) = core.finds_null_space(reached.x.dim(), problem.limit)?;
    let solved = reached.columns.iter_mut().filter(|column| column.iterations > 0);
    solved.for_each(|column| column.iterations += iterations);
    if let Some(refinement) = &mut reached.refinement {
        (refinement.passes, refinement.counters) = (refinement.passes + 1, core.counters()?);
    }
    Ok(found)
}

/// Takes out what rounding put into the null space of `A`, which no residual shows: the step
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
    let mut core = Core::load(engine, &dual.system(), step.ncols())?;
    let (fitted, _) = refine(&dual, Array2::zeros(problem.b.dim()), &mut core)?;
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
