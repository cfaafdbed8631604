//! The choices that do not depend on the method.

use super::Shape;
use crate::Result;
use crate::admm::Loss;
use crate::error::ensure;
use crate::network::{Activation, Network};

/// The most rows in a tile.
pub const MAX_TILE: usize = 1 << 16;

/// The network to train and the loss to lower.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Each hidden layer's neurons. None gives a linear model.
    pub hidden: Vec<usize>,
    /// The hidden layers' activation.
    pub activation: Activation,
    /// By default, cross-entropy for classes and squared error for numbers.
    pub loss: Option<Loss>,
    /// How much a row of each class counts. Only the ratios matter.
    pub class_weights: Option<Vec<f64>>,
    /// A network to go on from, in place of `hidden`, `activation` and random weights.
    pub start: Option<Network>,
    /// The most rows in a step.
    pub tile: usize,
    /// Decides the first weights, the order of rows and the validation split.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            hidden: vec![32, 32],
            activation: Activation::relu(),
            loss: None,
            class_weights: None,
            start: None,
            tile: 256,
            seed: 0,
        }
    }
}

impl Settings {
    /// The loss for rows of this shape.
    pub fn loss_for(&self, shape: Shape) -> Result<Loss> {
        let loss =
            self.loss.unwrap_or(if shape.classes.is_some() { Loss::CrossEntropy } else { Loss::Squared });
        ensure!(shape.classes.is_some() || loss == Loss::Squared, "regression takes only the squared loss");
        Ok(loss)
    }

    /// Checks the settings against the rows, and gives the network that training starts from.
    pub fn first_network(&self, shape: Shape) -> Result<Network> {
        self.check(shape)?;
        let Some(start) = &self.start else {
            let widths = [&[shape.inputs], &self.hidden[..], &[shape.outputs]].concat();
            return Network::random(&widths, self.activation.clone(), self.seed);
        };
        start.check()?;
        let widths = start.widths();
        let (inputs, outputs) = (widths[0], widths[widths.len() - 1]);
        ensure!(
            (inputs, outputs) == (shape.inputs, shape.outputs),
            "the starting network has {inputs} inputs and {outputs} outputs; the rows need {} and {}",
            shape.inputs,
            shape.outputs
        );
        Ok(start.clone())
    }

    pub(super) fn check(&self, shape: Shape) -> Result<()> {
        let most = u32::MAX as usize;
        ensure!((2..=most).contains(&shape.rows), "{} training rows; training takes 2 to {most}", shape.rows);
        ensure!(
            (2..=MAX_TILE).contains(&self.tile),
            "a tile of {} rows; a tile has 2 to {MAX_TILE}",
            self.tile
        );
        if let Some(weights) = &self.class_weights {
            let (given, classes) = (weights.len(), shape.classes.unwrap_or(0));
            ensure!(given == classes && classes > 0, "{given} class weights for {classes} classes");
            ensure!(
                weights.iter().all(|weight| weight.is_finite() && *weight >= 0.0)
                    && weights.iter().any(|&w| w > 0.0),
                "class weights are finite, not negative and not all 0, unlike {weights:?}"
            );
        }
        Ok(())
    }
}
