//! The exact proximal step of the fused penalty, by dynamic programming in linear time: Johnson,
//! "A dynamic programming algorithm for the fused lasso and L0-segmentation" (2013), with weights.

use std::collections::VecDeque;

use ndarray::{Array1, Array2};

use crate::admm::Proximal;

/// `weight * sum of |t_j+1 - t_j|`, where `t = scales * z`.
pub struct Fused {
    pub weight: f64,
    pub scales: Array1<f64>,
}

impl Proximal for Fused {
    fn step(&mut self, v: &mut Array2<f64>, rho: f64) {
        let stiffness: Vec<_> = self.scales.iter().map(|scale| rho / (scale * scale)).collect();
        for mut column in v.columns_mut() {
            let mut t = (&column * &self.scales).to_vec();
            denoise(&mut t, &stiffness, self.weight);
            column.assign(&(Array1::from(t) / &self.scales));
        }
    }
}

/// `slope t + intercept`.
#[derive(Clone, Copy)]
struct Line {
    slope: f64,
    intercept: f64,
}

/// Where a piecewise linear function bends, and what it gains there, going right.
struct Knot {
    at: f64,
    change: Line,
}

/// Walks in from one end, dropping the knots passed, to where the function has the value `level`.
fn cross(knots: &mut VecDeque<Knot>, mut line: Line, level: f64, from_left: bool) -> (f64, Line) {
    let sign = if from_left { 1.0 } else { -1.0 };
    while let Some(&Knot { at, change }) = if from_left { knots.front() } else { knots.back() }
        && sign * (line.slope * at + line.intercept - level) < 0.0
    {
        line.slope += sign * change.slope;
        line.intercept += sign * change.intercept;
        if from_left {
            knots.pop_front()
        } else {
            knots.pop_back()
        };
    }
    ((level - line.intercept) / line.slope, line)
}

/// Replaces `y` with the `t` that minimises `sum of w_j / 2 (t_j - y_j)^2 + lambda |t_j+1 - t_j|`.
///
/// The knots describe the derivative, in `t_j`, of the least cost of all that comes before.
fn denoise(y: &mut [f64], w: &[f64], lambda: f64) {
    // Past this the answer is a constant, and a larger value would only cost digits.
    let lambda = lambda.min(2.0 * y.iter().zip(w).map(|(y, w)| w * y.abs()).sum::<f64>());
    let outer = |j: usize, side: f64| Line {
        slope: w[j],
        intercept: if j > 0 { side * lambda } else { 0.0 } - w[j] * y[j],
    };
    let (last, mut knots) = (y.len() - 1, VecDeque::new());
    let mut ranges = Vec::with_capacity(last);
    for j in 0..last {
        let (low, left) = cross(&mut knots, outer(j, -1.0), -lambda, true);
        let (high, right) = cross(&mut knots, outer(j, 1.0), lambda, false);
        knots.push_front(Knot { at: low, change: Line { intercept: left.intercept + lambda, ..left } });
        knots.push_back(Knot {
            at: high,
            change: Line { slope: -right.slope, intercept: lambda - right.intercept },
        });
        ranges.push((low, high));
    }
    y[last] = cross(&mut knots, outer(last, -1.0), 0.0, true).0;
    for (j, (low, high)) in ranges.into_iter().enumerate().rev() {
        y[j] = y[j + 1].max(low).min(high);
    }
}
