//! Least squares in `f64`. What LSMR's estimates claim is checked against recomputed residuals.

mod normal;
mod panel;
mod pass;

use gradless_core::lsmr::{Stop, Tolerances};
use ndarray::Array2;
pub use normal::{Normal, correct, lanczos};
pub use panel::{Lanes, Panel};
pub use pass::Column;
use pass::Pass;

use crate::problem::{Problem, Reached, Residuals};
use crate::{Form, Matrix};

/// Runs of LSMR, each from the residual that the last one left.
const PASSES: usize = 4;
/// The condition estimate at which `A'A` has too few digits left.
const GRAM_CONDITION: f64 = 1e4;

/// The form that takes less time, for a typical number of iterations.
fn faster_form(problem: &Problem) -> Form {
    let ((rows, cols), width) = (problem.a.dim(), problem.b.ncols());
    let Tolerances { atol, .. } = aim(problem);
    let suits = matches!(*problem.a, Matrix::Dense(_)) && rows >= 2 * cols && atol >= 1e-14;
    let pays = rows * cols * width >= 1 << 17 && cols <= 64 * width.max(8);
    if suits && pays { Form::Gram } else { Form::GolubKahan }
}

pub fn solve(problem: &Problem, x: Array2<f64>, form: Option<Form>) -> Reached {
    if form.unwrap_or_else(|| faster_form(problem)) == Form::Gram {
        let conlim = match problem.tolerances.conlim {
            0.0 => GRAM_CONDITION,
            conlim => conlim.min(GRAM_CONDITION),
        };
        let tolerances = Tolerances { conlim, ..problem.tolerances };
        let reached = passes(problem, x.clone(), tolerances, Some(&Normal::of(&problem.a)));
        let stands =
            |stop| matches!(stop, Stop::AtStart | Stop::Solved | Stop::LeastSquares | Stop::IterationLimit);
        if reached.columns.iter().all(|column| column.claim.is_some_and(stands)) {
            return reached;
        }
    }
    passes(problem, x, aim(problem), None)
}

/// The tolerances to iterate to. Scaled columns mark a regression on raw units or powers, where the
/// default's backward error can still leave small coefficients without one right digit.
fn aim(problem: &Problem) -> Tolerances {
    let Tolerances { atol, btol, conlim } = problem.tolerances;
    match problem.columns_scaled && atol.max(btol) <= 1e-10 {
        true => Tolerances { atol: atol.min(1e-15), btol: btol.min(1e-15), conlim },
        false => problem.tolerances,
    }
}

fn passes(problem: &Problem, mut x: Array2<f64>, tolerances: Tolerances, gram: Option<&Normal>) -> Reached {
    let mut residuals = problem.residuals(x.view());
    let at_start =
        |&normal: &f64| Column { claim: (normal == 0.0).then_some(Stop::AtStart), ..Column::default() };
    let mut columns: Vec<_> = residuals.normal.iter().map(at_start).collect();
    let mut open: Vec<_> = (0..columns.len()).filter(|&index| columns[index].claim.is_none()).collect();
    for _ in 0..PASSES {
        if open.is_empty() {
            break;
        }
        Pass { problem, tolerances, gram, residuals: &residuals }.run(&open, &mut x, &mut columns);
        residuals = problem.residuals(x.view());
        open.retain(|&index| !confirm(problem, &residuals, index, &mut columns[index], gram.is_some()));
    }
    Reached { x, residuals, columns, refinement: None }
}

/// Corrects a column's claim by its true residuals, and says whether that is the end of it.
fn confirm(
    problem: &Problem,
    residuals: &Residuals,
    index: usize,
    column: &mut Column,
    strict: bool,
) -> bool {
    let claimed = column.claim.is_some_and(Stop::converged);
    let spent = column.iterations >= problem.limit;
    match problem.met(residuals, index, column.estimates.matrix) {
        _ if matches!(column.claim, Some(Stop::ConditionLimit | Stop::IllConditioned)) => {}
        Some(stop @ (Stop::Solved | Stop::LeastSquares)) => column.claim = Some(stop),
        // Rounding errors hide whatever more is true, so only the estimates can tell.
        Some(_) if claimed && !strict => {}
        _ => {
            column.claim = Some(if spent { Stop::IterationLimit } else { Stop::Stalled });
            return spent;
        }
    }
    true
}
