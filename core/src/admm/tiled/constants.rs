//! The constants of the tiled schedule.

use ndarray::Axis;
use serde::{Deserialize, Serialize};

use super::WeightSolver;
use crate::network::Network;
use crate::{Result, check_ranges};

/// Narrowness lengthens no step beyond this, which is nearly the most that a weight's change can hold.
const LONGEST_STEP: f64 = 0.45;

/// Every constant of the tiled schedule. The defaults are the same for all data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Constants {
    /// LSMR iterations of a hidden layer's weight update.
    pub iterations: usize,
    /// The same for the output layer.
    pub output_iterations: usize,
    /// The share of what those iterations leave unsolved that the next tile takes up.
    pub carry: f64,
    /// The same for a layer that is solved on a sketch, where more would amplify what the sketch misses.
    pub sketch_carry: f64,
    /// Tiles from one survey of the layers' Gram matrices and pseudo-inverses to the next.
    pub survey_period: usize,
    /// The weight of each survey in a Gram matrix, over that of the next.
    pub survey_memory: f64,
    /// LSMR iterations for a layer of many neurons and far more inputs than a tile has rows, where nothing is carried.
    pub dual_iterations: usize,
    /// `damp^2` of a weight update, over the mean squared singular value of the layer's input.
    pub weight_damping: f64,
    /// LSMR iterations that find a layer's pseudo-inverse.
    pub activation_iterations: usize,
    /// `damp^2` of an activation update, over the mean squared singular value of the weights.
    pub activation_damping: f64,
    /// The norm of every hidden residual, over the norm of the output residual.
    pub hidden_gain: f64,
    /// The penalty on `x - h(z)` over that on `z - x W`, in the update of `z`.
    pub penalty_ratio: f64,
    /// The length of the first step of a hidden neuron among layers of 32, in a run of 256 tiles.
    pub trust: f64,
    /// The same in the first layer, for any number of inputs.
    pub input_trust: f64,
    /// The same for an output with 32 inputs.
    pub output_trust: f64,
    /// The share of a neuron's longest squared change that still limits its next step.
    pub retention: f64,
    /// The share of its least-squares change that a hidden bias takes, beside the weights.
    pub bias_share: f64,
    /// The most that the output layer's least-squares change is multiplied by.
    pub output_gain: f64,
    /// The share of every weight and hidden bias that the first of 256 tiles takes off.
    pub shrink: f64,
    /// The share of each class target that is spread over all classes.
    pub smoothing: f64,
    /// What a hidden layer's random weights, of variance 1 over its inputs, are multiplied by.
    pub start_scale: f64,
    /// The bias that the first hidden layer starts with.
    pub start_bias: f64,
    /// The share of a step that pulls every weight towards zero, such as 0.07. It leaves some exactly there.
    pub l1: f64,
    /// The share that pulls on weak neurons and inputs as wholes, such as 0.1. Those left at zero are dropped.
    pub group: f64,
    /// Whether backpropagation stands in for the updates of `x` and `z`, as in `backprop-lsmr`.
    #[serde(skip)]
    #[arg(skip)]
    pub backpropagates: bool,
}

impl Default for Constants {
    fn default() -> Self {
        Self {
            iterations: 1,
            output_iterations: 2,
            carry: 0.96,
            sketch_carry: 0.75,
            survey_period: 16,
            survey_memory: 0.6,
            dual_iterations: 3,
            weight_damping: 0.06,
            activation_iterations: 1,
            activation_damping: 16.0,
            hidden_gain: 20.0,
            penalty_ratio: 0.2,
            trust: 0.068,
            input_trust: 0.145,
            output_trust: 0.05,
            retention: 0.5,
            bias_share: 0.3,
            output_gain: 8.0,
            shrink: 0.002,
            smoothing: 0.1,
            start_scale: 0.9,
            start_bias: 0.15,
            l1: 0.0,
            group: 0.0,
            backpropagates: false,
        }
    }
}

