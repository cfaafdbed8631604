//! A trained network with all that it takes to use it.

mod file;
mod predict;
mod probabilities;

use std::fmt;

use anyhow::{Result, ensure};
use gradless_core::admm::Loss;
use gradless_core::network::Network;
use gradless_data::{Preprocessing, Target};
pub use predict::Predictions;
pub(crate) use predict::best_class;
pub(crate) use probabilities::Link;
use serde::{Deserialize, Serialize};

/// A network, its preprocessing, and how it was trained.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    network: Network,
    preprocessing: Preprocessing,
    recipe: Recipe,
}

/// How a model was trained. It names no back end, since all fixed-point ones give the same model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The method's name.
    pub method: String,
    /// Every constant of the method, by option name.
    pub constants: serde_json::Value,
    /// What training lowered.
    pub loss: Loss,
    /// How much a row of each class counted.
    pub class_weights: Option<Vec<f64>>,
    /// Passes over the rows.
    pub epochs: usize,
    /// The most rows in a step.
    pub tile: usize,
    /// The seed of the first weights and of the order of rows.
    pub seed: u64,
    /// Training rows.
    pub rows: usize,
    /// The `weights_sha256` of the model that training went on from.
    pub init: Option<String>,
}

impl Model {
    /// Checks that the parts fit, and rounds the weights to the `f32` that a file holds. That leaves
    /// fixed-point weights as they are.
    pub fn new(mut network: Network, preprocessing: Preprocessing, recipe: Recipe) -> Result<Self> {
        for layer in &mut network.layers {
            // Adding zero turns -0 into 0, so that equal weights have equal bytes.
            layer.weights.iter_mut().chain(&mut layer.bias).for_each(|x| *x = f64::from(*x as f32) + 0.0);
        }
        network.check()?;
        preprocessing.validate()?;
        let widths = network.widths();
        ensure!(
            [widths[0], widths[widths.len() - 1]] == [preprocessing.width(), preprocessing.outputs()],
            "the network does not fit its columns"
        );
        Ok(Self { network, preprocessing, recipe })
    }

    /// The layers and their activation.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// How cells become inputs, and what the outputs mean.
    pub fn preprocessing(&self) -> &Preprocessing {
        &self.preprocessing
    }

    /// How it was trained.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The labels, in the order of the outputs, unless the model predicts numbers.
    pub fn classes(&self) -> Option<&[String]> {
        match &self.preprocessing.target {
            Target::Classes { classes, .. } => Some(classes),
            Target::Values(_) => None,
        }
    }
}

impl fmt::Display for Model {
    /// Its shape and its training, in a line.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (Network { layers, activation }, Recipe { method, epochs, rows, .. }) =
            (&self.network, &self.recipe);
        let widths: Vec<_> = self.network.widths().iter().map(usize::to_string).collect();
        let kind = if layers.len() > 1 { activation.name() } else { "linear" };
        let plural = if *epochs == 1 { "" } else { "s" };
        write!(
            formatter,
            "{} {kind} network, {epochs} epoch{plural} of {method} on {rows} rows",
            widths.join("-")
        )
    }
}
