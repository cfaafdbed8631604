//! One sweep over one tile of rows, output layer first.

use super::Constants;
use crate::admm::Loss;
use crate::admm::updates::{Fit, Residual, activation_step, fit_layer, output_step};
use crate::backend::Precision;
use crate::dataset::ONE;
use crate::lsmr::Damping;
use crate::network::{Activation, LayerIds, LayerWords, WEIGHT_ONE};
use crate::program::{Builder, Matrix, MatrixId, Program, RoutineId, Scalars, ScalarsId, Scaled};

/// How many times finer than a weight or a bias its velocity is.
const FINE: f64 = 16.0;

/// All that the recorded sweep depends on.
#[derive(Clone, Copy, Debug)]
pub struct Sweep<'a> {
    /// The number of inputs, then each layer's neurons.
    pub widths: &'a [usize],
    /// Rows in a tile.
    pub rows: usize,
    /// The hidden layers' activation.
    pub activation: &'a Activation,
    /// The loss.
    pub loss: Loss,
    /// Whether each row comes with a weight.
    pub weighted: bool,
    /// The schedule's constants.
    pub constants: Constants,
}

/// The recorded sweep, and the slots that its host fills and reads.
#[derive(Clone, Debug)]
pub struct Step {
    /// The program.
    pub program: Program,
    /// The sweep.
    pub routine: RoutineId,
    /// The tile's inputs.
    pub inputs: MatrixId,
    /// The tile's targets.
    pub targets: MatrixId,
    /// A column of row weights, of which only the ratios matter.
    pub row_weights: Option<MatrixId>,
    /// The share of the velocity by which the weights move.
    pub rate: ScalarsId,
    /// The network.
    pub layers: Vec<LayerIds>,
}

impl Sweep<'_> {
    /// Records it.
    pub fn record(&self, precision: Precision) -> Step {
        let builder = Builder::new(precision);
        let constants = &self.constants;
        let new_layer = |pair: &[usize]| LayerWords::new(&builder, pair[0], pair[1], WEIGHT_ONE);
        let layers: Vec<_> = self.widths.windows(2).map(new_layer).collect();
        let last = layers.len() - 1;
        let inputs = builder.input(self.rows, self.widths[0]);
        let targets = builder.input(self.rows, self.widths[last + 1]);
        let row_weights = self.weighted.then(|| builder.input(self.rows, 1));
        let rate = builder.scalar_input(1);

        // Starting x and z from a forward pass is what frees the schedule from per-row state.
        let (mut x, mut z) = (vec![inputs], vec![layers[0].forward(inputs)]);
        for l in 1..=last {
            x.push(self.activation.record(z[l - 1]));
            z.push(layers[l].forward(x[l]));
        }

        let step = self.loss.proximal_step(z[last], targets);
        let mut residual = Residual::new(row_weights.map_or(step, |weights| weigh_rows(step, weights)));
        let hidden_norm = residual.norm() * constants.hidden_gain;
        for (l, layer) in layers.iter().enumerate().rev() {
            let (inputs, neurons) = (layer.weights.rows(), layer.weights.cols());
            let own = residual;
            if l > 0 {
                let damping = Damping::Relative(constants.activation_damping / inputs.min(neurons) as f64);
                let step = activation_step(layer, &own, damping, constants.activation_iterations);
                // Rescaling the residual amounts to choosing this layer's penalties.
                residual = Residual::new(output_step(self.activation, z[l - 1], x[l], step, 1.0))
                    .with_norm(hidden_norm);
            }
            let damping = Damping::Relative(constants.weight_damping / inputs as f64);
            let fit = fit_layer(x[l], &own, damping, constants.iterations);
            self.move_layer(layer, fit, rate, l == last);
        }

        let routine = builder.end_routine();
        Step {
            program: builder.program(),
            routine,
            inputs: inputs.id(),
            targets: targets.id(),
            row_weights: row_weights.map(Matrix::id),
            rate: rate.id(),
            layers: layers.iter().map(LayerWords::ids).collect(),
        }
    }

    /// Caps a layer's change, adds it to the velocity, and moves the layer.
    fn move_layer<'b>(&self, layer: &LayerWords<'b>, fit: Fit<'b>, rate: Scalars<'b>, is_output: bool) {
        let Constants { trust, momentum, shrink, .. } = self.constants;
        let builder = rate.builder();
        let (weights, bias) = (layer.weights, layer.bias);
        let size = weights.squares().total().sqrt() * WEIGHT_ONE.recip();
        let wanted = fit.weights.norm_squared() + (fit.mean_residual * fit.mean_residual).total();
        let cap = (size * trust * wanted.rsqrt()).at_most(1.0);

        let change = fit.weights.words.scale(fit.weights.unit * (cap * (WEIGHT_ONE * FINE)));
        let velocity = builder.variable(weights.rows(), weights.cols());
        velocity.assign(weights.scale_add(-shrink * FINE, velocity.scale_add(momentum, change)));
        advance(weights, velocity, rate);

        // Capping the output's bias would slight the tiles that hold a skewed target's large values.
        let mean_residual = if is_output { fit.mean_residual } else { fit.mean_residual * cap };
        let minus_mean_input = builder.variable(1, weights.rows()).scale_add(0.0, -fit.mean_input);
        let change = minus_mean_input.times(change, WEIGHT_ONE.recip()).plus(mean_residual * (ONE * FINE));
        let velocity = builder.variable(1, bias.cols());
        velocity.assign(velocity.scale_add(momentum, change));
        advance(bias, velocity, rate);
    }
}

/// `value += rate velocity / FINE`. What is too small to move a word is carried to the next tile.
fn advance<'b>(value: Matrix<'b>, velocity: Matrix<'b>, rate: Scalars<'b>) {
    let carry = value.builder().variable(value.rows(), value.cols());
    let owed = velocity.scale_add(rate, carry);
    let whole = owed.scale(FINE.recip());
    carry.assign(whole.scale_add(-FINE, owed));
    value.assign(whole.plus(value));
}

/// Multiplies each row by its weight, over the tile's mean weight.
fn weigh_rows<'b>(step: Scaled<'b>, weights: Matrix<'b>) -> Scaled<'b> {
    let by_row = weights.transpose().sums();
    let largest = by_row.largest();
    let words = step.words.transpose().scale(by_row * largest.recip()).transpose();
    Scaled { words, unit: step.unit * largest * weights.sums().recip() * weights.rows() as f64 }
}
