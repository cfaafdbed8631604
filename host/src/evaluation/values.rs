//! The measures of a regression.

use serde::Serialize;

use super::Evaluation;

/// How well a regression did: means over its targets, and each target's own figures.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ValueScores {
    /// The mean R2.
    pub r2: f64,
    /// The mean of the root mean squared errors.
    pub rmse: f64,
    /// The mean of the mean absolute errors.
    pub mae: f64,
    /// In the order of the outputs.
    pub targets: Vec<TargetScores>,
}

/// How well one target was predicted.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TargetScores {
    /// The column's name.
    pub name: String,
    /// The share of its variance that was explained; 0 if the rows all have one value.
    pub r2: f64,
    /// The root mean squared error, in the column's units.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The mean of the prediction less the right answer.
    pub bias: f64,
}

impl ValueScores {
    pub(super) fn of(evaluation: &Evaluation) -> Self {
        let names = evaluation.target.names().into_iter().enumerate();
        let targets: Vec<_> =
            names.map(|(index, name)| TargetScores::of(name, evaluation.pairs(index))).collect();
        let mean = |get: fn(&TargetScores) -> f64| mean(targets.iter().map(get));
        Self { r2: mean(|t| t.r2), rmse: mean(|t| t.rmse), mae: mean(|t| t.mae), targets }
    }
}

impl TargetScores {
    fn of(name: &str, pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let errors = pairs.clone().map(|(prediction, truth)| prediction - truth);
        // Measured from the first row, so that equal values have no spread at all.
        let first = pairs.clone().next().map_or(0.0, |(_, truth)| truth);
        let truth = pairs.map(|(_, truth)| truth - first);
        let centre = mean(truth.clone());
        let (rmse, spread) = (root_mean_square(errors.clone()), root_mean_square(truth.map(|y| y - centre)));
        Self {
            name: name.into(),
            r2: if spread > 0.0 { 1.0 - (rmse / spread).powi(2) } else { 0.0 },
            rmse,
            mae: mean(errors.clone().map(f64::abs)),
            bias: mean(errors),
        }
    }
}

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = values.clone().count() as f64;
    values.map(|value| value / count).sum()
}

/// Scaled first, since a column may hold numbers whose squares overflow.
fn root_mean_square(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = values.clone().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    largest * mean(values.map(|value| (value / largest).powi(2))).sqrt()
}
