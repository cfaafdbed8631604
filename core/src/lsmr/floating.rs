//! LSMR's vectors in block floating point, for solves of hundreds of iterations.
//!
//! Each column's largest word is measured and kept near full scale, and is only ever rescaled by a
//! power of two. That takes two more operations a vector than [`super::words`], and keeps the bits that
//! its bounds give away as vectors grow long and iterations many.

use super::{Operator, Real, Vectors};
use crate::arith::scalar::ScalarOp;
use crate::program::{FULL_SCALE, Matrix, Merge, Scalars};

/// The largest power of two that a map can multiply by.
const LARGEST_GAIN: f64 = 16384.0;
/// A few times the relative error of a map's gain.
const GAIN_ERROR: f64 = 1.0 / 4096.0;

/// The real matrix `words * unit`.
#[derive(Clone, Copy, Debug)]
pub struct Floating<'b> {
    pub words: Matrix<'b>,
    pub unit: Scalars<'b>,
    /// The largest magnitude among each column's words.
    pub peak: Scalars<'b>,
    /// The length of what the last `shift` added.
    cancelled: Scalars<'b>,
}

fn power_of_two(value: Scalars<'_>) -> Scalars<'_> {
    value.apply(ScalarOp::PowerOfTwo, value.constant(0.0))
}

/// The exact reciprocal of a power of two.
fn inverse(power: Scalars<'_>) -> Scalars<'_> {
    power_of_two(power.recip() * 1.5)
}

impl<'b> Floating<'b> {
    /// Measures `words`.
    pub fn new(words: Matrix<'b>, unit: Scalars<'b>) -> Self {
        let peak = words.map(-1.0, Merge::Max, words).clamping().maxima();
        Self { words, unit, peak, cancelled: unit.constant(0.0) }
    }

    /// `a self + b other`, with the words of `self` magnified at most `most` times.
    fn add(self, a: Scalars<'b>, other: &Self, b: Scalars<'b>, most: f64) -> Self {
        let (own, added) = (a * self.unit * self.peak.at_most(1.0), b * other.unit);
        let finest = (own * self.peak + added.max(-added) * other.peak) * FULL_SCALE.recip();
        let gain = power_of_two((own * finest.recip()).at_most(most));
        let unit = (own * inverse(gain)).max(finest);
        Self::new(other.words.scale_add(added * unit.recip(), self.words.scale(gain)), unit)
    }

    fn normalise_by(self, squares: Scalars<'b>, sign: f64) -> (Self, Scalars<'b>) {
        let gain =
            power_of_two((self.peak.recip() * FULL_SCALE).at_most(LARGEST_GAIN)) * squares.at_most(1.0);
        let root = squares.rsqrt();
        let (words, unit, peak) = (self.words.scale(gain * sign), root * inverse(gain), self.peak * gain);
        (Self { words, unit, peak, cancelled: unit.constant(0.0) }, squares * root * self.unit)
    }
}

impl<'b> Vectors for Floating<'b> {
    type Real = Scalars<'b>;

    fn times(self, c: Self::Real) -> Self {
        Self { unit: self.unit * c, ..self }
    }

    fn combine(self, a: Self::Real, other: &Self, b: Self::Real) -> Self {
        self.add(a, other, b, LARGEST_GAIN)
    }

    fn shift(self, c: Self::Real, basis: &Self) -> Self {
        // Unmagnified, the product's rounding errors stay under a word, where a remainder is judged.
        Self { cancelled: c, ..self.add(c.constant(1.0), basis, c, 1.0) }
    }

    fn dot(&self, other: &Self) -> Self::Real {
        self.words.dots(other.words) * (self.unit * other.unit)
    }

    fn normalise(self) -> (Self, Self::Real) {
        self.normalise_by(self.words.squares(), 1.0)
    }

    fn normalise_remainder(self, sign: f64) -> (Self, Self::Real) {
        let left_over = self.cancelled * self.unit.recip() * GAIN_ERROR;
        let floor = left_over * left_over + (self.words.rows() + 4) as f64 / 2.0;
        self.normalise_by(self.words.squares().above(floor), sign)
    }
}

/// What bounds a product, in words: the largest 1-norm and 2-norm among the vectors on its left.
#[derive(Clone, Copy, Debug)]
pub struct Reach<'b> {
    pub sum: Scalars<'b>,
    pub length: Scalars<'b>,
}

impl<'b> Reach<'b> {
    /// The largest scale under which the product with a unit vector cannot saturate.
    fn scale(self, v: &Floating<'b>) -> Scalars<'b> {
        let bound = (self.sum * v.peak).apply(ScalarOp::Min, self.length * v.unit.recip());
        (bound.largest().recip() * FULL_SCALE).as_scale()
    }
}

/// The operator `words * unit`, for unit vectors.
#[derive(Clone, Copy, Debug)]
pub struct FloatingOperator<'b> {
    pub words: Matrix<'b>,
    pub unit: f64,
    pub rows: Reach<'b>,
    pub columns: Reach<'b>,
}

impl<'b> Operator<Floating<'b>> for FloatingOperator<'b> {
    fn apply(&self, v: &Floating<'b>) -> Floating<'b> {
        let scale = self.rows.scale(v);
        Floating::new(self.words.times(v.words, scale), v.unit * (inverse(scale) * self.unit))
    }

    fn apply_transposed(&self, u: &Floating<'b>) -> Floating<'b> {
        let scale = self.columns.scale(u);
        Floating::new(self.words.t().times(u.words, scale), u.unit * (inverse(scale) * self.unit))
    }
}
