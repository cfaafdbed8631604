//! One sweep over one tile of rows, output layer first, and the survey that comes before some.

use super::Constants;
use super::activations::ActivationUpdate;
use super::backward::backpropagate;
use super::descent::Descent;
use super::weights::WeightUpdate;
use crate::admm::Loss;
use crate::admm::sparsity::Sparsity;
use crate::admm::updates::{Residual, output_step};
use crate::backend::Precision;
use crate::network::{Activation, LayerIds, LayerWords, WEIGHT_ONE};
use crate::program::{Builder, Matrix, MatrixId, Program, RoutineId, ScalarsId, Scaled};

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
    /// Measures on the tile's inputs what changes slowly. It runs before the first sweep, and some later ones.
    pub survey: RoutineId,
    /// The tile's inputs.
    pub inputs: MatrixId,
    /// The tile's targets.
    pub targets: MatrixId,
    /// A column of row weights, of which only the ratios matter.
    pub row_weights: Option<MatrixId>,
    /// The share of a step that is taken.
    pub rate: ScalarsId,
    /// What the host must set to [`RunningGram::folding`](crate::lsmr::RunningGram::folding).
    pub folding: Option<MatrixId>,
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

        let mut folding = None;
        let weight_update = |l: usize| {
            let folding = |sums| *folding.get_or_insert_with(|| builder.variable(self.rows, sums));
            WeightUpdate::new(constants.weight_solver(l == last), self.rows, layers[l].weights, folding)
        };
        let weight_updates: Vec<_> = (0..=last).map(weight_update).collect();
        let activation_update = |&layer| {
            ActivationUpdate::new(layer, constants.activation_damping, constants.activation_iterations)
        };
        let activation_updates: Vec<_> =
            layers[1..].iter().filter(|_| !constants.backpropagates).map(activation_update).collect();

        // Starting x and z from a forward pass is what frees the schedule from per-row state.
        let (x, z) = self.forward(&layers, inputs);
        let step = self.loss.proximal_step(z[last], targets);
        let mut residual = Residual::new(row_weights.map_or(step, |weights| weigh_rows(step, weights)));
        let hidden_norm = residual.norm() * constants.hidden_gain_in(self.widths);
        for (l, layer) in layers.iter().enumerate().rev() {
            let own = residual;
            if l > 0 {
                let step = match activation_updates.get(l - 1) {
                    Some(update) => output_step(
                        self.activation,
                        z[l - 1],
                        x[l],
                        update.step(&own),
                        constants.penalty_ratio,
                    ),
                    None => backpropagate(layer, &own, self.activation, z[l - 1]),
                };
                // Rescaling the residual amounts to choosing this layer's penalties.
                residual = Residual::new(step).with_norm(hidden_norm);
            }
            let (fit, (trust, shrink)) =
                (weight_updates[l].fit(x[l], &own), constants.steps_in(self.widths, l));
            let descent = Descent { constants: *constants, trust, shrink, rate };
            if l == last {
                descent.move_output(layer, fit)
            } else {
                descent.move_hidden(layer, fit)
            }
            Sparsity { l1: constants.l1, group: constants.group }.record(
                layer.weights,
                trust,
                rate,
                l == 0,
                l == last,
            );
        }
        let routine = builder.end_routine();

        weight_updates.iter().zip(self.forward(&layers, inputs).0).for_each(|(update, x)| update.survey(x));
        activation_updates.iter().for_each(ActivationUpdate::survey);
        let survey = builder.end_routine();
        Step {
            program: builder.program(),
            routine,
            survey,
            inputs: inputs.id(),
            targets: targets.id(),
            row_weights: row_weights.map(Matrix::id),
            rate: rate.id(),
            folding: folding.map(Matrix::id),
            layers: layers.iter().map(LayerWords::ids).collect(),
        }
    }

    /// Each layer's `x` and `z`.
    fn forward<'b>(
        &self,
        layers: &[LayerWords<'b>],
        inputs: Matrix<'b>,
    ) -> (Vec<Matrix<'b>>, Vec<Matrix<'b>>) {
        let (mut x, mut z) = (vec![inputs], vec![layers[0].forward(inputs)]);
        for l in 1..layers.len() {
            x.push(self.activation.record(z[l - 1]));
            z.push(layers[l].forward(x[l]));
        }
        (x, z)
    }
}

/// Multiplies each row by its weight, over the tile's mean weight.
fn weigh_rows<'b>(step: Scaled<'b>, weights: Matrix<'b>) -> Scaled<'b> {
    let by_row = weights.transpose().sums();
    let largest = by_row.largest();
    let words = step.words.transpose().scale(by_row * largest.recip()).transpose();
    Scaled { words, unit: step.unit * largest * weights.sums().recip() * weights.rows() as f64 }
}
