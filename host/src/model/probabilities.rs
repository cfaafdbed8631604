//! From a classifier's outputs to probabilities.

use anyhow::{Result, bail, ensure};
use gradless_core::admm::Loss;

use super::{Model, best_class};

/// How the outputs of a loss become shares, which are then scaled to a sum of 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// The softmax, less the share that label smoothing gave every class.
    Softmax { smoothed: f64 },
    /// The outputs themselves, which estimate the probabilities, but no less than [`Link::LEAST`].
    Clipped,
}

impl Link {
    /// The part of its softmax that a class keeps at least, so that none is ruled out.
    pub const KEPT: f64 = 0.125;
    /// The smallest share of [`Link::Clipped`].
    pub const LEAST: f64 = 1.0 / 4096.0;

    /// Turns a row's outputs into probabilities.
    pub fn apply(self, values: &mut [f64]) {
        match self {
            Self::Softmax { smoothed } => {
                let most = values[best_class(values)];
                values.iter_mut().for_each(|z| *z = (*z - most).exp());
                let smoothed = smoothed * values.iter().sum::<f64>();
                values.iter_mut().for_each(|share| *share = (*share - smoothed).max(*share * Self::KEPT));
            }
            Self::Clipped => values.iter_mut().for_each(|z| *z = z.max(Self::LEAST)),
        }
        let scale = values.iter().sum::<f64>().recip();
        values.iter_mut().for_each(|share| *share *= scale);
    }
}

impl Model {
    pub(crate) fn link(&self) -> Result<Link> {
        ensure!(self.classes().is_some(), "the model predicts numbers, which have no probabilities");
        let smoothing = self.recipe.constants["smoothing"].as_f64().unwrap_or(0.0);
        Ok(match self.recipe.loss {
            Loss::CrossEntropy => Link::Softmax { smoothed: smoothing / self.preprocessing.outputs() as f64 },
            Loss::Squared => Link::Clipped,
            Loss::Hinge => bail!("the hinge loss gives no probabilities; train with --loss cross-entropy"),
        })
    }
}
