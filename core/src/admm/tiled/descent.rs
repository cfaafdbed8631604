//! From a layer's least-squares change to its new weights.

use super::Constants;
use super::weights::Fit;
use crate::dataset::ONE;
use crate::network::{LayerWords, WEIGHT_ONE};
use crate::program::{Matrix, Scalars};

/// How many times finer than a weight or a bias its change is.
const FINE: f64 = 16.0;
/// Typical steps of fewer words than this would be lost to rounding as the rate falls.
const COARSE_STEP: f64 = 4.0;

/// How a layer moves in one sweep.
pub struct Descent<'b> {
    pub constants: Constants,
    /// The length of a neuron's step.
    pub trust: f64,
    /// The share of each weight and hidden bias that a step takes off.
    pub shrink: f64,
    /// The share of a step that is taken.
    pub rate: Scalars<'b>,
}

impl<'b> Descent<'b> {
    /// Gives each neuron a step of about the length `trust`, in the direction of its fit.
    pub fn move_hidden(&self, layer: &LayerWords<'b>, fit: Fit<'b>) {
        let offset = fit.mean_residual * self.constants.bias_share;
        let gain = self.gain(squares(&fit) + offset * offset);
        let change = change(&fit, gain);
        let bias_step = recentring(&fit, change).plus(offset * (gain * (ONE * FINE)));
        self.advance_weights(layer.weights, self.shrunk(layer.weights, change));
        // Shrinking the weights alone would let the biases grow without bound.
        self.advance_finely(layer.bias, self.shrunk(layer.bias, bias_step));
    }

    /// The outputs share one gain, so that a rare class moves no further than its rows ask. Their
    /// bias takes its whole step: a limit would slight tiles with a skewed target's large values.
    pub fn move_output(&self, layer: &LayerWords<'b>, fit: Fit<'b>) {
        let mean_square = squares(&fit).total() * (layer.weights.cols() as f64).recip();
        let gain = self.gain(mean_square).at_most(self.constants.output_gain);
        let step = self.shrunk(layer.weights, change(&fit, gain));
        // This bias does not shrink, so it makes up for the weights' shrinking too. Left in the residual,
        // that shift would push the hidden biases further out with every tile.
        let bias_step = recentring(&fit, step).plus(fit.mean_residual * (ONE * FINE));
        self.advance_weights(layer.weights, step);
        self.advance_finely(layer.bias, bias_step);
    }

    /// What brings the longest of the recent changes to the length `trust`.
    fn gain(&self, squares: Scalars<'b>) -> Scalars<'b> {
        let longest = self.rate.builder().scalar_variable(squares.width());
        longest.assign((longest * self.constants.retention).max(squares));
        longest.rsqrt() * self.trust
    }

    fn advance_weights(&self, weights: Matrix<'b>, step: Matrix<'b>) {
        if self.trust * WEIGHT_ONE / (weights.rows() as f64).sqrt() >= COARSE_STEP {
            weights.assign(step.scale_add(self.rate * FINE.recip(), weights));
        } else {
            self.advance_finely(weights, step);
        }
    }

    fn shrunk(&self, value: Matrix<'b>, step: Matrix<'b>) -> Matrix<'b> {
        value.scale_add(-self.shrink * FINE, step)
    }

    /// `value += rate step / FINE`. What is too small to move a word is kept for the next tile.
    fn advance_finely(&self, value: Matrix<'b>, step: Matrix<'b>) {
        let kept = value.builder().variable(value.rows(), value.cols());
        let owed = step.scale_add(self.rate, kept);
        let whole = owed.scale(FINE.recip());
        kept.assign(whole.scale_add(-FINE, owed));
        value.assign(whole.plus(value));
    }
}

/// The fit's change of weights times `gain`, in fine words.
fn change<'b>(fit: &Fit<'b>, gain: Scalars<'b>) -> Matrix<'b> {
    fit.weights.words.scale(fit.weights.unit * (gain * (WEIGHT_ONE * FINE)))
}

/// The step of the bias that makes up for a `step` of the weights at the mean input.
fn recentring<'b>(fit: &Fit<'b>, step: Matrix<'b>) -> Matrix<'b> {
    let minus_mean_input = step.builder().variable(1, step.rows()).scale_add(0.0, -fit.mean_input);
    minus_mean_input.times(step, WEIGHT_ONE.recip())
}

/// The squared length of each neuron's change of weights.
fn squares<'b>(fit: &Fit<'b>) -> Scalars<'b> {
    fit.weights.words.squares() * (fit.weights.unit * fit.weights.unit)
}
