//! The second rotation and the updates of `h`, `h_bar` and `x`: steps 5 and 6 of Algorithm 1 in
//! Fong and Saunders, "LSMR: An iterative algorithm for sparse least-squares problems" (2011).

use super::{Real, Vectors};

/// One more row of `R`, the upper bidiagonal factor with `R'R = V'(A'A + damp^2 I)V`.
#[derive(Clone, Copy, Debug)]
pub struct Factors<R> {
    /// The diagonal entry, `rho_k`.
    pub rho: R,
    /// `1 / rho_k`, or 0 once the process has ended.
    pub rho_inverse: R,
    /// The entry beside it, `theta_k+1`.
    pub theta: R,
}

/// Builds an orthonormal basis `v_1, v_2, ...` of the Krylov space of `A'A` and `A'b`.
pub trait Process {
    /// The basis vectors.
    type Vectors: Vectors;

    /// `|A'b|`.
    fn first_norm(&self) -> <Self::Vectors as Vectors>::Real;

    /// The newest basis vector.
    fn v(&self) -> &Self::Vectors;

    /// Extends the basis by one vector.
    fn advance(&mut self) -> Factors<<Self::Vectors as Vectors>::Real>;
}

/// The iterates `x_1, x_2, ...`, each minimising `|A'r|` over the space built so far.
pub struct Lsmr<P: Process<Vectors = V>, V: Vectors> {
    process: P,
    h: V,
    /// `h_bar` and `x`, from the first step on.
    iterates: Option<(V, V)>,
    c_bar: V::Real,
    s_bar: V::Real,
    /// `|A'r|`.
    zeta_bar: V::Real,
    /// Below this, further steps would only fit rounding errors.
    zeta_floor: V::Real,
    /// `1 / (rho rho_bar)` of the step before.
    inverse: V::Real,
}

impl<P: Process<Vectors = V>, V: Vectors> Lsmr<P, V> {
    /// Starts from `x = 0`.
    pub fn new(process: P) -> Self {
        let zeta_bar = process.first_norm();
        let constant = |value| zeta_bar.constant(value);
        Self {
            h: process.v().clone(),
            process,
            iterates: None,
            c_bar: constant(1.0),
            s_bar: constant(0.0),
            zeta_bar,
            zeta_floor: zeta_bar * constant(zeta_bar.epsilon()),
            inverse: constant(1.0),
        }
    }

    /// One iteration.
    pub fn step(self) -> Self {
        let Self { mut process, h, zeta_floor, .. } = self;
        let Factors { rho, rho_inverse, theta } = process.advance();
        let one = rho.constant(1.0);

        let theta_bar = self.s_bar * rho;
        let rho_turned = self.c_bar * rho;
        let rho_bar_inverse = (rho_turned * rho_turned + theta * theta).rsqrt();
        let (c_bar, s_bar) = (rho_turned * rho_bar_inverse, theta * rho_bar_inverse);
        let zeta = c_bar * self.zeta_bar;
        let zeta_bar = (s_bar * self.zeta_bar).above(zeta_floor);
        let inverse = rho_inverse * rho_bar_inverse;

        let iterates = Some(match self.iterates {
            None => (h.clone(), h.clone().times(zeta * inverse)),
            Some((h_bar, x)) => {
                let h_bar = h_bar.combine(theta_bar * rho * self.inverse, &h, one);
                let x = x.combine(one, &h_bar, zeta * inverse);
                (h_bar, x)
            }
        });
        let h = h.combine(theta * rho_inverse, process.v(), one);
        Self { process, h, iterates, c_bar, s_bar, zeta_bar, zeta_floor, inverse }
    }

    /// The iterate after `iterations` more steps, at least one.
    pub fn solve(self, iterations: usize) -> V {
        let last = (1..iterations).fold(self.step(), |lsmr, _| lsmr.step());
        last.iterates.expect("a step was made").1
    }
}
