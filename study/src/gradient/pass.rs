//! The forward and backward pass that every gradient method shares.

use aligned_vec::AVec;
use gradless_core::Result;
use gradless_core::dataset::{Dataset, ONE, Targets};
use gradless_core::network::{Activation, Network};
use pulp::{Arch, Simd, WithSimd};

use super::diverged;
use super::layout::{Layout, Span, padded, zeros};
use super::loss::Criterion;
use super::product::{Product, Start, add_multiple};
use super::sparse::SparseRows;
use crate::word_length::round_floats;

/// The most rows that go through the layers together, so that their values stay in cache.
pub const CHUNK: usize = 128;

/// The function whose gradient a pass finds.
pub struct Objective {
    pub layout: Layout,
    pub bits: Option<u32>,
    activation: Activation,
    criterion: Criterion,
}

impl Objective {
    pub fn new(layout: Layout, activation: &Activation, criterion: Criterion, bits: Option<u32>) -> Self {
        Self { layout, bits, activation: activation.clone(), criterion }
    }

    pub fn network(&self, parameters: &[f32]) -> Result<Network> {
        let network =
            Network { layers: self.layout.unflatten(parameters), activation: self.activation.clone() };
        // Inference has no format for a larger weight.
        let sound = parameters.iter().all(|weight| weight.abs() < f32::from(i16::MAX));
        sound.then_some(network).ok_or_else(diverged)
    }

    #[inline(always)]
    fn round(&self, values: &mut [f32]) {
        if let Some(bits) = self.bits {
            round_floats(values, bits);
        }
    }

    /// `x = h(z)`.
    #[inline(always)]
    fn activate(&self, z: &[f32], x: &mut [f32]) {
        if self.activation.is_relu() {
            return x.iter_mut().zip(z).for_each(|(x, &z)| *x = if z < 0.0 { 0.0 } else { z });
        }
        x.fill(self.activation.value(0.0) as f32);
        for piece in self.activation.pieces().filter(|piece| piece.slope > 0.0) {
            let [from, to, slope, anchor] =
                [piece.from, piece.to, piece.slope, piece.anchor()].map(|v| v as f32);
            x.iter_mut().zip(z).for_each(|(x, z)| *x += slope * (z.clamp(from, to) - anchor));
        }
    }

    /// `z = pulled h'(z)`. A kink has the slope to its left.
    #[inline(always)]
    fn chain(&self, z: &mut [f32], pulled: &mut [f32]) {
        if self.activation.is_relu() {
            return z.iter_mut().zip(pulled).for_each(|(z, &mut d)| *z = if *z > 0.0 { d } else { 0.0 });
        }
        for piece in self.activation.pieces() {
            let [from, to, slope] = [piece.from, piece.to, piece.slope].map(|v| v as f32);
            pulled
                .iter_mut()
                .zip(&*z)
                .for_each(|(d, &z)| *d *= if from < z && z <= to { slope } else { 1.0 });
        }
        z.copy_from_slice(pulled);
    }
}

/// Where the rows come from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Dense(&'a Dataset),
    /// The first layer then reads and differentiates only the weights of their non-zeros.
    Sparse(&'a SparseRows),
}

impl<'a> Source<'a> {
    fn targets(self) -> &'a Targets {
        match self {
            Self::Dense(data) => &data.targets,
            Self::Sparse(data) => &data.targets,
        }
    }
}

/// One layer's values for a chunk of rows.
struct Values {
    /// The layer's input, and after the layer's turn in the backward pass, the gradient by it.
    x: AVec<f32>,
    /// The layer's output, and then the gradient by it.
    z: AVec<f32>,
    /// The transposed weights.
    back: AVec<f32>,
}

/// A mean gradient: `sum * scale`.
#[derive(Clone, Copy)]
pub struct Mean<'a> {
    pub sum: &'a [f32],
    pub scale: f32,
}

/// Sums the gradients of rows.
pub struct Pass {
    /// The sum so far.
    pub gradient: AVec<f32>,
    /// The total weight of its rows.
    pub weight: f64,
    layers: Vec<Values>,
    /// The weights at the word length.
    rounded: AVec<f32>,
}

impl Pass {
    /// Makes room for `rows` at a time.
    pub fn new(objective: &Objective, rows: usize) -> Self {
        let (Layout { layers, len }, rows) = (&objective.layout, rows.min(CHUNK));
        let values = |(l, span): (usize, &Span)| Values {
            x: zeros(rows * padded(span.inputs)),
            z: zeros(rows * span.stride),
            back: zeros(if l == 0 { 0 } else { span.neurons * padded(span.inputs) }),
        };
        let rounded = zeros(objective.bits.map_or(0, |_| *len));
        Self {
            gradient: zeros(*len),
            weight: 0.0,
            layers: layers.iter().enumerate().map(values).collect(),
            rounded,
        }
    }

    /// Adds the gradients of `rows` at `parameters`.
    pub fn add(&mut self, objective: &Objective, parameters: &[f32], source: Source, rows: &[u32]) {
        Arch::new().dispatch(Job { pass: self, objective, parameters, source, rows });
    }

