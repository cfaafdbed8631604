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
    /// `alpha_bar_k^2` and `beta_k+1`, where the process began from `b`. They give `|r|` without
    /// cancellation.
    pub lower: Option<(R, R)>,
}

/// The numbers of one iteration from which [`super::Estimator`] works.
#[derive(Clone, Copy, Debug)]
pub struct Turn<R> {
    pub(super) factors: Factors<R>,
    pub(super) theta_bar: R,
    pub(super) rho_turned: R,
    pub(super) rho_bar_inverse: R,
    pub(super) zeta: R,
    pub(super) zeta_bar: R,
}

impl<R> Turn<R> {
    /// The same with `f` applied to each number, such as to pick one right-hand side.
    pub fn map<S>(&self, f: impl Fn(&R) -> S) -> Turn<S> {
        let Factors { rho, rho_inverse, theta, lower } = &self.factors;
        let lower = lower.as_ref().map(|(alpha_bar_squared, beta)| (f(alpha_bar_squared), f(beta)));
        Turn {
            factors: Factors { rho: f(rho), rho_inverse: f(rho_inverse), theta: f(theta), lower },
            theta_bar: f(&self.theta_bar),
            rho_turned: f(&self.rho_turned),
            rho_bar_inverse: f(&self.rho_bar_inverse),
            zeta: f(&self.zeta),
            zeta_bar: f(&self.zeta_bar),
        }
    }
}

/// Everything that one iteration hands to the next and may change, always in the same order.
pub(super) trait Carried<V: Vectors> {
    fn carried(&mut self) -> (Vec<&mut V>, Vec<&mut V::Real>);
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

    /// Goes on however small `|A'r|` becomes, for a caller that applies its own stopping rules.
    pub fn without_floor(self) -> Self {
        Self { zeta_floor: self.zeta_floor.constant(0.0), ..self }
    }

    /// `|A'r|`, by recurrence.
    pub fn normal_residual(&self) -> V::Real {
        self.zeta_bar
    }

    /// The iterate, from the first step on.
    pub fn x(&self) -> Option<&V> {
        self.iterates.as_ref().map(|(_, x)| x)
    }

    /// One iteration.
    pub fn step(self) -> Self {
        self.turn().0
    }

    /// One iteration, and its rotations.
    pub fn turn(self) -> (Self, Turn<V::Real>) {
        let Self { mut process, h, zeta_floor, .. } = self;
        let factors = process.advance();
        let Factors { rho, rho_inverse, theta, .. } = factors;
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
        let turn = Turn { factors, theta_bar, rho_turned, rho_bar_inverse, zeta, zeta_bar };
        (Self { process, h, iterates, c_bar, s_bar, zeta_bar, zeta_floor, inverse }, turn)
    }

    /// The iterate and its residual `A'r`, which lies along `h`. At least one step has been made.
    pub fn with_residual(self) -> (V, V) {
        (self.iterates.expect("a step was made").1, self.h.times(self.zeta_bar * self.c_bar))
    }

    /// The iterate after `iterations` more steps, at least one.
    pub fn solve(self, iterations: usize) -> V {
        let last = (1..iterations).fold(self.step(), |lsmr, _| lsmr.step());
        last.iterates.expect("a step was made").1
    }
}

impl<P: Process<Vectors = V> + Carried<V>, V: Vectors> Carried<V> for Lsmr<P, V> {
    fn carried(&mut self) -> (Vec<&mut V>, Vec<&mut V::Real>) {
        let (mut vectors, mut reals) = self.process.carried();
        vectors.push(&mut self.h);
        vectors.extend(self.iterates.iter_mut().flat_map(|(h_bar, x)| [h_bar, x]));
        reals.extend([&mut self.c_bar, &mut self.s_bar, &mut self.inverse]);
        reals.extend([&mut self.zeta_bar, &mut self.zeta_floor]);
        (vectors, reals)
    }
}