impl Constants {
    /// Refuses a constant outside its range.
    pub fn check(&self) -> Result<()> {
        check_ranges(&[
            ("iterations", self.iterations as f64, 1.0, 256.0),
            ("output-iterations", self.output_iterations as f64, 1.0, 256.0),
            ("carry", self.carry, 0.0, 0.999),
            ("sketch-carry", self.sketch_carry, 0.0, 0.999),
            ("survey-period", self.survey_period as f64, 1.0, 1e6),
            ("survey-memory", self.survey_memory, 0.0, 0.999),
            ("dual-iterations", self.dual_iterations as f64, 1.0, 256.0),
            ("weight-damping", self.weight_damping, 0.0, 1e6),
            ("activation-iterations", self.activation_iterations as f64, 1.0, 256.0),
            ("activation-damping", self.activation_damping, 0.0, 1e6),
            ("hidden-gain", self.hidden_gain, 0.0, 1e6),
            ("penalty-ratio", self.penalty_ratio, 1e-3, 1e3),
            ("trust", self.trust, 1e-6, 1e6),
            ("input-trust", self.input_trust, 1e-6, 1e6),
            ("output-trust", self.output_trust, 1e-6, 1e6),
            ("retention", self.retention, 0.0, 1.0),
            ("bias-share", self.bias_share, 0.0, 1e3),
            ("output-gain", self.output_gain, 1e-3, 1e3),
            ("shrink", self.shrink, 0.0, 0.5),
            ("smoothing", self.smoothing, 0.0, 0.5),
            ("start-scale", self.start_scale, 0.01, 2.0),
            ("start-bias", self.start_bias, -8.0, 8.0),
            ("l1", self.l1, 0.0, 1.0),
            ("group", self.group, 0.0, 1.0),
        ])
    }

    /// The constants of a run of `tiles`. A longer run takes shorter steps.
    pub fn for_run(self, tiles: usize) -> Self {
        let share = (tiles.max(32) as f64 / 256.0).powf(-0.3);
        Self {
            trust: self.trust * share,
            shrink: self.shrink * share,
            input_trust: self.input_trust * share,
            output_trust: self.output_trust * share,
            ..self
        }
    }

    /// Whether tile `index` is surveyed. Early ones are more often, since the layers change fastest then.
    pub(super) fn surveys_at(&self, index: usize) -> bool {
        index.is_multiple_of(self.survey_period) || index < self.survey_period && index.is_power_of_two()
    }

    /// The length of a neuron's step in `layer` of a network with these `widths`, and the layer's `shrink`.
    ///
    /// The steps of a layer's neurons add up in the next, and those of all layers in the output, so a
    /// narrow layer takes longer ones, and a deep network shorter ones.
    pub(super) fn steps_in(&self, widths: &[usize], layer: usize) -> (f64, f64) {
        let (inputs, hidden) = (widths[layer] as f64, widths.len() - 2);
        let for_inputs = (inputs / 32.0).powf(0.25);
        let for_width = |neurons: f64| (32.0 / neurons).max(1.0).sqrt();
        let (trust, share) = match layer {
            0 if hidden == 0 => (self.input_trust, 1.0),
            0 => (self.input_trust, for_width(widths[1] as f64)),
            _ if layer == hidden => (self.output_trust * for_inputs, for_width(inputs)),
            _ => (self.trust * for_inputs, for_width(widths[layer + 1] as f64) * for_depth(widths)),
        };
        let share = share.min((LONGEST_STEP / trust).max(1.0));
        (trust * share, self.shrink * share)
    }

    /// A hidden residual's norm over the output's. What a large one distorts adds up over the layers.
    pub(super) fn hidden_gain_in(&self, widths: &[usize]) -> f64 {
        self.hidden_gain * for_depth(widths)
    }

    pub(super) fn weight_solver(&self, is_output: bool) -> WeightSolver {
        let Self {
            carry, sketch_carry, dual_iterations, weight_damping: damping, survey_memory: memory, ..
        } = *self;
        let iterations = if is_output { self.output_iterations } else { self.iterations };
        WeightSolver { damping, iterations, carry, sketch_carry, memory, dual_iterations }
    }

    /// Readies a random network.
    ///
    /// Small weights are soon outweighed by what is learnt, but a deep network starts nearer He's scale,
    /// so that its signal outlasts rounding. Weights that sum to 0 ignore the mean of rectified inputs.
    pub(super) fn shape_start(&self, network: &mut Network) {
        let (hidden, he) = (network.layers.len() - 1, std::f64::consts::SQRT_2);
        let scale = he * (self.start_scale / he).powf((3.0 / hidden as f64).min(1.0));
        let scale = scale / network.activation.steepest().clamp(0.25, 1.0);
        network.layers[..hidden].iter_mut().for_each(|layer| layer.weights *= scale);
        if hidden > 0 {
            network.layers[0].bias.fill(self.start_bias);
        }
        for layer in network.layers[1..].iter_mut().filter(|layer| layer.weights.nrows() > 2) {
            layer.weights -= &layer.weights.mean_axis(Axis(0)).expect("a layer has inputs");
        }
    }
}

/// What is left of a hidden layer's constant in a network of more than three of them.
fn for_depth(widths: &[usize]) -> f64 {
    (3.0 / (widths.len() - 2) as f64).min(1.0).powf(0.4)
}
