//! A dense layer: as real numbers, and as the variables of a program.

use ndarray::{Array1, Array2, Axis};

use crate::Result;
use crate::backend::Machine;
use crate::dataset::ONE;
use crate::program::{Builder, Matrix, MatrixId};

/// The format of weights in training: steps of 1/4096 within ±8.
pub type Weight = fixed::types::I4F12;

/// The stored word of the [`Weight`] 1.
pub const WEIGHT_ONE: f64 = Weight::ONE.to_bits() as f64;

/// `z = x weights + bias`, for a row `x`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// A row for each input, a column for each neuron.
    pub weights: Array2<f64>,
    /// One for each neuron.
    pub bias: Array1<f64>,
}

impl Layer {
    /// The weights, row after row, then the biases.
    pub fn values(&self) -> impl Iterator<Item = f64> + '_ {
        self.weights.iter().chain(&self.bias).copied()
    }

    /// The word that stands for a weight of 1 in inference: [`WEIGHT_ONE`], or a smaller power of two
    /// where weights trained in floating point would not fit.
    pub fn weight_one(&self) -> f64 {
        let fits =
            |one: &f64| self.weights.iter().all(|weight| (-32768.0..32767.5).contains(&(weight * one)));
        (0..12).map(|halvings| WEIGHT_ONE / f64::from(1 << halvings)).find(fits).unwrap_or(1.0)
    }
}

/// A layer's variables while a program is recorded. Biases are [`crate::dataset::Value`] words.
#[derive(Clone, Copy, Debug)]
pub struct LayerWords<'b> {
    /// Inputs by neurons.
    pub weights: Matrix<'b>,
    /// One row.
    pub bias: Matrix<'b>,
    /// The word that stands for a weight of 1: a power of two.
    pub weight_one: f64,
}

impl<'b> LayerWords<'b> {
    /// Declares the variables.
    pub fn new(builder: &'b Builder, inputs: usize, neurons: usize, weight_one: f64) -> Self {
        Self { weights: builder.variable(inputs, neurons), bias: builder.variable(1, neurons), weight_one }
    }

    /// Records `x weights + bias`.
    pub fn forward(&self, x: Matrix<'b>) -> Matrix<'b> {
        x.affine(self.weights, self.weight_one.recip(), self.bias)
    }

    /// What a host needs to write and read them.
    pub fn ids(&self) -> LayerIds {
        LayerIds { weights: self.weights.id(), bias: self.bias.id(), weight_one: self.weight_one }
    }
}

/// Where a machine keeps a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LayerIds {
    /// The weights.
    pub weights: MatrixId,
    /// The biases.
    pub bias: MatrixId,
    /// The word that stands for a weight of 1.
    pub weight_one: f64,
}

impl LayerIds {
    /// Puts `layer` there.
    pub fn write(&self, machine: &mut dyn Machine, layer: &Layer) -> Result<()> {
        machine.write(self.weights, (&layer.weights * self.weight_one).view())?;
        machine.write(self.bias, (&layer.bias * ONE).view().insert_axis(Axis(0)))
    }

    /// The layer that is there.
    pub fn read(&self, machine: &mut dyn Machine) -> Result<Layer> {
        let weights = machine.read(self.weights)? / self.weight_one;
        Ok(Layer { weights, bias: machine.read(self.bias)?.remove_axis(Axis(0)) / ONE })
    }
}
