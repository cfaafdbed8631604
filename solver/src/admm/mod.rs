//! ADMM for `min 1/2 |A x - b|^2 + sum of g_i(K_i x)`, after Boyd et al., "Distributed optimization
//! and statistical learning via the alternating direction method of multipliers" (2011).
//!
//! Each iteration makes these steps, with `rho_i u_i` the multiplier of `K_i x = z_i`:
//!
//! ```text
//! x   = argmin |A x - b|^2 + sum of rho_i |K_i x - z_i + u_i|^2      by LSMR, from the last x
//! z_i = argmin g_i(z) + rho_i / 2 |z - K_i x - u_i|^2                 the proximal step
//! u_i = u_i + K_i x - z_i
//! ```
//!
//! Where `g` allows one point only, this is the method of multipliers. The driver does no scaling:
//! it works best when the columns of `A` and of each `K_i` have lengths near 1.

mod driver;
mod linear;
mod split;

pub use driver::Admm;
use gradless_core::backend::Counters;
use gradless_core::lsmr::Stop;
use ndarray::{Array2, ArrayView2};

use crate::Matrix;

/// A convex function `g`, known by its proximal step.
pub trait Proximal {
    /// Replaces `v` with the `z` that minimises `g(z) + rho / 2 |z - v|^2`.
    fn step(&mut self, v: &mut Array2<f64>, rho: f64);

    /// `g(z)`, if `g` is a seminorm whose value at `K x` should be accurate, not only that at `z`.
    fn seminorm(&self, _z: ArrayView2<f64>) -> Option<f64> {
        None
    }

    /// Whether `g` allows one point only.
    fn is_point(&self) -> bool {
        false
    }
}

/// The constraint `z = d`.
#[derive(Clone, Debug)]
pub struct Equals(pub Array2<f64>);

impl Proximal for Equals {
    fn step(&mut self, v: &mut Array2<f64>, _: f64) {
        v.assign(&self.0);
    }

    fn is_point(&self) -> bool {
        true
    }
}

/// `g(K x)`.
pub struct Term {
    /// `K`.
    pub matrix: Matrix,
    /// `g`.
    pub function: Box<dyn Proximal>,
}

impl Term {
    /// `function(matrix x)`.
    pub fn new(matrix: Matrix, function: impl Proximal + 'static) -> Self {
        Self { matrix, function: Box::new(function) }
    }
}

/// How far the driver has come. Residuals are relative, and those of the worst column.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// Of ADMM.
    pub iterations: usize,
    /// Of LSMR, in all linear steps.
    pub lsmr_iterations: usize,
    /// `|K x - z|`. For a [seminorm](Proximal::seminorm), what that adds to the objective.
    pub primal_residual: f64,
    /// `|A'(A x - b) + sum of rho K'u|`.
    pub dual_residual: f64,
}

/// Where the driver ended.
#[derive(Clone, Debug)]
pub struct Ended {
    /// [`Stop::LeastSquares`] if the residuals met the tolerance.
    pub stop: Stop,
    /// The last residuals.
    pub progress: Progress,
    /// A column for each right-hand side.
    pub x: Array2<f64>,
    /// Each term's `z`, which has the exact structure that its function asks for.
    pub z: Vec<Array2<f64>>,
    /// Present on a fixed-point back end.
    pub counters: Option<Counters>,
}
