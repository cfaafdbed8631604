//! Summaries of samples, and Welch's test between two.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// The confidence of [`Welch::interval`].
pub const CONFIDENCE: f64 = 0.99;

/// A sample's size, mean and spread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// How many values.
    pub count: usize,
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation, with `count - 1` as the divisor. NaN for fewer than two.
    pub std: f64,
}

impl Summary {
    /// Summarises `values`.
    pub fn of(values: &[f64]) -> Self {
        let count = values.len();
        // Equal values have no spread, however their sum rounds.
        let equal = count > 1 && values.iter().all(|&value| value == values[0]);
        Self { count, mean: values.mean(), std: if equal { 0.0 } else { values.std_dev() } }
    }
}

/// Welch's two-sided t-test of equal means, which does not assume equal variances.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Welch {
    /// The first mean less the second.
    pub difference: f64,
    /// The difference over its standard error.
    pub t: f64,
    /// Degrees of freedom, by Welch and Satterthwaite.
    pub df: f64,
    /// The chance of a `t` this far from zero if the means are equal.
    pub p: f64,
    /// The 99% confidence interval of the difference.
    pub interval: [f64; 2],
}

impl Welch {
    /// The test, unless a sample has fewer than two values or neither has any spread.
    pub fn between(first: Summary, second: Summary) -> Option<Self> {
        let variances = [first, second].map(|sample| sample.std.powi(2) / sample.count as f64);
        let variance = variances[0] + variances[1];
        let share = |part: f64, sample: Summary| (part / variance).powi(2) / (sample.count as f64 - 1.0);
        let df = (share(variances[0], first) + share(variances[1], second)).recip();
        let student = StudentsT::new(0.0, 1.0, df).ok()?;
        let (difference, error) = (first.mean - second.mean, variance.sqrt());
        let (t, reach) = (difference / error, student.inverse_cdf(0.5 + CONFIDENCE / 2.0) * error);
        let interval = [difference - reach, difference + reach];
        Some(Self { difference, t, df, p: 2.0 * student.sf(t.abs()), interval })
    }
}

/// The exponent `k` of the power law `y = c x^k` that fits the points best on logarithmic axes.
pub fn exponent(points: &[(f64, f64)]) -> f64 {
    let (x, y): (Vec<f64>, Vec<f64>) = points.iter().map(|(x, y)| (x.ln(), y.ln())).unzip();
    x.as_slice().covariance(y.as_slice()) / x.variance()
}
