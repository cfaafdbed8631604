//! The gradient methods' constants. Names and formulas are PyTorch's.

use clap::Args;
use gradless_core::{Result, check_ranges};
use serde::{Deserialize, Serialize};

/// A gradient method and its constants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// Gradient descent on all rows at once.
    Gd(Sgd),
    /// Stochastic gradient descent.
    Sgd(Sgd),
    /// Adam (Kingma and Ba, 2014).
    Adam(Adam),
    /// The stochastic variance-reduced gradient.
    Svrg(Svrg),
    /// SGD by threads that share the weights without locks (Recht et al., 2011).
    Hogwild(Descent),
}

/// The constants that every gradient method has.
#[derive(Args, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Descent {
    /// The first step's size.
    pub learning_rate: f64,
    /// The share of the learning rate that is gone by the end, in a straight line. 0 keeps it constant.
    pub anneal: f64,
    /// The multiple of each weight that is added to its gradient, or for adam to its step, as in AdamW.
    pub weight_decay: f64,
    /// The share of each class target that is spread over all classes.
    pub smoothing: f64,
    /// A factor on the first weights, which are uniform with a variance of 1 / inputs.
    pub start_scale: f64,
}

impl Descent {
    /// The defaults, with this learning rate.
    pub const fn at(learning_rate: f64) -> Self {
        Self { learning_rate, anneal: 1.0, weight_decay: 0.0, smoothing: 0.0, start_scale: 1.0 }
    }

    /// Hogwild's defaults.
    pub const HOGWILD: Self = Self::at(0.2);

    pub(super) fn rate_at(&self, step: usize, steps: usize) -> f32 {
        (self.learning_rate * (1.0 - self.anneal * step as f64 / steps as f64)) as f32
    }
}

/// The constants of `gd` and `sgd`.
#[derive(Args, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Sgd {
    /// Those of every gradient method.
    #[command(flatten)]
    #[serde(flatten)]
    pub descent: Descent,
    /// The share of the last change that the next one keeps.
    pub momentum: f64,
}

impl Sgd {
    /// The defaults of `gd`.
    pub const WHOLE: Self = Self { descent: Descent::at(0.1), momentum: 0.9 };
}

impl Default for Sgd {
    fn default() -> Self {
        Self { descent: Descent::at(0.05), momentum: 0.9 }
    }
}

/// The constants of `adam`.
#[derive(Args, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Adam {
    /// Those of every gradient method.
    #[command(flatten)]
    #[serde(flatten)]
    pub descent: Descent,
    /// The share of the mean gradient that a step keeps.
    pub beta1: f64,
    /// The share of the mean squared gradient that a step keeps.
    pub beta2: f64,
    /// What is added to the root of the mean squared gradient.
    pub epsilon: f64,
}

impl Default for Adam {
    fn default() -> Self {
        Self { descent: Descent::at(0.01), beta1: 0.9, beta2: 0.999, epsilon: 1e-8 }
    }
}

/// The constants of `svrg`.
#[derive(Args, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Svrg {
    /// Those of every gradient method.
    #[command(flatten)]
    #[serde(flatten)]
    pub descent: Descent,
    /// Epochs between two snapshots of the weights and their whole gradient.
    pub snapshot_every: usize,
}

impl Default for Svrg {
    fn default() -> Self {
        Self { descent: Descent { anneal: 0.0, ..Descent::at(0.1) }, snapshot_every: 1 }
    }
}

impl Rule {
    pub(super) fn descent(&self) -> Descent {
        match *self {
            Self::Gd(Sgd { descent, .. })
            | Self::Sgd(Sgd { descent, .. })
            | Self::Adam(Adam { descent, .. })
            | Self::Svrg(Svrg { descent, .. })
            | Self::Hogwild(descent) => descent,
        }
    }

    /// Refuses a constant outside its range.
    pub fn check(&self) -> Result<()> {
        let descent = self.descent();
        check_ranges(&[
            ("learning-rate", descent.learning_rate, 1e-9, 1000.0),
            ("anneal", descent.anneal, 0.0, 1.0),
            ("weight-decay", descent.weight_decay, 0.0, 1000.0),
            ("smoothing", descent.smoothing, 0.0, 0.5),
            ("start-scale", descent.start_scale, 0.0, 100.0),
        ])?;
        match *self {
            Self::Gd(sgd) | Self::Sgd(sgd) => check_ranges(&[("momentum", sgd.momentum, 0.0, 0.9999)]),
            Self::Adam(Adam { beta1, beta2, epsilon, .. }) => check_ranges(&[
                ("beta1", beta1, 0.0, 0.9999),
                ("beta2", beta2, 0.0, 0.999999),
                ("epsilon", epsilon, 1e-12, 1.0),
            ]),
            Self::Svrg(svrg) => check_ranges(&[("snapshot-every", svrg.snapshot_every as f64, 1.0, 1e6)]),
            Self::Hogwild(_) => Ok(()),
        }
    }
}
