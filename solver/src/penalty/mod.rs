//! Least squares with penalties and equality constraints, scaled and handed to ADMM.

mod fused;
mod kinds;
mod shrink;

use gradless_core::Result;
use gradless_core::backend::Counters;
use gradless_core::lsmr::Stop;
pub use kinds::{Groups, Penalty};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::admm::{Admm, Equals, Progress, Term};
use crate::matrix::largest;
use crate::problem::{column_lengths, norm, normaliser};
use crate::{Engine, Matrix, Options, solve};

/// The answer of [`fit`]. It may have missed its tolerance. Norms are recomputed from it, and are
/// Frobenius norms.
#[derive(Clone, Debug)]
pub struct Fit {
    /// A column for each right-hand side. Zeros that a penalty makes are exact.
    pub x: Array2<f64>,
    /// [`Stop::LeastSquares`] if it met the tolerance.
    pub stop: Stop,
    /// ADMM's iterations and last residuals.
    pub progress: Progress,
    /// `1/2 |A x - b|^2 + 1/2 damp^2 |x|^2` and the penalties.
    pub objective: f64,
    /// `|b - A x|`.
    pub residual_norm: f64,
    /// `|x|`.
    pub solution_norm: f64,
    /// `|C x - d|`, if there are constraints.
    pub constraint_norm: Option<f64>,
    /// Present on a fixed-point back end.
    pub counters: Option<Counters>,
}

/// Minimises `1/2 |A x - b|^2 + 1/2 damp^2 |x|^2` and the penalties, subject to any `C x = d`.
///
/// `d` has one column, or one for each right-hand side. Of the options, `damp`, `x0`, `atol` and
/// `maxiter` apply.
pub fn fit(
    a: &Matrix,
    b: ArrayView2<f64>,
    penalties: &[Penalty],
    constraints: Option<(&Matrix, ArrayView2<f64>)>,
    options: &Options,
    engine: Engine,
) -> Result<Fit> {
    options.check(a, b)?;
    let shape = (a.dim().1, b.ncols());
    penalties.iter().try_for_each(|penalty| penalty.check(shape.0))?;
    ensure!(b.iter().all(|value| value.is_finite()), "B holds a value that is not finite");
    let mut active: Vec<_> = penalties.iter().filter(|penalty| penalty.weight() > 0.0).collect();
    // The first term lends the answer its structure, and later ones add their zeros.
    active.sort_by_key(|penalty| !matches!(penalty, Penalty::Fused(_)));

    let (x, stop, progress, counters) = if active.is_empty() && constraints.is_none() {
        let plain = solve(a, b, options, engine)?;
        let progress = Progress { lsmr_iterations: plain.overall().iterations, ..Progress::default() };
        let stop = plain.stop();
        (plain.x, stop, progress, plain.refinement.map(|refinement| refinement.counters))
    } else {
        // The driver works on y = x * gain / scales, with columns of length 1 and b near 1.
        let scales = unit_scales(column_lengths("A", a)?.mapv_into(|length| length.hypot(options.damp)));
        let constraint = constraints.map(|(c, d)| unit_rows(c, d, &scales, shape)).transpose()?;
        let gain = normaliser(largest(b).max(constraint.as_ref().map_or(0.0, |(_, d)| largest(d))));
        let mut terms: Vec<_> = active.iter().map(|penalty| penalty.term(&scales, gain)).collect();
        let diagonals: Vec<_> = terms
            .iter()
            .map(|term| match &term.matrix {
                Matrix::Diagonal(diagonal) => Some(diagonal.clone().insert_axis(Axis(1))),
                _ => None,
            })
            .collect();
        terms.extend(constraint.map(|(c, d)| Term::new(c, Equals(d * gain))));

        let (scaled_a, scaled_b) = (a.scale_columns(scales.view()), &b * gain);
        let (ridge, zeros) = (Matrix::Diagonal(&scales * options.damp), Array2::zeros(shape));
        let mut squares = vec![(&scaled_a, scaled_b.view())];
        squares.extend((options.damp > 0.0).then(|| (&ridge, zeros.view())));
        let tolerance = options
            .atol
            .unwrap_or_else(|| active.iter().map(|penalty| penalty.tolerance()).fold(1e-10, f64::max));
        let admm = Admm { squares, terms, tolerance, limit: options.maxiter.unwrap_or(50_000) };
        let worth = scales.insert_axis(Axis(1)) / gain;
        let ended = admm.run(options.start(shape) / &worth, engine, |_, _| {})?;

        let mut y = match diagonals.first() {
            Some(Some(diagonal)) if constraints.is_none() => &ended.z[0] / diagonal,
            _ => ended.x,
        };
        for (_, z) in active.iter().zip(&ended.z).filter(|(penalty, _)| penalty.makes_zeros()) {
            y.zip_mut_with(z, |y, &z| *y = if z == 0.0 { 0.0 } else { *y });
        }
        (y * worth, ended.stop, ended.progress, ended.counters)
    };

    let (residual_norm, solution_norm) = (norm(&(a.times(x.view()) - b)), norm(&x));
    let squares = residual_norm.powi(2) + (options.damp * solution_norm).powi(2);
    Ok(Fit {
        stop: if solution_norm.is_finite() { stop } else { Stop::NotFinite },
        progress,
        objective: squares / 2.0 + active.iter().map(|penalty| penalty.value(x.view())).sum::<f64>(),
        residual_norm,
        solution_norm,
        constraint_norm: constraints.map(|(c, d)| norm(&(c.times(x.view()) - d))),
        counters,
        x,
    })
}

/// What brings each length to 1. A length of zero is taken for the largest.
fn unit_scales(lengths: Array1<f64>) -> Array1<f64> {
    let otherwise = normaliser(largest(&lengths));
    lengths.mapv_into(|length| if length.is_normal() { length.recip() } else { otherwise })
}

/// The constraints on `x / scales`, with rows of length 1 and a column of `d` for each right-hand side.
fn unit_rows(
    c: &Matrix,
    d: ArrayView2<f64>,
    scales: &Array1<f64>,
    (unknowns, width): (usize, usize),
) -> Result<(Matrix, Array2<f64>)> {
    let ((rows, cols), (d_rows, d_cols)) = (c.dim(), d.dim());
    ensure!(rows > 0 && cols == unknowns, "C is {rows} x {cols}, and A has {unknowns} columns");
    let fits = d_rows == rows && [1, width].contains(&d_cols);
    ensure!(fits, "D is {d_rows} x {d_cols}, and C x is {rows} x {width}");
    ensure!(d.iter().all(|value| value.is_finite()), "D holds a value that is not finite");
    let by_rows = c.scale_columns(scales.view()).transposed();
    let factors = unit_scales(column_lengths("C", &by_rows)?);
    let c = by_rows.scale_columns(factors.view()).transposed();
    let d = &d.broadcast((rows, width)).expect("one column or all") * &factors.insert_axis(Axis(1));

    // With no x to meet them, the multipliers would grow until the iterations ran out.
    let nearest = solve(&c, d.view(), &Options::default(), Engine::Float)?;
    for (outcome, d) in nearest.outcomes.iter().zip(d.columns()) {
        let missed = outcome.residual_norm / norm(d);
        let contradictory = outcome.stop == Stop::LeastSquares || outcome.stop == Stop::AtStart;
        ensure!(!(contradictory && missed > 1e-6), "the constraints contradict each other: no x has C x = D");
    }
    Ok((c, d))
}
