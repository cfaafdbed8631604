//! LSMR's vectors as recorded matrices of words.
//!
//! A basis vector has a norm of [`UNIT`] words, and operators are scaled to a norm under 2, so their
//! products fit a word. Every other vector keeps a norm of at most `UNIT` words by coarsening its
//! unit as the triangle inequality demands.

use super::{Operator, Real, Vectors};
use crate::arith::scalar::ScalarOp;
use crate::program::{Matrix, Scalars, Scaled};

/// The norm of a basis vector, in words.
pub const UNIT: f64 = 16384.0;

impl Real for Scalars<'_> {
    fn constant(self, value: f64) -> Self {
        self.builder().constant(value)
    }

    fn epsilon(self) -> f64 {
        self.builder().precision().noise() / UNIT
    }

    fn rsqrt(self) -> Self {
        Scalars::rsqrt(self)
    }

    fn max(self, other: Self) -> Self {
        Scalars::max(self, other)
    }

    fn above(self, floor: Self) -> Self {
        self.apply(ScalarOp::Above, floor)
    }
}

impl<'b> Scaled<'b> {
    fn normalise_by(self, squares: Scalars<'b>, sign: f64) -> (Self, Scalars<'b>) {
        let inverse = squares.rsqrt();
        (Self::new(self.words.scale(inverse * (sign * UNIT)), 1.0 / UNIT), squares * inverse * self.unit)
    }
}

impl<'b> Vectors for Scaled<'b> {
    type Real = Scalars<'b>;

    fn times(self, c: Self::Real) -> Self {
        Scaled::times(self, c)
    }

    fn combine(self, a: Self::Real, other: &Self, b: Self::Real) -> Self {
        let (own, added) = (a * self.unit, b * other.unit);
        let unit = own + added;
        let share = own * unit.recip();
        let rest = share.constant(1.0) - share;
        Self { words: other.words.scale_add(rest, self.words.scale(share)), unit }
    }

    fn shift(self, c: Self::Real, basis: &Self) -> Self {
        Self {
            words: basis.words.scale_add(c * (basis.unit * self.unit.recip()), self.words),
            unit: self.unit,
        }
    }

    fn dot(&self, other: &Self) -> Self::Real {
        self.words.dots(other.words) * (self.unit * other.unit)
    }

    fn normalise(self) -> (Self, Self::Real) {
        self.normalise_by(self.words.squares(), 1.0)
    }

    fn normalise_remainder(self, sign: f64) -> (Self, Self::Real) {
        let builder = self.words.builder();
        let floor = (self.words.rows() + 4) as f64 * builder.precision().noise().powi(2) / 2.0;
        self.normalise_by(self.words.squares().above(builder.constant(floor)), sign)
    }
}

/// The operator `words * scale`.
#[derive(Clone, Copy, Debug)]
pub struct WordOperator<'b> {
    /// The stored matrix.
    pub words: Matrix<'b>,
    /// A power of two that brings its norm under 2.
    pub scale: Scalars<'b>,
}

impl<'b> WordOperator<'b> {
    /// Scales `words`, given a bound on its squared norm.
    pub fn bounded(words: Matrix<'b>, norm_squared: Scalars<'b>) -> Self {
        Self { words, scale: (norm_squared.rsqrt() * 1.9).as_scale() }
    }
}

impl<'b> Operator<Scaled<'b>> for WordOperator<'b> {
    fn apply(&self, v: &Scaled<'b>) -> Scaled<'b> {
        Scaled { words: self.words.times(v.words, self.scale), unit: v.unit }
    }

    fn apply_transposed(&self, u: &Scaled<'b>) -> Scaled<'b> {
        Scaled { words: self.words.t().times(u.words, self.scale), unit: u.unit }
    }
}
