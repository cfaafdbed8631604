//! The losses' gradients with respect to the outputs.

use gradless_core::admm::Loss;
use gradless_core::dataset::{ONE, Targets};

/// A loss, and what each row counts for in it.
#[derive(Clone, Debug)]
pub struct Criterion {
    loss: Loss,
    smoothing: f32,
    class_weights: Option<Vec<f32>>,
}

impl Criterion {
    pub fn new(loss: Loss, smoothing: f64, class_weights: Option<&[f64]>) -> Self {
        let relative = |weights: &[f64]| {
            let heaviest = weights.iter().copied().fold(0.0, f64::max);
            weights.iter().map(|weight| (weight / heaviest) as f32).collect()
        };
        Self { loss, smoothing: smoothing as f32, class_weights: class_weights.map(relative) }
    }

    /// Turns a row's outputs into the gradient of its weighted loss, and returns its weight.
    #[inline(always)]
    pub fn differentiate(&self, z: &mut [f32], targets: &Targets, row: usize) -> f32 {
        let label = match targets {
            Targets::Classes { labels, .. } => usize::from(labels[row]),
            Targets::Values { words, width } => {
                for (z, &y) in z.iter_mut().zip(&words[row * width..]) {
                    *z = 2.0 * (*z - f32::from(y) / ONE as f32);
                }
                return 1.0;
            }
        };
        let weight = self.class_weights.as_ref().map_or(1.0, |weights| weights[label]);
        match self.loss {
            Loss::CrossEntropy => {
                let most = z.iter().copied().fold(f32::MIN, f32::max);
                // The floor keeps subnormal numbers, which are slow, out of the products.
                z.iter_mut().for_each(|z| *z = (*z - most).clamp(-40.0, 0.0).exp());
                let (share, spread) = (z.iter().sum::<f32>().recip(), self.smoothing / z.len() as f32);
                z.iter_mut().for_each(|z| *z = (*z * share - spread) * weight);
                z[label] -= (1.0 - self.smoothing) * weight;
            }
            Loss::Hinge => {
                let own = z[label];
                z.iter_mut().for_each(|z| *z = if *z > -1.0 { weight } else { 0.0 });
                z[label] = if own < 1.0 { -weight } else { 0.0 };
            }
            Loss::Squared => {
                z[label] -= 1.0;
                z.iter_mut().for_each(|z| *z *= 2.0 * weight);
            }
        }
        weight
    }
}
