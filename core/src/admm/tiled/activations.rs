//! A layer's activation update, for one tile after another.

use crate::admm::updates::{Residual, activation_step, pseudo_inverse, step_along, wide};
use crate::lsmr::Damping;
use crate::network::LayerWords;
use crate::program::{Scalars, Scaled};

/// One layer's [`activation_step`], and what it keeps from surveys.
///
/// LSMR's first iterate for `P` is `W'` with a factor for each right-hand side. The factors change
/// slowly and cost more than the rest of the update, so a survey solves for them and sweeps reuse them.
#[derive(Clone, Copy, Debug)]
pub struct ActivationUpdate<'b> {
    layer: LayerWords<'b>,
    damping: Damping,
    iterations: usize,
    /// The factors over the largest, and the largest.
    factors: Option<(Scalars<'b>, Scalars<'b>)>,
}

impl<'b> ActivationUpdate<'b> {
    /// Declares it. `damping` is `damp^2` over the mean squared singular value of the weights.
    pub fn new(layer: LayerWords<'b>, damping: f64, iterations: usize) -> Self {
        let (builder, rows, cols) = (layer.weights.builder(), layer.weights.rows(), layer.weights.cols());
        let declare = || (builder.scalar_variable(rows.max(cols)), builder.scalar_variable(1));
        let damping = Damping::Relative(damping / rows.min(cols) as f64);
        Self { layer, damping, iterations, factors: (iterations == 1).then(declare) }
    }

    /// Records the solve for the factors.
    pub fn survey(&self) {
        if let Some((shares, largest)) = self.factors {
            let (p, w) = (pseudo_inverse(self.layer.weights, self.damping, 1), wide(self.layer.weights));
            let factors = p.words.dots(w) * p.unit * w.squares().recip();
            largest.assign(factors.largest());
            shares.assign(factors * largest.recip());
        }
    }

    /// Records the step from `h(z)`. A survey must have run before it does.
    pub fn step(&self, residual: &Residual<'b>) -> Scaled<'b> {
        let Some((shares, unit)) = self.factors else {
            return activation_step(&self.layer, residual, self.damping, self.iterations);
        };
        step_along(
            &self.layer,
            residual,
            Scaled { words: wide(self.layer.weights).scale(shares), unit },
            None,
        )
    }
}
