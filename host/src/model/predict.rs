//! A model's answers for the rows of a table.

use anyhow::Result;
use gradless_core::backend::Backend;
use gradless_core::network::Predictor;
use gradless_data::{Table, Target};

use super::Model;

/// A model's answers for some rows, in their order.
#[derive(Clone, Debug)]
pub struct Predictions<'a> {
    model: &'a Model,
    outputs: Vec<f64>,
    /// Notes on the categories that the model does not know.
    pub notes: Vec<String>,
}

impl Model {
    /// Predicts every row of `table`, whose columns are matched by name.
    pub fn predict(&self, table: &Table, backend: &dyn Backend) -> Result<Predictions<'_>> {
        let (mut predictor, mut outputs) =
            (Predictor::new(backend, &self.network, table.rows())?, Vec::new());
        let notes = self.preprocessing.for_each_batch(table, |inputs| {
            outputs.extend(predictor.outputs(inputs)?);
            anyhow::Ok(())
        })?;
        Ok(Predictions { model: self, outputs, notes })
    }
}

impl<'a> Predictions<'a> {
    /// How many rows there are.
    pub fn rows(&self) -> usize {
        self.outputs.len() / self.model.preprocessing.outputs()
    }

    /// The last layer's values for a row.
    pub fn outputs(&self, row: usize) -> &[f64] {
        let width = self.model.preprocessing.outputs();
        &self.outputs[row * width..][..width]
    }

    /// A row's class, unless the model predicts numbers.
    pub fn label(&self, row: usize) -> Option<&'a str> {
        Some(&self.model.classes()?[best_class(self.outputs(row))])
    }

    /// A row's targets in their own units, unless the model predicts classes.
    pub fn values(&self, row: usize) -> Option<Vec<f64>> {
        let Target::Values(targets) = &self.model.preprocessing.target else { return None };
        Some(
            targets
                .iter()
                .zip(self.outputs(row))
                .map(|(target, z)| target.centre + target.scale * z)
                .collect(),
        )
    }

    /// A row's probability of each of [`Model::classes`]. The hinge loss gives none.
    pub fn probabilities(&self, row: usize) -> Result<Vec<f64>> {
        let mut values = self.outputs(row).to_vec();
        self.model.link()?.apply(&mut values);
        Ok(values)
    }
}

/// The class that a row's outputs predict: the first of the largest.
pub fn best_class<T: PartialOrd + Copy>(outputs: &[T]) -> usize {
    let better = |best: (usize, T), (class, &output): (usize, &T)| {
        if output > best.1 { (class, output) } else { best }
    };
    outputs.iter().enumerate().fold((0, outputs[0]), better).0
}
