//! Estimates of `|r|`, `|A'r|`, `|A|` and `cond(A)` from the rotations alone: section 3 of Fong and
//! Saunders (2011). They are those of SciPy's `lsmr`.

use super::{Factors, Turn};

/// What is known of one right-hand side's iterate. With damping, `A` stands for `[A; damp I]`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimates {
    /// `|r|`, where `r = b - A x`.
    pub residual: f64,
    /// `|A'r|`.
    pub normal_residual: f64,
    /// The Frobenius norm of `A` on the space searched so far, without the damping.
    pub matrix: f64,
    /// The condition number of `A`. It is never too high, and often far too low.
    pub condition: f64,
}

/// The recurrences, for one right-hand side.
#[derive(Clone, Debug)]
pub struct Estimator {
    damp_squared: f64,
    /// Without `alpha_bar` and `beta`, a residual below this cannot be told from zero.
    resolution: f64,
    /// The squared residual of LSQR's iterate: the part that damping keeps, and the rest.
    kept: f64,
    rest: f64,
    /// `beta_hat rho` of the coming step.
    coming: f64,
    beta_dot: f64,
    rho_dot: f64,
    tau_tilde: f64,
    theta_tilde: f64,
    zeta: f64,
    trace: f64,
    /// The extremes of `rho_bar`.
    least: f64,
    most: f64,
}

impl Estimator {
    /// Starts from `|b|` and `|A'b|`.
    pub fn new(residual: f64, normal_residual: f64, damp_squared: f64) -> Self {
        Self {
            damp_squared,
            resolution: 1e-7 * residual,
            kept: 0.0,
            rest: residual * residual,
            coming: normal_residual,
            beta_dot: 0.0,
            rho_dot: 1.0,
            tau_tilde: 0.0,
            theta_tilde: 0.0,
            zeta: 0.0,
            trace: 0.0,
            least: f64::INFINITY,
            most: 0.0,
        }
    }

    /// Takes in the next iteration.
    pub fn update(&mut self, turn: &Turn<f64>) -> Estimates {
        let Factors { rho, theta, .. } = turn.factors;
        let rho_bar = turn.rho_bar_inverse.recip();
        let condition = self.most.max(turn.rho_turned) / self.least.min(turn.rho_turned);
        (self.least, self.most) = (self.least.min(rho_bar), self.most.max(rho_bar));

        // The diagonal of R'R - damp^2 I is alpha_k^2 + beta_k+1^2.
        self.trace += rho * rho - self.damp_squared;
        let matrix = self.trace.max(0.0).sqrt();
        self.trace += theta * theta;
        Estimates {
            residual: self.residual(turn, rho_bar),
            normal_residual: turn.zeta_bar,
            matrix,
            condition,
        }
    }

    /// Every other `beta_hat`, `beta_dot`, `zeta` and `tau` has the opposite sign to the paper's.
    fn residual(&mut self, turn: &Turn<f64>, rho_bar: f64) -> f64 {
        let Factors { rho_inverse, theta, lower, .. } = turn.factors;
        let beta_hat = self.coming * rho_inverse;
        self.coming = beta_hat * theta;
        if let Some((alpha_bar_squared, beta)) = lower {
            let share = self.rest / (alpha_bar_squared + self.damp_squared);
            self.kept += share * self.damp_squared;
            self.rest = share * alpha_bar_squared * (beta * rho_inverse).powi(2);
        } else {
            self.rest -= beta_hat * beta_hat;
        }

        let rho_tilde = (self.rho_dot.powi(2) + turn.theta_bar.powi(2)).sqrt();
        let (c, s) = (self.rho_dot / rho_tilde, turn.theta_bar / rho_tilde);
        self.tau_tilde = (self.zeta + self.theta_tilde * self.tau_tilde) / rho_tilde;
        (self.theta_tilde, self.rho_dot, self.zeta) = (s * rho_bar, c * rho_bar, turn.zeta);
        self.beta_dot = s * self.beta_dot + c * beta_hat;
        let tau_dot = (self.zeta + self.theta_tilde * self.tau_tilde) / self.rho_dot;

        let residual = (self.kept + self.rest + (self.beta_dot - tau_dot).powi(2)).max(0.0).sqrt();
        if lower.is_none() && residual < self.resolution { 0.0 } else { residual }
    }
}
