//! What LSMR asks of numbers and vectors.

use std::ops::{Add, Mul, Sub};

/// One real number for each right-hand side.
pub trait Real: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    /// A constant of the same kind.
    fn constant(self, value: f64) -> Self;
    /// The relative size of a rounding error in a unit vector.
    fn epsilon(self) -> f64;
    /// `1 / sqrt`, or 0 where it is not positive.
    fn rsqrt(self) -> Self;
    /// The larger.
    fn max(self, other: Self) -> Self;
    /// Itself where it exceeds `floor`, else 0.
    fn above(self, floor: Self) -> Self;
}

/// One vector for each right-hand side.
pub trait Vectors: Clone {
    /// Their coefficients.
    type Real: Real;

    /// `c self`, for `c >= 0`.
    fn times(self, c: Self::Real) -> Self;

    /// `a self + b other`, for `a, b >= 0`.
    fn combine(self, a: Self::Real, other: &Self, b: Self::Real) -> Self;

    /// `self + c basis`, where `self` came from an operator and the sum is no longer than the
    /// operator's norm.
    fn shift(self, c: Self::Real, basis: &Self) -> Self;

    /// The inner products.
    fn dot(&self, other: &Self) -> Self::Real;

    /// Unit vectors along `self`, and the lengths. Zero stays zero.
    fn normalise(self) -> (Self, Self::Real);

    /// Unit vectors along `sign self`, and the lengths, where `self` is what remains after
    /// cancellation. A remainder of mere rounding errors becomes zero, which ends the process.
    fn normalise_remainder(self, sign: f64) -> (Self, Self::Real);
}
