//! A network's weights and biases as one vector.

use std::ops::Range;

use aligned_vec::{AVec, avec};
use gradless_core::network::{Layer, Network};
use ndarray::{Array1, Array2};

/// Rows are padded with zeros to a multiple of this, the widest vector's floats.
const LANES: usize = 16;

/// The length of a stored row of `width` values.
pub fn padded(width: usize) -> usize {
    width.next_multiple_of(LANES)
}

/// Zeros that start on a cache line.
pub fn zeros(len: usize) -> AVec<f32> {
    avec![0.0; len]
}

/// Where a layer lies: a row for each input, then one of biases.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub inputs: usize,
    pub neurons: usize,
    /// The length of a row.
    pub stride: usize,
    start: usize,
}

impl Span {
    pub fn row(self, input: usize) -> Range<usize> {
        self.start + input * self.stride..self.start + (input + 1) * self.stride
    }

    pub fn weights(self) -> Range<usize> {
        self.start..self.bias().start
    }

    pub fn bias(self) -> Range<usize> {
        self.row(self.inputs)
    }
}

/// Where every layer lies.
#[derive(Clone, Debug)]
pub struct Layout {
    pub layers: Vec<Span>,
    pub len: usize,
}

impl Layout {
    pub fn new(widths: &[usize]) -> Self {
        let mut len = 0;
        let span = |pair: &[usize]| {
            let span = Span { inputs: pair[0], neurons: pair[1], stride: padded(pair[1]), start: len };
            len = span.bias().end;
            span
        };
        Self { layers: widths.windows(2).map(span).collect(), len }
    }

    pub fn flatten(&self, network: &Network) -> AVec<f32> {
        let mut parameters = zeros(self.len);
        for (span, layer) in self.layers.iter().zip(&network.layers) {
            for (index, row) in layer.weights.outer_iter().chain([layer.bias.view()]).enumerate() {
                parameters[span.row(index)]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(stored, &value)| *stored = value as f32);
            }
        }
        parameters
    }

    pub fn unflatten(&self, parameters: &[f32]) -> Vec<Layer> {
        let layer = |span: &Span| {
            let value = |(input, neuron)| f64::from(parameters[span.row(input)][neuron]);
            Layer {
                weights: Array2::from_shape_fn((span.inputs, span.neurons), value),
                bias: Array1::from_shape_fn(span.neurons, |neuron| value((span.inputs, neuron))),
            }
        };
        self.layers.iter().map(layer).collect()
    }
}
