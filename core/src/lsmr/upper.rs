//! Reduction to upper bidiagonal form, `rho p = A v - theta p` and `theta v = A'p - rho v`: "Bidiag 2"
//! in Paige and Saunders, "LSQR" (1982), with rotations that fold in the damping.
//!
//! It starts from `A'b` alone, as iterative refinement must, yet never rounds `A'A` or a product with it.

use super::iterate::Carried;
use super::{Factors, Operator, Process, Real, Vectors};

/// The state of the reduction.
pub struct UpperBidiagonal<A, V: Vectors> {
    a: A,
    damp_squared: V::Real,
    first_norm: V::Real,
    v: V,
    /// `p` and the undamped `theta`, from the first step on.
    old: Option<(V, V::Real)>,
    /// What the damping of this and all earlier columns adds to the next `rho^2`.
    delta_squared: V::Real,
}

impl<A: Operator<V>, V: Vectors> UpperBidiagonal<A, V> {
    /// Starts from `A'b`.
    pub fn new(a: A, projected: V, damp_squared: V::Real) -> Self {
        let (v, first_norm) = projected.normalise();
        Self { a, damp_squared, first_norm, v, old: None, delta_squared: damp_squared }
    }
}

impl<A: Operator<V>, V: Vectors> Process for UpperBidiagonal<A, V> {
    type Vectors = V;

    fn first_norm(&self) -> V::Real {
        self.first_norm
    }

    fn v(&self) -> &V {
        &self.v
    }

    fn advance(&mut self) -> Factors<V::Real> {
        let mut w = self.a.apply(&self.v);
        if let Some((p, theta)) = &self.old {
            w = w.shift(*theta, p);
        }
        let (p, rho) = w.normalise_remainder(1.0);
        let w = self.a.apply_transposed(&p).shift(rho.constant(0.0) - rho, &self.v);
        let (v, theta) = w.normalise_remainder(-1.0);
        (self.v, self.old) = (v, Some((p, theta)));

        let rho_squared = rho * rho + self.delta_squared;
        let rho_inverse = rho_squared.rsqrt();
        let ratio = theta * rho_inverse;
        self.delta_squared = self.damp_squared + self.delta_squared * ratio * ratio;
        Factors { rho: rho_squared * rho_inverse, rho_inverse, theta: rho * ratio, lower: None }
    }
}

impl<A, V: Vectors> Carried<V> for UpperBidiagonal<A, V> {
    fn carried(&mut self) -> (Vec<&mut V>, Vec<&mut V::Real>) {
        let (p, theta) = self.old.as_mut().expect("a step was made");
        (vec![&mut self.v, p], vec![&mut self.damp_squared, &mut self.delta_squared, theta])
    }
}
