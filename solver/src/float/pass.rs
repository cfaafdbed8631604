//! One run of LSMR from the current iterates, until each right-hand side meets a stopping rule.

use gradless_core::lsmr::{Estimates, Estimator, GolubKahan, Lsmr, Process, Stop, Tolerances, Vectors};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::{Lanes, Normal, Panel, lanczos};
use crate::matrix::LANES;
use crate::problem::{Problem, Residuals};

/// Multiplications in an iteration that are worth sharing among threads.
const SHARED: usize = 1 << 15;

/// How far one right-hand side has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Column {
    /// The rule that LSMR's estimates last met.
    pub claim: Option<Stop>,
    pub iterations: usize,
    pub estimates: Estimates,
}

pub struct Pass<'a, 'p> {
    pub problem: &'a Problem<'p>,
    pub tolerances: Tolerances,
    /// `A'A`, to use in place of `A`.
    pub gram: Option<&'a Normal<'a>>,
    pub residuals: &'a Residuals,
}

impl Pass<'_, '_> {
    /// Moves the columns of `x` that are `open`.
    pub fn run(&self, open: &[usize], x: &mut Array2<f64>, columns: &mut [Column]) {
        let width = if open.len() <= 2 { 1 } else { LANES };
        let panel = |chosen: &[usize]| match width {
            1 => self.panel::<1>(chosen, x.view(), columns),
            _ => self.panel::<LANES>(chosen, x.view(), columns),
        };
        let ends: Vec<_> = match open.len() > width && self.problem.a.stored() * open.len() >= SHARED {
            true => open.par_chunks(width).flat_map_iter(panel).collect(),
            false => open.chunks(width).flat_map(panel).collect(),
        };
        for (&index, (column, change)) in open.iter().zip(ends) {
            columns[index] = column;
            x.column_mut(index).scaled_add(1.0, &change);
        }
    }

    fn panel<const N: usize>(
        &self,
        chosen: &[usize],
        x: ArrayView2<f64>,
        columns: &[Column],
    ) -> Vec<(Column, Array1<f64>)> {
        let (problem, x) = (self.problem, x.select(Axis(1), chosen));
        let start = x.iter().any(|&value| value != 0.0).then(|| Panel::<N>::of(x.view()));
        let whole = problem.system();
        let (undamped, damp_squared) = whole.without_damping();
        if let Some(gram) = self.gram {
            let ridge = undamped.blocks.get(1).map(|(_, ridge)| Normal::of(ridge));
            let sum: Vec<_> = [gram].into_iter().chain(&ridge).map(|part| (1.0, part)).collect();
            let g = Panel::of(self.residuals.gradient.select(Axis(1), chosen).view());
            return self.watch(lanczos(&sum, damp_squared, g), damp_squared, chosen, start, columns);
        }
        // Damping applies to x, so a step away from another start sees it as rows of the matrix.
        let (system, damp_squared) = if start.is_some() { (whole, 0.0) } else { (undamped, damp_squared) };
        let mut r = Array2::zeros((system.dim().0, chosen.len()));
        r.slice_mut(s![..problem.b.nrows(), ..]).assign(&problem.b.select(Axis(1), chosen));
        let mut r = Panel::of(r.view());
        if let Some(start) = &start {
            r = r.shift(Lanes::all(-1.0), &gradless_core::lsmr::Operator::apply(&&system, start));
        }
        let lsmr = Lsmr::new(GolubKahan::new(&system, r, Lanes::all(damp_squared)));
        self.watch(lsmr, damp_squared, chosen, start, columns)
    }

    /// Iterates, and keeps each lane's iterate from the moment that it stops.
    fn watch<const N: usize>(
        &self,
        lsmr: Lsmr<impl Process<Vectors = Panel<N>>, Panel<N>>,
        damp_squared: f64,
        chosen: &[usize],
        start: Option<Panel<N>>,
        columns: &[Column],
    ) -> Vec<(Column, Array1<f64>)> {
        let mut lsmr = lsmr.without_floor();
        let first = lsmr.normal_residual();
        let lane = |(lane, &index): (usize, &usize)| {
            let estimator = Estimator::new(self.residuals.damped[index], first.0[lane], damp_squared);
            (estimator, Column { claim: None, ..columns[index] }, Array1::zeros(0))
        };
        let mut lanes: Vec<_> = chosen.iter().enumerate().map(lane).collect();
        while lanes.iter().any(|(_, column, _)| column.claim.is_none()) {
            let turn;
            (lsmr, turn) = lsmr.turn();
            let change = lsmr.x().expect("a step was made");
            let x = start.clone().map(|start| start.shift(Lanes::all(1.0), change));
            let squares = x.as_ref().map_or_else(|| change.dot(change), |x| x.dot(x));
            for (lane, (estimator, column, kept)) in lanes.iter_mut().enumerate() {
                if column.claim.is_some() {
                    continue;
                }
                let (new, old) = (estimator.update(&turn.map(|lanes| lanes.0[lane])), column.estimates);
                let earlier = columns[chosen[lane]].estimates.condition;
                let (matrix, condition) = (new.matrix.max(old.matrix), new.condition.max(earlier));
                column.estimates = Estimates { matrix, condition, ..new };
                column.iterations += 1;
                let b = self.problem.b_lengths[chosen[lane]];
                let out_of_time = (column.iterations >= self.problem.limit).then_some(Stop::IterationLimit);
                column.claim =
                    self.tolerances.test(&column.estimates, b, squares.0[lane].sqrt()).or(out_of_time);
                if column.claim.is_some() {
                    *kept = change.view().column(lane).to_owned();
                }
            }
        }
        lanes.into_iter().map(|(_, column, change)| (column, change)).collect()
    }
}
