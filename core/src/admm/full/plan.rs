//! Algorithm 1 as a program, with a routine for each of the paper's procedures.

use super::direct::HostSolve;
use super::floating::{Floating, FloatingIds, magnitudes};
use super::lagrangian::Terms;
use super::{Constants, Solver};
use crate::admm::Loss;
use crate::admm::updates::{Residual, activation_step, output_step};
use crate::backend::Precision;
use crate::dataset::ONE;
use crate::lsmr::{Damping, Form, UNIT, least_squares};
use crate::network::{Activation, LayerWords};
use crate::program::{Builder, FULL_SCALE, Matrix, MatrixId, Program, RoutineId, Scaled, safe_scale};

/// The largest word of a hidden `z`. `x` and `x W` share its exponent, and get two guard bits.
const HIDDEN_REACH: f64 = 8192.0;
/// Lanczos on words cannot tell eigenvalues under this share of the trace from its own rounding.
/// Undamped, it would fill their directions with noise.
const NOISE_DAMPING: f64 = 0.1 / UNIT;

/// The block of variables that a procedure updates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    /// `W_l`, by least squares.
    Weights,
    /// `x_l`, by one damped pseudo-inverse for all rows.
    Activations,
    /// A hidden `z_l`, in closed form.
    Outputs,
    /// `z_L`, by a proximal step on the loss.
    LastOutputs,
    /// `lambda`, by dual ascent.
    Multiplier,
}

/// One line of Algorithm 1 for one layer.
#[derive(Clone, Copy, Debug)]
pub struct Procedure {
    /// The layer, from 0.
    pub layer: usize,
    /// What it updates.
    pub block: Block,
    pub(super) host: Option<HostSolve>,
    pub(super) routine: Option<RoutineId>,
}

/// The recorded schedule.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The program.
    pub program: Program,
    /// A sweep, in order.
    pub procedures: Vec<Procedure>,
    /// The matrices with a row for each row of data. All other such matrices derive from these.
    pub per_row: Vec<MatrixId>,
    pub(super) x: Vec<FloatingIds>,
    pub(super) z: Vec<FloatingIds>,
    pub(super) weights: Vec<FloatingIds>,
    pub(super) targets: MatrixId,
    pub(super) lambda: MatrixId,
    pub(super) terms: Terms,
}

impl Plan {
    /// Records it for `rows` rows and a network of `widths`, from the inputs to the outputs.
    pub fn record(
        widths: &[usize],
        rows: usize,
        activation: &Activation,
        loss: Loss,
        constants: Constants,
        precision: Precision,
    ) -> Self {
        let builder = Builder::new(precision);
        let variables = Variables::new(&builder, widths, rows, activation, loss, constants);
        let last = widths.len() - 2;
        let mut procedures = Vec::new();
        for layer in 0..=last {
            let others = match layer == last {
                false => [Block::Activations, Block::Outputs],
                true => [Block::LastOutputs, Block::Multiplier],
            };
            procedures.extend(
                [Block::Weights].into_iter().chain(others).map(|block| variables.update(layer, block)),
            );
        }
        let terms = Terms::record(&variables);
        let ids = |all: &[Floating]| all.iter().map(|matrix| matrix.ids()).collect::<Vec<_>>();
        let (x, z, weights) = (ids(&variables.x), ids(&variables.z), ids(&variables.weights));
        let (targets, lambda) = (variables.targets.id(), variables.lambda.id());
        let per_row = x.iter().chain(&z).map(|ids| ids.words).chain([targets, lambda]).collect();
        Self { program: builder.program(), procedures, per_row, x, z, weights, targets, lambda, terms }
    }
}

/// Layer `l` takes `x[l]` to `z[l]`, and `x[l + 1]` stands for `h(z[l])`.
pub(super) struct Variables<'b> {
    pub x: Vec<Floating<'b>>,
    pub z: Vec<Floating<'b>>,
    pub weights: Vec<Floating<'b>>,
    /// These two are `Value` words, and so is the last `z` once it has been updated.
    pub targets: Matrix<'b>,
    pub lambda: Matrix<'b>,
    pub activation: &'b Activation,
    pub loss: Loss,
    constants: Constants,
}

impl<'b> Variables<'b> {
    fn new(
        builder: &'b Builder,
        widths: &[usize],
        rows: usize,
        activation: &'b Activation,
        loss: Loss,
        constants: Constants,
    ) -> Self {
        let z: Vec<_> = widths[1..].iter().map(|&width| Floating::new(builder, rows, width)).collect();
        let hidden =
            z[..z.len() - 1].iter().map(|z| Floating { words: builder.variable(rows, z.words.cols()), ..*z });
        let x = [Floating::new(builder, rows, widths[0])].into_iter().chain(hidden).collect();
        let weights = widths.windows(2).map(|pair| Floating::new(builder, pair[0], pair[1])).collect();
        let [targets, lambda] = [(); 2].map(|()| builder.variable(rows, widths[z.len()]));
        Self { x, z, weights, targets, lambda, activation, loss, constants }
    }

