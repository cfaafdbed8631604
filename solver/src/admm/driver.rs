//! The iteration and its stopping rule.

use gradless_core::Result;
use gradless_core::lsmr::Stop;
use ndarray::{Array2, ArrayView2};

use super::linear::Linear;
use super::split::{Split, inner, larger, worst_ratio};
use super::{Ended, Progress, Term};
use crate::matrix::{largest, lengths};
use crate::{Engine, Matrix};

/// Where a norm is so near zero that it is no measure, this share of a related one stands in.
const FLOOR: f64 = 1e-4;
/// The share of its residual that a linear step may leave, without and with constraints.
const ROUGH: f64 = 0.15;
const CAREFUL: f64 = 0.01;
/// The least iterations between changes of `rho`.
const REVIEW: usize = 5;
/// Beside a duality gap, the dual residual may be this much larger: it costs only its square.
const DUAL_ALLOWANCE: f64 = 50.0;

/// A problem for the driver.
pub struct Admm<'a> {
    /// `A` and `b`, which has a column for each right-hand side. Several pairs add up.
    pub squares: Vec<(&'a Matrix, ArrayView2<'a, f64>)>,
    /// At least one.
    pub terms: Vec<Term>,
    /// What both relative residuals must come down to.
    pub tolerance: f64,
    /// The most iterations.
    pub limit: usize,
}

/// `1/2 |A x - b|^2`, by way of `A'b` and `|b|^2`.
struct Squares {
    projected: Array2<f64>,
    b_squared: f64,
}

impl Squares {
    /// Each term's primal residual, the dual residual, and what is allowed to the latter.
    fn residuals(&self, x: &Array2<f64>, descent: &Array2<f64>, splits: &[Split]) -> (Vec<f64>, f64, f64) {
        let floor = larger(lengths(self.projected.view()), &lengths(x.view())) * FLOOR;
        let (mut unbalanced, mut sizes) = (descent.clone(), floor.clone());
        for force in splits.iter().map(Split::force) {
            sizes = larger(sizes, &lengths(force.view()));
            unbalanced -= &force;
        }
        let priced: Vec<_> = splits.iter().map(Split::value_and_gap).collect();
        let squares = (self.b_squared - inner(x, &self.projected) - inner(x, descent)) / 2.0;
        let objective = squares + priced.iter().flatten().map(|(value, _)| value).sum::<f64>();
        let primals = splits.iter().zip(&priced).map(|(split, priced)| match priced {
            Some((_, gap)) => (gap / objective.max(self.b_squared * FLOOR * FLOOR)).max(0.0),
            None => split.primal_residual(&floor),
        });
        let allowance = if priced.iter().any(Option::is_some) { DUAL_ALLOWANCE } else { 1.0 };
        (primals.collect(), worst_ratio(&unbalanced, &sizes), allowance)
    }
}

impl Admm<'_> {
    /// Runs from `x`. `watch` sees `x` each time that the residuals are measured: at first after
    /// every iteration, later after every few.
    pub fn run(
        mut self,
        mut x: Array2<f64>,
        engine: Engine,
        mut watch: impl FnMut(&Progress, ArrayView2<f64>),
    ) -> Result<Ended> {
        self.check(x.dim())?;
        let mut share = if self.terms.iter().any(|term| term.function.is_point()) { CAREFUL } else { ROUGH };
        let mut splits: Vec<_> = self.terms.iter_mut().map(|term| Split::new(term, x.view())).collect();
        let blocks = self.squares.iter().map(|(a, _)| *a).chain(splits.iter().map(|split| split.matrix));
        let mut linear = Linear::new(blocks.collect(), x.ncols(), engine)?;

        let mut squares = Squares { projected: Array2::zeros(x.dim()), b_squared: 0.0 };
        for (a, b) in &self.squares {
            squares.projected += &a.transposed_times(b.view());
            squares.b_squared += b.iter().map(|value| value * value).sum::<f64>();
        }
        let descent_at = |linear: &Linear, x: &Array2<f64>| {
            let parts = (0..self.squares.len()).map(|block| linear.normal_times(block, x.view()));
            parts.fold(squares.projected.clone(), |descent, part| descent - part)
        };

        let mut progress = Progress::default();
        let (mut next_check, mut next_review, mut reviewed) = (1, REVIEW, f64::INFINITY);
        let mut descent = descent_at(&linear, &x);
        let stop = loop {
            splits.iter().for_each(|split| split.pull(&mut descent));
            let (step, iterations) = linear.correct(descent.view(), share)?;
            x += &step;
            splits.iter_mut().for_each(|split| split.advance(x.view()));
            descent = descent_at(&linear, &x);
            progress.iterations += 1;
            progress.lsmr_iterations += iterations;
            if progress.iterations < next_check.min(self.limit) {
                continue;
            }

            next_check += (progress.iterations / 16).clamp(1, 16);
            let (primals, dual, allowance) = squares.residuals(&x, &descent, &splits);
            (progress.primal_residual, progress.dual_residual) = (largest(&primals), dual);
            watch(&progress, x.view());
            let worst = progress.primal_residual.max(dual / allowance);
            if !x.sum().is_finite() {
                break Stop::NotFinite;
            } else if worst <= self.tolerance {
                break Stop::LeastSquares;
            } else if progress.iterations >= self.limit {
                break Stop::IterationLimit;
            } else if progress.iterations < next_review {
                continue;
            }

            // Ever rarer changes of rho, and closer linear steps after a setback, keep ADMM convergent.
            next_review = progress.iterations + REVIEW.max(progress.iterations / 4);
            if worst > reviewed {
                share = (share / 2.0).max(FLOOR);
            }
            reviewed = worst;
            let pairs = splits.iter_mut().zip(primals);
            if pairs.fold(false, |any, (split, primal)| split.balance(primal, dual / allowance) | any) {
                let ones = self.squares.iter().map(|_| 1.0);
                linear.reweigh(ones.chain(splits.iter().map(|split| split.rho)).collect())?;
                reviewed = f64::INFINITY;
            }
        };
        let counters = linear.counters()?;
        Ok(Ended { stop, progress, x, z: splits.into_iter().map(|split| split.z).collect(), counters })
    }

    fn check(&self, (unknowns, width): (usize, usize)) -> Result<()> {
        ensure!(!self.terms.is_empty(), "ADMM needs a term beside the squares");
        let matrices = self.squares.iter().map(|(a, _)| *a).chain(self.terms.iter().map(|term| &term.matrix));
        for (_, cols) in matrices.map(Matrix::dim) {
            ensure!(cols == unknowns, "a matrix has {cols} columns, and x has {unknowns} rows");
        }
        for (a, b) in &self.squares {
            ensure!(b.dim() == (a.dim().0, width), "b is {:?}, and A x is {:?}", b.dim(), (a.dim().0, width));
        }
        Ok(())
    }
}
