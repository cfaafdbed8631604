//! One term's variables, and its steps.

use ndarray::{Array1, Array2, ArrayView2, Zip};

use super::{Proximal, Term};
use crate::Matrix;
use crate::matrix::{largest, lengths};

/// How far `z` and `u` overshoot, which speeds ADMM up at any value under 2.
const RELAXATION: f64 = 1.8;
/// The range of `rho`.
const RHO: (f64, f64) = (1e-6, 1e6);

pub struct Split<'a> {
    pub matrix: &'a Matrix,
    function: &'a mut dyn Proximal,
    pub rho: f64,
    /// `K x`.
    image: Array2<f64>,
    pub z: Array2<f64>,
    u: Array2<f64>,
}

impl<'a> Split<'a> {
    pub fn new(term: &'a mut Term, x: ArrayView2<f64>) -> Self {
        let image = term.matrix.times(x);
        let (z, u) = (image.clone(), Array2::zeros(image.dim()));
        Self { matrix: &term.matrix, function: &mut *term.function, rho: 1.0, image, z, u }
    }

    /// Adds `rho K'(z - u - K x)`.
    pub fn pull(&self, g: &mut Array2<f64>) {
        let gap = Zip::from(&self.z).and(&self.u).and(&self.image).map_collect(|z, u, image| z - u - image);
        g.scaled_add(self.rho, &self.matrix.transposed_times(gap.view()));
    }

    /// The steps of `z` and `u`.
    pub fn advance(&mut self, x: ArrayView2<f64>) {
        self.image = self.matrix.times(x);
        let relaxation = if self.function.is_point() { 1.0 } else { RELAXATION };
        Zip::from(&mut self.z).and(&mut self.u).and(&self.image).for_each(|z, u, image| {
            *u += *z + relaxation * (image - *z);
            *z = *u;
        });
        self.function.step(&mut self.z, self.rho);
        self.u -= &self.z;
    }

    /// `rho K'u`.
    pub fn force(&self) -> Array2<f64> {
        self.matrix.transposed_times(self.u.view()) * self.rho
    }

    /// `|K x - z|`, against the larger of the two.
    pub fn primal_residual(&self, floor: &Array1<f64>) -> f64 {
        let sizes = larger(larger(lengths(self.image.view()), &lengths(self.z.view())), floor);
        worst_ratio(&(&self.image - &self.z), &sizes)
    }

    /// For a seminorm, `g(K x)` and what `K x - z` costs: this term's part of the duality gap.
    pub fn value_and_gap(&self) -> Option<(f64, f64)> {
        let value = self.function.seminorm(self.image.view())?;
        Some((value, value - self.rho * inner(&self.u, &self.image)))
    }

    /// Moves `rho` towards where the two residuals are equal, and says whether it did.
    pub fn balance(&mut self, primal: f64, dual: f64) -> bool {
        let rho = (self.rho * (primal / dual).sqrt().clamp(0.1, 10.0)).clamp(RHO.0, RHO.1);
        let worthwhile = rho > 2.0 * self.rho || rho < self.rho / 2.0;
        if worthwhile {
            self.u *= self.rho / rho;
            self.rho = rho;
        }
        worthwhile
    }
}

pub fn inner(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    Zip::from(a).and(b).fold(0.0, |sum, a, b| sum + a * b)
}

pub fn larger(mut a: Array1<f64>, b: &Array1<f64>) -> Array1<f64> {
    a.zip_mut_with(b, |a, b| *a = a.max(*b));
    a
}

/// The largest ratio of a column's length to its size. Nothing over nothing counts as 0.
pub fn worst_ratio(vectors: &Array2<f64>, sizes: &Array1<f64>) -> f64 {
    largest(&(lengths(vectors.view()) / sizes))
}