    fn builder(&self) -> &'b Builder {
        self.lambda.builder()
    }

    /// `x W` of a layer, at the exponent of its `z`.
    pub fn forward(&self, l: usize) -> Matrix<'b> {
        self.x[l].times(self.weights[l], self.z[l].one)
    }

    fn update(&self, layer: usize, block: Block) -> Procedure {
        let Constants { solver, weight_damping, gamma, beta, .. } = self.constants;
        let mut host = None;
        match (block, solver) {
            (Block::Weights, Solver::Lsmr) => self.update_weights(layer),
            (Block::Weights, Solver::Direct) => {
                let solve =
                    HostSolve::weights(self.x[layer], self.z[layer], weight_damping, self.weights[layer]);
                return Procedure { layer, block, host: Some(solve), routine: None };
            }
            (Block::Activations, Solver::Lsmr) => self.update_activations(layer, None),
            (Block::Activations, Solver::Direct) => {
                let next = self.weights[layer + 1];
                let inverse = Floating::new(self.builder(), next.words.cols(), next.words.rows());
                self.update_activations(layer, Some(inverse));
                host = Some(HostSolve::PseudoInverse {
                    weights: next.ids(),
                    ratio: gamma / beta,
                    inverse: inverse.ids(),
                });
            }
            (Block::Outputs, _) => self.update_outputs(layer),
            (Block::LastOutputs, _) => self.update_last_outputs(layer),
            (Block::Multiplier, _) => {
                let gap = self.forward(layer).scale_add(-1.0, self.z[layer].words);
                self.lambda.assign(gap.scale_add(beta, self.lambda));
            }
        }
        Procedure { layer, block, host, routine: Some(self.builder().end_routine()) }
    }

    /// `W = argmin |x W - z|^2`.
    fn update_weights(&self, l: usize) {
        let (x, z) = (self.x[l], self.z[l]);
        let noise = NOISE_DAMPING * self.builder().precision().noise();
        let damping = Damping::Relative(self.constants.weight_damping / x.words.cols() as f64 + noise);
        // Exact arithmetic needs one iteration for each unknown. Rounding delays convergence.
        let iterations = self.constants.iterations.min(2 * x.words.cols());
        let fit =
            least_squares(x.words, (z.words, z.words.squares().largest()), damping, iterations, Form::Gram);
        self.weights[l].assign(fit.times(z.unit() * x.one), FULL_SCALE);
    }

    /// `x = argmin gamma |x - h(z)|^2 + beta |x W_next - z_next|^2`, by LSMR unless the host has
    /// found the damped pseudo-inverse of `W_next`.
    fn update_activations(&self, l: usize, inverse: Option<Floating<'b>>) {
        let (z, next, next_z) = (self.z[l], self.weights[l + 1], self.z[l + 1]);
        // The old `x` is of no further use, so the exponent that it shares with `z` can move now.
        if self.activation.is_homogeneous() {
            z.assign(z.scaled(), HIDDEN_REACH);
        } else {
            z.assign_at(z.scaled(), self.builder().constant(ONE));
        }
        let at_z = Floating { words: self.activation.record(z.words), ..z };
        let gap = at_z.times(next, next_z.one).scale_add(-1.0, next_z.words);
        // Over many rows, this bounds a row's norm far better than the Frobenius norm does.
        let largest = magnitudes(gap);
        let longest_row = (largest * largest).total();
        let step = if let Some(inverse) = inverse {
            let scale = safe_scale(longest_row, inverse.words.squares().largest());
            Scaled {
                words: gap.times(inverse.words, scale),
                unit: next_z.unit() * inverse.unit() * scale.recip(),
            }
        } else {
            let Constants { gamma, beta, iterations, .. } = self.constants;
            let values = Scaled { words: gap, unit: next_z.unit() };
            let residual = Residual { total: longest_row, ..Residual::new(values) };
            // The update reads no bias.
            let layer = LayerWords { weights: next.words, bias: next.words, weight_one: 1.0 };
            let damping = Damping::Stored((next.one * next.one * (gamma / beta)).id());
            let unknowns = next.words.rows().min(next.words.cols());
            activation_step(&layer, &residual, damping, iterations.min(unknowns)).times(next.one)
        };
        self.x[l + 1].words.assign(step.words.scale_add(step.unit * z.one, at_z.words));
    }

    /// `z = argmin gamma |x - h(z)|^2 + beta |z - m|^2`, where `m` is the layer's `x W`.
    ///
    /// The words pass for `Value` words: either they are, or the problem scales with its data.
    fn update_outputs(&self, l: usize) {
        let m = self.forward(l);
        let at_m = self.activation.record(m);
        let pull = Scaled::new(at_m.scale_add(-1.0, self.x[l + 1].words), ONE.recip());
        let step = output_step(self.activation, m, at_m, pull, self.constants.gamma / self.constants.beta);
        self.z[l].words.assign(step.words.scale_add(step.unit * ONE, m));
    }

    /// `z = argmin loss(z) + beta |z - m|^2 + <lambda, z - m>`: a proximal step from `m - lambda / 2 beta`.
    fn update_last_outputs(&self, l: usize) {
        let beta = self.constants.beta;
        self.z[l].one.assign(self.builder().constant(ONE));
        let centre = self.lambda.scale_add(-0.5 / beta, self.forward(l));
        let step = self.loss.proximal_step_under(beta, centre, self.targets);
        self.z[l].words.assign(step.words.scale_add(step.unit * ONE, centre));
    }
}
