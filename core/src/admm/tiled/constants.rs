//! The constants of the tiled schedule.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;

/// Every constant of the tiled schedule. The defaults are the same for all data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Constants {
    /// LSMR iterations of a weight update.
    pub iterations: usize,
    /// `damp^2` of a weight update, over the mean squared singular value of the layer's input.
    pub weight_damping: f64,
    /// LSMR iterations that find a layer's pseudo-inverse.
    pub activation_iterations: usize,
    /// `damp^2` of an activation update, over the mean squared singular value of the weights.
    pub activation_damping: f64,
    /// The norm of every hidden residual, over the norm of the output residual.
    pub hidden_gain: f64,
    /// The largest norm of a layer's change, over the norm of its weights.
    pub trust: f64,
    /// The share of the last change that the next one keeps.
    pub momentum: f64,
    /// The share of every weight that each tile takes off.
    pub shrink: f64,
    /// The share of each class target that is spread over all classes.
    pub smoothing: f64,
}

impl Default for Constants {
    fn default() -> Self {
        Self {
            iterations: 6,
            weight_damping: 0.075,
            activation_iterations: 1,
            activation_damping: 64.0,
            hidden_gain: 8.0,
            trust: 0.031,
            // Not 3/4, whose products would often round up from a half.
            momentum: 0.749,
            shrink: 0.0005,
            smoothing: 0.03,
        }
    }
}

impl Constants {
    /// Refuses a constant outside its range.
    pub fn check(&self) -> Result<()> {
        let ranges = [
            ("iterations", self.iterations as f64, 1.0, 256.0),
            ("weight-damping", self.weight_damping, 0.0, 1e6),
            ("activation-iterations", self.activation_iterations as f64, 1.0, 256.0),
            ("activation-damping", self.activation_damping, 0.0, 1e6),
            ("hidden-gain", self.hidden_gain, 0.0, 1e6),
            ("trust", self.trust, 1e-6, 1e6),
            ("momentum", self.momentum, 0.0, 0.9999),
            ("shrink", self.shrink, 0.0, 0.5),
            ("smoothing", self.smoothing, 0.0, 0.5),
        ];
        for (name, value, least, most) in ranges {
            ensure!((least..=most).contains(&value), "{name} is {value}; it must be from {least} to {most}");
        }
        Ok(())
    }
}
