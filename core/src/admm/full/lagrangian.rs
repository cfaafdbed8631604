//! The augmented Lagrangian and the constraints' residuals.

use std::fmt;

use serde::Serialize;

use super::Constants;
use super::plan::Variables;
use crate::Result;
use crate::admm::Loss;
use crate::backend::Machine;
use crate::dataset::ONE;
use crate::program::{Merge, RoutineId, Scalars, ScalarsId, Scaled};

/// How far a run is from a solution. Every figure is a sum over all rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Lagrangian {
    /// Sweeps made.
    pub sweeps: usize,
    /// The augmented Lagrangian.
    pub value: f64,
    /// Its term `loss(z_L)`.
    pub loss: f64,
    /// Its term `<lambda, z_L - x_L-1 W_L>`.
    pub multiplier: f64,
    /// `|z_l - x_l-1 W_l|` of each layer.
    pub output_residuals: Vec<f64>,
    /// `|x_l - h(z_l)|` of each hidden layer.
    pub activation_residuals: Vec<f64>,
}

impl fmt::Display for Lagrangian {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { value, loss, output_residuals: outputs, activation_residuals: activations, .. } = self;
        write!(formatter, "Lagrangian {value:.2} (loss {loss:.2}); ")?;
        write!(formatter, "|z - xW| {outputs:.3?}; |x - h(z)| {activations:.3?}")
    }
}

/// The routine that sums the Lagrangian's terms, and where it leaves each column's share.
#[derive(Clone, Debug)]
pub struct Terms {
    routine: RoutineId,
    loss: ScalarsId,
    multiplier: ScalarsId,
    outputs: Vec<ScalarsId>,
    activations: Vec<ScalarsId>,
}

impl Terms {
    pub fn record(variables: &Variables) -> Self {
        let Variables { x, z, targets, lambda, activation, loss, .. } = variables;
        let keep = |value: Scalars| {
            let kept = value.builder().scalar_variable(value.width());
            kept.assign(value);
            kept.id()
        };
        let gaps: Vec<_> = (0..z.len())
            .map(|l| Scaled { words: variables.forward(l).scale_add(-1.0, z[l].words), unit: z[l].unit() })
            .collect();
        let outputs = gaps.iter().map(|gap| keep(gap.norm_squared())).collect();
        let activations = x[1..].iter().zip(z).map(|(x, z)| {
            let words = activation.record(z.words).scale_add(-1.0, x.words);
            keep(Scaled { words, unit: z.unit() }.norm_squared())
        });
        let activations = activations.collect();
        let (outputs_now, gap) = (z[z.len() - 1].words, gaps[z.len() - 1]);
        let loss = keep(if *loss == Loss::Hinge {
            let margin = outputs_now.multiply(*targets, ONE.log2() as u32, -ONE).clamping();
            margin.map(-1.0, Merge::Max, 0.0).clamping().sums() * ONE.recip()
        } else {
            Scaled::new(outputs_now.scale_add(-1.0, *targets), ONE.recip()).norm_squared()
        });
        let multiplier = keep(lambda.dots(gap.words) * ONE.powi(-2));
        Self { routine: lambda.builder().end_routine(), loss, multiplier, outputs, activations }
    }

    pub fn measure(
        &self,
        machine: &mut dyn Machine,
        constants: &Constants,
        sweeps: usize,
    ) -> Result<Lagrangian> {
        machine.run(self.routine)?;
        let mut total = |id: &ScalarsId| -> Result<f64> { Ok(machine.read_scalars(*id)?.iter().sum()) };
        let (loss, multiplier) = (total(&self.loss)?, total(&self.multiplier)?);
        let outputs: Vec<f64> = self.outputs.iter().map(&mut total).collect::<Result<_>>()?;
        let activations: Vec<f64> = self.activations.iter().map(&mut total).collect::<Result<_>>()?;
        let penalties =
            constants.beta * outputs.iter().sum::<f64>() + constants.gamma * activations.iter().sum::<f64>();
        Ok(Lagrangian {
            sweeps,
            value: loss + multiplier + penalties,
            loss,
            multiplier,
            output_residuals: outputs.into_iter().map(f64::sqrt).collect(),
            activation_residuals: activations.into_iter().map(f64::sqrt).collect(),
        })
    }
}
