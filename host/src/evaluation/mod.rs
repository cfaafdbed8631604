//! Scores a model on rows whose answers are known.

mod classes;
mod values;

use anyhow::{Result, ensure};
pub use classes::ClassScores;
use gradless_core::backend::Backend;
use gradless_core::network::{Network, Predictor};
use gradless_data::{Preprocessing, Table, Target, Truth};
use serde::Serialize;
pub use values::{TargetScores, ValueScores};

use crate::Model;

/// A network's outputs beside the right answers.
#[derive(Clone, Debug)]
pub struct Evaluation {
    target: Target,
    /// Row after row.
    outputs: Vec<f32>,
    truth: Truth,
    /// What was skipped or not recognised, a line each.
    pub notes: Vec<String>,
    /// The cycles that an accelerator's RTL counted, if the network ran on one.
    pub cycles: Option<u64>,
}

/// Every measure of an [`Evaluation`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Scores {
    /// Of a classifier.
    Classes(ClassScores),
    /// Of a regression.
    Values(ValueScores),
}

impl Model {
    /// Runs the model on the rows of `table` that have a target.
    pub fn evaluate(&self, table: &Table, backend: &dyn Backend) -> Result<Evaluation> {
        Evaluation::of(self.network(), self.preprocessing(), table, backend)
    }
}

impl Evaluation {
    /// Runs a network, perhaps one still in training, on the rows of `table` that have a target.
    pub fn of(
        network: &Network,
        preprocessing: &Preprocessing,
        table: &Table,
        backend: &dyn Backend,
    ) -> Result<Self> {
        let (mut predictor, mut outputs) = (Predictor::new(backend, network, table.rows())?, Vec::new());
        let (truth, notes) = preprocessing.for_each_example(table, |inputs| {
            outputs.extend(predictor.outputs(inputs)?.iter().map(|&output| output as f32));
            anyhow::Ok(())
        })?;
        ensure!(!outputs.is_empty(), "there are no rows to score");
        let cycles = predictor.counters()?.device.map(|device| device.cycles);
        Ok(Self { notes, cycles, ..Self::new(preprocessing.target.clone(), outputs, truth) })
    }

    pub(crate) fn new(target: Target, outputs: Vec<f32>, truth: Truth) -> Self {
        Self { target, outputs, truth, notes: Vec::new(), cycles: None }
    }

    /// How many rows were scored.
    pub fn rows(&self) -> usize {
        match &self.truth {
            Truth::Classes(labels) => labels.len(),
            Truth::Values(values) => values.len() / self.target.names().len(),
        }
    }

    /// Accuracy from 0 to 1, or R2 averaged over the targets.
    pub fn score(&self) -> f64 {
        match &self.truth {
            Truth::Classes(labels) => classes::accuracy(&self.outputs, labels),
            Truth::Values(_) => ValueScores::of(self).r2,
        }
    }

    /// Every measure.
    pub fn scores(&self) -> Scores {
        match (&self.target, &self.truth) {
            (Target::Classes { classes, .. }, Truth::Classes(labels)) => {
                Scores::Classes(ClassScores::of(classes, &self.outputs, labels))
            }
            _ => Scores::Values(ValueScores::of(self)),
        }
    }

    /// Each row's prediction and right answer for one target of a regression.
    pub(crate) fn pairs(&self, index: usize) -> impl Iterator<Item = (f64, f64)> + Clone {
        let (Target::Values(targets), Truth::Values(truth)) = (&self.target, &self.truth) else {
            unreachable!("only a regression has values")
        };
        let (target, all) = (&targets[index], self.outputs.iter().zip(truth));
        all.skip(index)
            .step_by(targets.len())
            .map(|(&z, &y)| (target.centre + target.scale * f64::from(z), y))
    }
}
