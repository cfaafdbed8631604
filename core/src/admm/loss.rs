//! Losses, and the proximal step that each takes from the network's outputs.

use serde::{Deserialize, Serialize};

use crate::arith::word::quantise;
use crate::dataset::ONE;
use crate::program::{Matrix, Merge, Scaled};

/// The word that stands for a probability of 1.
const CERTAIN: f64 = 16384.0;

/// What training minimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    /// Cross-entropy of the softmax. For classes.
    CrossEntropy,
    /// `max(0, 1 - y z)` for each class against the rest, with `y = ±1`. For classes.
    Hinge,
    /// `(z - y)^2`, for numbers or for one-hot classes.
    Squared,
}

impl Loss {
    /// Each class's row of target words. Only cross-entropy is smoothed.
    pub fn class_targets(self, classes: usize, smoothing: f64) -> Vec<i16> {
        let spread = smoothing / classes as f64;
        let (own, other) = match self {
            Self::CrossEntropy => ((1.0 - smoothing + spread) * CERTAIN, spread * CERTAIN),
            Self::Hinge => (ONE, -ONE),
            Self::Squared => (ONE, 0.0),
        };
        (0..classes * classes)
            .map(|at| quantise(if at / classes == at % classes { own } else { other }))
            .collect()
    }

    /// Records the step from the outputs `z` to `argmin over s of loss(s) + |s - z|^2`. It is exact
    /// for hinge and squared error. Cross-entropy is linearised, and its step doubled.
    pub fn proximal_step<'b>(self, z: Matrix<'b>, targets: Matrix<'b>) -> Scaled<'b> {
        self.proximal_step_under(1.0, z, targets)
    }

    /// The same under the penalty `beta |s - z|^2`. Cross-entropy ignores `beta`.
    pub fn proximal_step_under<'b>(self, beta: f64, z: Matrix<'b>, targets: Matrix<'b>) -> Scaled<'b> {
        match self {
            Self::CrossEntropy => {
                // With a column for each row, maxima and sums are the kernels' own.
                let logits = z.transpose();
                let exponentials = exp(logits.plus(-logits.maxima()).clamping());
                let minus_softmax = exponentials.scale(exponentials.sums().recip() * -CERTAIN);
                Scaled::new(minus_softmax.transpose().plus(targets), CERTAIN.recip())
            }
            Self::Hinge => {
                let sign_shift = ONE.log2() as u32;
                let margin = z.multiply(targets, sign_shift, -ONE).clamping();
                let shortfall = margin.map(-1.0, Merge::Max, 0.0).clamping().at_most(ONE / 2.0 / beta);
                Scaled::new(shortfall.multiply(targets, sign_shift, 0.0), ONE.recip())
            }
            Self::Squared => Scaled::new(z.scale_add(-1.0, targets), (1.0 + beta).recip() / ONE),
        }
    }
}

/// `e^x` for `Value` words `x <= 0`, where 1 is [`CERTAIN`]; within 0.002 of the true value.
///
/// It is `(1 + u + u^2 / 2)^16` with `u = max(x / 16, -1)`, which needs multipliers alone.
fn exp(x: Matrix<'_>) -> Matrix<'_> {
    let shift = CERTAIN.log2() as u32;
    let one_plus_u = x.scale_add(CERTAIN / ONE / 16.0, CERTAIN).clamping().at_least(0.0);
    let root = one_plus_u.multiply(one_plus_u, shift + 1, CERTAIN / 2.0);
    (0..4).fold(root, |power, _| power.multiply(power, shift, 0.0))
}
