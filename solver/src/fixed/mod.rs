//! Least squares on a fixed-point back end, refined to double precision.
//!
//! The core solves with `A` rounded to words. The host computes `g = A'(b - A x) - damp^2 x` in `f64`,
//! and the core solves `(A'A + damp^2 I) dx = g`. Refining on `b - A x` would stall: its limit is the
//! answer for the rounded `A`.

mod driver;
mod sparse;

use gradless_core::Result;
use gradless_core::backend::Counters;
use gradless_core::lsmr::Stop;
use ndarray::{Array1, Array2, Axis};

pub use self::driver::{Core, Given};
use crate::float::Column;
use crate::matrix::{largest, lengths};
use crate::problem::{Problem, Reached, norm};
use crate::{Engine, Options, Refinement};

/// Passes in a row that fail to halve the least `|g|` so far, before refinement gives up.
const PATIENCE: usize = 6;
/// Refinement goes on until a pass moves `x` by less than this share, or than `atol` if that is more.
const SETTLED: f64 = 1e-6;

pub fn solve(problem: &Problem, start: Array2<f64>, engine: Engine) -> Result<Reached> {
    let mut work = Work { engine, passes: 0, iterations: 0, counters: Counters::default(), first: None };
    let (mut reached, has_null_space) = work.with_core(problem, |work, core| {
        let mut reached = work.refine(problem, start.clone(), core)?;
        let converged = reached.columns.iter().all(|column| column.claim.is_some_and(Stop::converged));
        let found = converged && reached.x != start && work.has_null_space(problem, &mut reached, core)?;
        Ok((reached, found))
    })?;
    // Unequal damping gives the answer a part in the null space.
    if has_null_space && !(problem.ridge.is_some() && problem.columns_scaled) {
        reached = work.shorten(problem, reached, start)?;
    }
    let x = problem.outward(reached.x.clone());
    let first = work.first.map_or_else(|| x.clone(), |first| problem.outward(first));
    let errors = (first - &x).map_axis(Axis(0), norm) / x.map_axis(Axis(0), norm);
    let refinement =
        Refinement { passes: work.passes, unrefined_error: largest(&errors), counters: work.counters };
    Ok(Reached { refinement: Some(refinement), ..reached })
}

/// What the engine has done for one answer.
struct Work<'a> {
    engine: Engine<'a>,
    passes: usize,
    iterations: usize,
    counters: Counters,
    /// Where the first pass ended.
    first: Option<Array2<f64>>,
}

