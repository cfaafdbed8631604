//! Scores a model on rows whose answers are known.

use anyhow::Result;
use gradless_core::backend::Backend;
use gradless_core::network::Predictor;
use gradless_data::{Table, Target, Truth};

use crate::Model;
use crate::model::best_class;

/// A model's outputs beside the right answers.
#[derive(Clone, Debug)]
pub struct Evaluation {
    target: Target,
    outputs: Vec<f32>,
    width: usize,
    truth: Truth,
    /// What was skipped or not recognised, a line each.
    pub notes: Vec<String>,
}

impl Model {
    /// Runs the model on the rows of `table` that have a target.
    pub fn evaluate(&self, table: &Table, backend: &dyn Backend) -> Result<Evaluation> {
        let (preprocessing, mut outputs) = (self.preprocessing(), Vec::new());
        let mut predictor = Predictor::new(backend, self.network(), table.rows())?;
        let (truth, notes) = preprocessing.for_each_example(table, |inputs| {
            outputs.extend(predictor.outputs(inputs)?.iter().map(|&output| output as f32));
            anyhow::Ok(())
        })?;
        Ok(Evaluation {
            target: preprocessing.target.clone(),
            outputs,
            width: preprocessing.outputs(),
            truth,
            notes,
        })
    }
}

impl Evaluation {
    /// How many rows were scored.
    pub fn rows(&self) -> usize {
        self.outputs.len() / self.width
    }

    /// Accuracy from 0 to 1, or R2 averaged over the targets.
    pub fn score(&self) -> f64 {
        match (&self.truth, &self.target) {
            (Truth::Classes(labels), _) => {
                let rows = self.outputs.chunks(self.width).zip(labels);
                rows.filter(|&(row, &label)| best_class(row) == usize::from(label)).count() as f64
                    / self.rows() as f64
            }
            (Truth::Values(truth), Target::Values(targets)) => {
                let r2 = |(index, target): (usize, &gradless_data::Scaled)| {
                    let truth = || truth.iter().skip(index).step_by(self.width);
                    let mean = truth().sum::<f64>() / self.rows() as f64;
                    let outputs = self.outputs.iter().skip(index).step_by(self.width);
                    let errors =
                        outputs.zip(truth()).map(|(&z, y)| target.centre + target.scale * f64::from(z) - y);
                    1.0 - errors.map(|e| e * e).sum::<f64>()
                        / truth().map(|y| (y - mean).powi(2)).sum::<f64>()
                };
                targets.iter().enumerate().map(r2).sum::<f64>() / self.width as f64
            }
            _ => unreachable!("the truth is of the target's kind"),
        }
    }
}
