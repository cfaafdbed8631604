//! The constants of the full schedule.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::check_ranges;

/// What solves the least-squares problems of the weight and activation updates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    /// LSMR, on the back end.
    Lsmr,
    /// A [`super::Factorisation`] in `f64`, on the host.
    Direct,
}

/// Every constant of the full schedule. The penalties default to the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Constants {
    /// The penalty on `x - h(z)`.
    pub gamma: f64,
    /// The penalty on `z - x W`, and the multiplier's step.
    pub beta: f64,
    /// Sweeps before the multiplier starts to move.
    pub warm_up: usize,
    /// What solves the least-squares problems: lsmr, or direct for a factorisation in floating point.
    pub solver: Solver,
    /// A cap on LSMR's iterations. Under it, a weight update makes two for each unknown.
    pub iterations: usize,
    /// `damp^2` of a weight update, over the mean squared singular value of the layer's input.
    pub weight_damping: f64,
    /// The standard deviation of the Gaussian start.
    pub deviation: f64,
    /// Sweeps between two reports of the Lagrangian.
    pub measure_every: usize,
}

impl Default for Constants {
    fn default() -> Self {
        Self {
            gamma: 10.0,
            beta: 1.0,
            warm_up: 10,
            solver: Solver::Lsmr,
            iterations: 32,
            weight_damping: 0.0,
            deviation: 1.0,
            measure_every: 10,
        }
    }
}

impl Constants {
    /// Refuses a constant outside its range.
    pub fn check(&self) -> Result<()> {
        check_ranges(&[
            ("gamma", self.gamma, 0.01, 1000.0),
            ("beta", self.beta, 0.01, 16.0),
            ("iterations", self.iterations as f64, 1.0, 256.0),
            ("weight-damping", self.weight_damping, 0.0, 1e6),
            ("deviation", self.deviation, 0.001, 4.0),
            ("measure-every", self.measure_every as f64, 1.0, 1e6),
        ])
    }
}
