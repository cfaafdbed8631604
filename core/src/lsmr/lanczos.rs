//! Lanczos on `G = A'A`, `beta v = G v - alpha v - beta v_old`, with the Cholesky factorisation of
//! its damped tridiagonal. In exact arithmetic this is what Golub-Kahan on `A` gives.
//!
//! It costs one product with a small matrix an iteration, and squares the condition number.

use super::{Factors, Process, Real, Vectors};

/// The state of the tridiagonalisation. `gram` multiplies by `G`, whose norm is about 1.
pub struct Lanczos<G, V: Vectors> {
    gram: G,
    damp_squared: V::Real,
    /// No pivot is smaller in exact arithmetic, or can be told from zero.
    least_pivot: V::Real,
    first_norm: V::Real,
    v: V,
    /// The vector before `v`, and `beta`.
    old: Option<(V, V::Real)>,
    theta: V::Real,
}

impl<G: Fn(&V) -> V, V: Vectors> Lanczos<G, V> {
    /// Starts from `A'b`.
    pub fn new(gram: G, projected: V, damp_squared: V::Real) -> Self {
        let (v, first_norm) = projected.normalise();
        let least_pivot = damp_squared.max(first_norm.constant(first_norm.epsilon()));
        Self { gram, damp_squared, least_pivot, first_norm, v, old: None, theta: first_norm.constant(0.0) }
    }
}

impl<G: Fn(&V) -> V, V: Vectors> Process for Lanczos<G, V> {
    type Vectors = V;

    fn first_norm(&self) -> V::Real {
        self.first_norm
    }

    fn v(&self) -> &V {
        &self.v
    }

    fn advance(&mut self) -> Factors<V::Real> {
        let mut w = (self.gram)(&self.v);
        if let Some((v_old, beta)) = &self.old {
            w = w.shift(*beta, v_old);
        }
        let alpha = w.dot(&self.v);
        let (v, beta) = w.shift(alpha.constant(0.0) - alpha, &self.v).normalise_remainder(-1.0);
        self.old = Some((std::mem::replace(&mut self.v, v), beta));

        let rho_squared = (alpha + self.damp_squared - self.theta * self.theta).max(self.least_pivot);
        let rho_inverse = rho_squared.rsqrt();
        self.theta = beta * rho_inverse;
        Factors { rho: rho_squared * rho_inverse, rho_inverse, theta: self.theta, lower: None }
    }
}
