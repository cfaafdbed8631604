//! Golub-Kahan bidiagonalisation, `beta u = A v - alpha u` and `alpha v = A'u - beta v`, with the
//! rotations that fold in the damping and make the factor upper bidiagonal.
//!
//! It costs two products with `A` an iteration and does not square the condition number.

use super::iterate::Carried;
use super::{Factors, Process, Real, Vectors};

/// A matrix, known by its products.
pub trait Operator<V> {
    /// `A v`.
    fn apply(&self, v: &V) -> V;
    /// `A'u`.
    fn apply_transposed(&self, u: &V) -> V;
}

/// The state of the bidiagonalisation.
pub struct GolubKahan<A, V: Vectors> {
    a: A,
    damp_squared: V::Real,
    first_norm: V::Real,
    u: V,
    v: V,
    alpha: V::Real,
    alpha_bar_squared: V::Real,
}

impl<A: Operator<V>, V: Vectors> GolubKahan<A, V> {
    /// Starts from the right-hand sides `b`.
    pub fn new(a: A, b: V, damp_squared: V::Real) -> Self {
        let (u, beta) = b.normalise();
        let (v, alpha) = a.apply_transposed(&u).normalise_remainder(1.0);
        Self { a, damp_squared, first_norm: alpha * beta, u, v, alpha, alpha_bar_squared: alpha * alpha }
    }
}

impl<A: Operator<V>, V: Vectors> Process for GolubKahan<A, V> {
    type Vectors = V;

    fn first_norm(&self) -> V::Real {
        self.first_norm
    }

    fn v(&self) -> &V {
        &self.v
    }

    fn advance(&mut self) -> Factors<V::Real> {
        let minus_alpha = self.alpha.constant(0.0) - self.alpha;
        let (u, beta) = self.a.apply(&self.v).shift(minus_alpha, &self.u).normalise_remainder(-1.0);
        let (v, alpha) = self.a.apply_transposed(&u).shift(beta, &self.v).normalise_remainder(1.0);
        (self.u, self.v, self.alpha) = (u, v, alpha);

        let lower = Some((self.alpha_bar_squared, beta));
        let alpha_hat_squared = self.alpha_bar_squared + self.damp_squared;
        let rho_squared = alpha_hat_squared + beta * beta;
        let rho_inverse = rho_squared.rsqrt();
        let ratio = alpha * rho_inverse;
        self.alpha_bar_squared = alpha_hat_squared * ratio * ratio;
        Factors { rho: rho_squared * rho_inverse, rho_inverse, theta: beta * ratio, lower }
    }
}

impl<A, V: Vectors> Carried<V> for GolubKahan<A, V> {
    fn carried(&mut self) -> (Vec<&mut V>, Vec<&mut V::Real>) {
        let reals = vec![&mut self.damp_squared, &mut self.alpha, &mut self.alpha_bar_squared];
        (vec![&mut self.u, &mut self.v], reals)
    }
}