    /// The mean of what it has summed.
    pub fn mean(&self) -> Result<Mean<'_>> {
        // Weights that have overflowed show in the outputs, and so in the last biases' gradient.
        let finite = self.gradient.iter().rev().take(padded(1)).all(|value| value.is_finite());
        let scale = if self.weight > 0.0 { self.weight.recip() as f32 } else { 0.0 };
        finite.then_some(Mean { sum: &self.gradient, scale }).ok_or_else(diverged)
    }
}

struct Job<'a> {
    pass: &'a mut Pass,
    objective: &'a Objective,
    parameters: &'a [f32],
    source: Source<'a>,
    rows: &'a [u32],
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { pass: Pass { gradient, weight, layers, rounded }, objective, source, .. } = self;
        let spans = &objective.layout.layers;
        let mut parameters = self.parameters;
        if objective.bits.is_some() {
            rounded.copy_from_slice(parameters);
            spans.iter().for_each(|span| objective.round(&mut rounded[span.weights()]));
            parameters = rounded;
        }
        for (span, Values { back, .. }) in spans.iter().zip(&mut *layers).skip(1) {
            for (neuron, row) in back.chunks_exact_mut(padded(span.inputs)).enumerate() {
                let weights = parameters[span.weights()].chunks_exact(span.stride);
                row.iter_mut().zip(weights).for_each(|(stored, weights)| *stored = weights[neuron]);
            }
        }
        for rows in self.rows.chunks(CHUNK) {
            let chunk = Chunk { simd, objective, parameters, source, rows };
            chunk.forward(layers);
            let (span, outputs) = (spans[spans.len() - 1], &mut layers[spans.len() - 1].z);
            let mut added = 0.0;
            for (z, &row) in outputs.chunks_exact_mut(span.stride).zip(rows) {
                added +=
                    objective.criterion.differentiate(&mut z[..span.neurons], source.targets(), row as usize);
            }
            *weight += f64::from(added);
            chunk.backward(layers, gradient);
        }
    }
}

struct Chunk<'a, S> {
    simd: S,
    objective: &'a Objective,
    parameters: &'a [f32],
    source: Source<'a>,
    rows: &'a [u32],
}

impl<S: Simd> Chunk<'_, S> {
    #[inline(always)]
    fn forward(&self, layers: &mut [Values]) {
        let Self { simd, objective, parameters, rows, .. } = *self;
        let mut before: &[f32] = &[];
        for (l, (span, Values { x, z, .. })) in objective.layout.layers.iter().zip(layers).enumerate() {
            let (stride, bias) = (padded(span.inputs), &parameters[span.bias()]);
            let (x, z) = (&mut x[..rows.len() * stride], &mut z[..rows.len() * span.stride]);
            match (l, self.source) {
                (0, Source::Sparse(data)) => {
                    for (z, &row) in z.chunks_exact_mut(span.stride).zip(rows) {
                        z.copy_from_slice(bias);
                        for (input, value) in data.row(row) {
                            add_multiple(simd, z, value, &parameters[span.row(input)]);
                        }
                    }
                    before = z;
                    continue;
                }
                (0, Source::Dense(data)) => {
                    for (x, &row) in x.chunks_exact_mut(stride).zip(rows) {
                        let words = &data.inputs[row as usize * span.inputs..][..span.inputs];
                        x.iter_mut().zip(words).for_each(|(x, &word)| *x = f32::from(word) / ONE as f32);
                    }
                }
                _ => objective.activate(before, x),
            }
            objective.round(x);
            let (b, start) = (&parameters[span.weights()], Start::Bias(bias));
            Product { a: x, stride, b, depth: span.inputs, cols: span.stride, start }
                .run::<S, false>(simd, z);
            before = z;
        }
    }

    #[inline(always)]
    fn backward(&self, layers: &mut [Values], gradient: &mut [f32]) {
        let Self { simd, objective, rows, .. } = *self;
        let mut pulled: Option<&mut [f32]> = None;
        for (l, (span, Values { x, z, back })) in objective.layout.layers.iter().zip(layers).enumerate().rev()
        {
            let stride = padded(span.inputs);
            let (x, delta) = (&mut x[..rows.len() * stride], &mut z[..rows.len() * span.stride]);
            if let Some(pulled) = pulled.take() {
                objective.chain(delta, pulled);
            }
            for delta in delta.chunks_exact(span.stride) {
                add_multiple(simd, &mut gradient[span.bias()], 1.0, delta);
            }
            objective.round(delta);
            if let (0, Source::Sparse(data)) = (l, self.source) {
                for (delta, &row) in delta.chunks_exact(span.stride).zip(rows) {
                    for (input, value) in data.row(row) {
                        add_multiple(simd, &mut gradient[span.row(input)], value, delta);
                    }
                }
                break;
            }
            Product { a: x, stride, b: delta, depth: rows.len(), cols: span.stride, start: Start::Kept }
                .run::<S, true>(simd, &mut gradient[span.weights()]);
            if l > 0 {
                Product {
                    a: delta,
                    stride: span.stride,
                    b: back,
                    depth: span.neurons,
                    cols: stride,
                    start: Start::Zero,
                }
                .run::<S, false>(simd, x);
                pulled = Some(x);
            }
        }
    }
}
