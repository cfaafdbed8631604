//! Feed-forward networks, and inference on any back end.

mod activation;
mod layer;
mod predictor;

pub use activation::{Activation, Piece};
pub use layer::{Layer, LayerIds, LayerWords, WEIGHT_ONE, Weight};
use ndarray::{Array1, Array2};
pub use predictor::{Inference, Predictor};
use rand::{Rng, SeedableRng};

use crate::Result;
use crate::error::ensure;

/// The most inputs of a network.
pub const MAX_INPUTS: usize = 1 << 17;
/// The most neurons in a hidden or output layer.
pub const MAX_WIDTH: usize = 4096;
/// The most hidden layers.
pub const MAX_HIDDEN_LAYERS: usize = 64;
/// The most weights in all.
pub const MAX_WEIGHTS: usize = 1 << 26;

/// Dense layers, with the activation after each but the last.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// From the input to the output.
    pub layers: Vec<Layer>,
    /// The hidden layers' activation.
    pub activation: Activation,
}

/// Refuses layer widths, from the inputs to the outputs, that pass a limit.
pub fn check_widths(widths: &[usize]) -> Result<()> {
    let [inputs, ref rest @ ..] = *widths else { unreachable!("a network has inputs") };
    ensure!((1..=MAX_INPUTS).contains(&inputs), "{inputs} inputs; a network takes 1 to {MAX_INPUTS}");
    let hidden = rest.len().wrapping_sub(1);
    ensure!(hidden <= MAX_HIDDEN_LAYERS, "{hidden} hidden layers; the limit is {MAX_HIDDEN_LAYERS}");
    for width in rest {
        ensure!((1..=MAX_WIDTH).contains(width), "a layer of {width} neurons; a layer has 1 to {MAX_WIDTH}");
    }
    let weights: usize = widths.windows(2).map(|pair| pair[0] * pair[1]).sum();
    ensure!(weights <= MAX_WEIGHTS, "{weights} weights; the limit is {MAX_WEIGHTS}");
    Ok(())
}

impl Network {
    /// Uniform weights of variance `1 / inputs`, already on the grid of [`Weight`], and zero biases.
    pub fn random(widths: &[usize], activation: Activation, seed: u64) -> Result<Self> {
        check_widths(widths)?;
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
        let layers = widths.windows(2).map(|pair| {
            let reach = (WEIGHT_ONE * (3.0 / pair[0] as f64).sqrt()) as i32;
            let weight = || f64::from(random.random_range(-reach..=reach)) / WEIGHT_ONE;
            Layer {
                weights: Array2::from_shape_simple_fn((pair[0], pair[1]), weight),
                bias: Array1::zeros(pair[1]),
            }
        });
        Ok(Self { layers: layers.collect(), activation })
    }

    /// The number of inputs, then each layer's neurons.
    pub fn widths(&self) -> Vec<usize> {
        let inputs = self.layers.first().map_or(0, |layer| layer.weights.nrows());
        std::iter::once(inputs).chain(self.layers.iter().map(|layer| layer.weights.ncols())).collect()
    }

    /// Refuses a network whose layers do not fit together, pass a limit or are not finite.
    pub fn check(&self) -> Result<()> {
        let widths = self.widths();
        check_widths(&widths)?;
        for (index, (layer, pair)) in self.layers.iter().zip(widths.windows(2)).enumerate() {
            let fits = layer.weights.nrows() == pair[0] && layer.bias.len() == pair[1];
            ensure!(fits, "layer {} does not fit the layer before it", index + 1);
            ensure!(
                layer.values().all(f64::is_finite),
                "layer {} holds a value that is not finite",
                index + 1
            );
        }
        Ok(())
    }
}
