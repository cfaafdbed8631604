//! LSMR's numbers and vectors in `f64`, computed at once, for `N` right-hand sides.

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

use gradless_core::lsmr::{Real, Vectors};
use ndarray::ArrayView2;

use crate::matrix::kernels;
use crate::matrix::{Matrix, Side};

/// A number for each right-hand side.
#[derive(Clone, Copy, Debug)]
pub struct Lanes<const N: usize>(pub [f64; N]);

impl<const N: usize> Lanes<N> {
    pub fn all(value: f64) -> Self {
        Self([value; N])
    }

    fn zip(self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        Self(from_fn(|lane| f(self.0[lane], other.0[lane])))
    }
}

macro_rules! operator {
    ($name:ident, $method:ident) => {
        impl<const N: usize> $name for Lanes<N> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

impl<const N: usize> Real for Lanes<N> {
    fn constant(self, value: f64) -> Self {
        Self::all(value)
    }

    fn epsilon(self) -> f64 {
        f64::EPSILON
    }

    fn rsqrt(self) -> Self {
        Self(self.0.map(|value| if value > 0.0 { value.sqrt().recip() } else { 0.0 }))
    }

    fn max(self, other: Self) -> Self {
        self.zip(other, f64::max)
    }

    fn above(self, floor: Self) -> Self {
        self.zip(floor, |value, floor| if value > floor { value } else { 0.0 })
    }
}

/// `N` vectors, stored entry after entry.
#[derive(Clone, Debug)]
pub struct Panel<const N: usize>(pub Vec<f64>);

impl<const N: usize> Panel<N> {
    /// From up to `N` columns.
    pub fn of(columns: ArrayView2<f64>) -> Self {
        Self(crate::matrix::pack::<N>(columns))
    }

    pub fn view(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape((self.0.len() / N, N), &self.0).expect("N columns")
    }

    /// `weight matrix x`.
    pub fn product(weight: f64, matrix: &Matrix, side: Side, x: &[f64]) -> Self {
        let product = Self(matrix.apply::<N>(side, x));
        if weight == 1.0 { product } else { product.times(Lanes::all(weight)) }
    }

    pub fn plus(self, other: Self) -> Self {
        self.shift(Lanes::all(1.0), &other)
    }

    pub fn above(mut self, lower: Self) -> Self {
        self.0.extend(lower.0);
        self
    }
}

impl<const N: usize> Vectors for Panel<N> {
    type Real = Lanes<N>;

    fn times(mut self, c: Lanes<N>) -> Self {
        kernels::scale(&mut self.0, c.0);
        self
    }

    fn combine(mut self, a: Lanes<N>, other: &Self, b: Lanes<N>) -> Self {
        kernels::combine(&mut self.0, a.0, &other.0, b.0);
        self
    }

    fn shift(self, c: Lanes<N>, basis: &Self) -> Self {
        self.combine(Lanes::all(1.0), basis, c)
    }

    fn dot(&self, other: &Self) -> Lanes<N> {
        Lanes(kernels::fold(kernels::products(&self.0, &other.0)))
    }

    fn normalise(self) -> (Self, Lanes<N>) {
        self.normalise_remainder(1.0)
    }

    // A remainder of rounding errors is kept, as in SciPy: the stopping rules end the process.
    fn normalise_remainder(self, sign: f64) -> (Self, Lanes<N>) {
        let squares = self.dot(&self);
        (self.times(squares.rsqrt() * Lanes::all(sign)), Lanes(squares.0.map(f64::sqrt)))
    }
}