impl Work<'_> {
    /// Loads a matrix for the length of `job`, since a device holds one at a time.
    fn with_core<T>(
        &mut self,
        problem: &Problem,
        job: impl FnOnce(&mut Self, &mut Core) -> Result<T>,
    ) -> Result<T> {
        let mut core = Core::load(self.engine, &problem.system(), problem.b.ncols())?;
        let result = job(self, &mut core)?;
        self.counters.absorb(core.counters()?);
        Ok(result)
    }

    fn count_pass(&mut self, iterations: usize) {
        (self.passes, self.iterations) = (self.passes + 1, self.iterations + iterations);
    }

    fn refine(&mut self, problem: &Problem, mut x: Array2<f64>, core: &mut Core) -> Result<Reached> {
        let width = x.ncols();
        let mut columns = vec![Column::default(); width];
        let (mut best, mut idle) = (vec![f64::INFINITY; width], vec![0; width]);
        let mut moved: Option<Array1<f64>> = None;
        loop {
            let residuals = problem.residuals(x.view());
            for (index, column) in columns.iter_mut().enumerate().filter(|(_, column)| column.claim.is_none())
            {
                let normal = residuals.normal[index];
                (best[index], idle[index]) = match normal < best[index] / 2.0 {
                    true => (normal, 0),
                    false => (best[index], idle[index] + 1),
                };
                column.estimates.matrix = problem.frobenius;
                // After shortening, only a column of zeros has been left where it started.
                if moved.is_none() && normal == 0.0 && (self.passes == 0 || residuals.x[index] == 0.0) {
                    column.claim = Some(Stop::AtStart);
                    continue;
                }
                column.iterations = self.iterations;
                let conlim = problem.tolerances.conlim;
                let failures = [
                    (Stop::ConditionLimit, conlim > 0.0 && column.estimates.condition >= conlim),
                    (Stop::IterationLimit, self.iterations >= problem.limit),
                    (Stop::Stalled, idle[index] >= PATIENCE),
                ];
                let failure = failures.into_iter().find_map(|(stop, holds)| holds.then_some(stop));
                let settled = moved.as_ref().is_some_and(|moved| {
                    moved[index] <= SETTLED.max(problem.tolerances.atol) * residuals.x[index]
                        || normal <= problem.rounding(&residuals, index).1
                });
                column.claim = match problem.met(&residuals, index, problem.frobenius) {
                    Some(stop) => (settled || failure.is_some()).then_some(stop),
                    None => failure,
                };
            }
            if columns.iter().all(|column| column.claim.is_some()) {
                return Ok(Reached { x, residuals, columns, refinement: None });
            }

            let (given, rhs) = match moved.is_none() && largest(&x) == 0.0 {
                true => (Given::RightHandSide, problem.b.view()),
                false => (Given::Gradient, residuals.gradient.view()),
            };
            let open: Array1<f64> = columns.iter().map(|column| f64::from(column.claim.is_none())).collect();
            let correction =
                core.solve(given, (&rhs * &open).view(), 0.0, problem.limit - self.iterations)?;
            x += &correction.x;
            moved = Some(lengths(correction.x.view()));
            for (column, condition) in columns.iter_mut().zip(correction.condition) {
                column.estimates.condition = column.estimates.condition.max(condition);
            }
            self.count_pass(correction.iterations);
            self.first.get_or_insert_with(|| x.clone());
        }
    }

    /// Unless `A` is wide, this takes one more pass, which `reached` counts.
    fn has_null_space(&mut self, problem: &Problem, reached: &mut Reached, core: &mut Core) -> Result<bool> {
        let ((rows, cols), left) = (problem.a.dim(), problem.limit - self.iterations);
        if rows < cols || left == 0 {
            return Ok(rows < cols);
        }
        let (found, iterations) = core.finds_null_space(reached.x.dim(), left)?;
        self.count_pass(iterations);
        let solved = reached.columns.iter_mut().filter(|column| column.iterations > 0);
        solved.for_each(|column| column.iterations += iterations);
        Ok(found)
    }

    /// Takes out what rounding put into the null space of `A`, which no residual shows: the step
    /// from `start` becomes `A'y`, for the `y` that fits it best. That is then refined once more.
    fn shorten(&mut self, problem: &Problem, mut long: Reached, mut start: Array2<f64>) -> Result<Reached> {
        if problem.ridge.is_some() {
            // Damping leaves nothing of the start.
            start.fill(0.0);
        }
        let (transposed, step) = (problem.a.transposed(), &long.x - &start);
        // What this leaves undone, the last refinement would put back into the null space, magnified.
        let options =
            Options { atol: Some(0.0), btol: Some(0.0), scale_columns: Some(false), ..Options::default() };
        let dual = Problem::new(&transposed, step.view(), &options, problem.limit)?;
        let fitted =
            self.with_core(&dual, |work, core| work.refine(&dual, Array2::zeros(problem.b.dim()), core))?;
        if self.iterations >= problem.limit {
            // The long answer fits better than an unfinished short one.
            for column in long.columns.iter_mut().filter(|column| column.iterations > 0) {
                (column.claim, column.iterations) = (Some(Stop::IterationLimit), self.iterations);
            }
            return Ok(long);
        }
        let x = start + transposed.times(dual.outward(fitted.x).view());
        self.with_core(problem, |work, core| work.refine(problem, x, core))
    }
}
