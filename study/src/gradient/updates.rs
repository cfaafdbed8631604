//! How SGD and Adam turn a gradient into a step.

use aligned_vec::AVec;
use pulp::Arch;

use super::layout::zeros;
use super::pass::Mean;
use super::{Adam, Sgd};

/// An optimiser and its running means.
pub enum Update {
    Sgd { constants: Sgd, velocity: AVec<f32> },
    Adam { constants: Adam, steps: f64, mean: AVec<f32>, square: AVec<f32> },
}

/// The means of a dead neuron decay into subnormal numbers, which are slow.
#[inline(always)]
fn flush(value: f32) -> f32 {
    if value.abs() < 1e-30 { 0.0 } else { value }
}

impl Update {
    pub fn sgd(constants: Sgd, len: usize) -> Self {
        Self::Sgd { constants, velocity: zeros(len) }
    }

    pub fn adam(constants: Adam, len: usize) -> Self {
        Self::Adam { constants, steps: 0.0, mean: zeros(len), square: zeros(len) }
    }

    pub fn apply(&mut self, parameters: &mut [f32], Mean { sum, scale }: Mean, rate: f32) {
        match self {
            Self::Sgd { constants, velocity } => {
                let (momentum, decay) = (constants.momentum as f32, constants.descent.weight_decay as f32);
                Arch::new().dispatch(
                    #[inline(always)]
                    move || {
                        for ((weight, velocity), sum) in
                            parameters.iter_mut().zip(velocity.iter_mut()).zip(sum)
                        {
                            *velocity = flush(momentum * *velocity + (sum * scale + decay * *weight));
                            *weight -= rate * *velocity;
                        }
                    },
                );
            }
            Self::Adam { constants, steps, mean, square } => {
                *steps += 1.0;
                let Adam { beta1, beta2, epsilon, descent } = *constants;
                let root = (1.0 - beta2.powf(*steps)).sqrt();
                let (step, epsilon) =
                    (rate * (root / (1.0 - beta1.powf(*steps))) as f32, (epsilon * root) as f32);
                let [fresh1, fresh2] = [beta1, beta2].map(|beta| (1.0 - beta) as f32);
                let kept = 1.0 - rate * descent.weight_decay as f32;
                Arch::new().dispatch(
                    #[inline(always)]
                    move || {
                        let means = mean.iter_mut().zip(square.iter_mut());
                        for ((weight, (mean, square)), sum) in parameters.iter_mut().zip(means).zip(sum) {
                            let gradient = sum * scale;
                            *mean = flush(*mean + fresh1 * (gradient - *mean));
                            *square = flush(*square + fresh2 * (gradient * gradient - *square));
                            *weight = kept * *weight - step * *mean / (square.sqrt() + epsilon);
                        }
                    },
                );
            }
        }
    }
}
