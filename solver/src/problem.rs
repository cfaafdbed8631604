//! A least-squares problem as the engines see it: scaled, and with the means to judge an answer.

use std::borrow::Cow;

use gradless_core::Result;
use gradless_core::lsmr::{Estimates, Stop, Tolerances};
use ndarray::{Array1, Array2, ArrayView2, Axis, CowArray, Ix2};

use crate::float::Column;
use crate::matrix::{Matrix, largest, lengths};
use crate::system::System;
use crate::{Options, Refinement};

/// Norms that need no scaling for LSMR's squares and fourth powers.
const ORDINARY: std::ops::RangeInclusive<f64> = 1e-3..=1e30;
/// The ratio of column lengths past which they are evened out.
const UNEVEN: f64 = 100.0;

/// The power of two that brings `size` to between 1 and 2, or 1 for 0.
pub fn normaliser(size: f64) -> f64 {
    if size > 0.0 { (-size.log2().floor()).clamp(-1022.0, 1023.0).exp2() } else { 1.0 }
}

/// A power of two for each column that brings its largest entry near 1.
fn column_normalisers(
    name: &str,
    cols: usize,
    entries: impl Iterator<Item = (usize, f64)>,
) -> Result<Array1<f64>> {
    let mut most = Array1::<f64>::zeros(cols);
    for (column, value) in entries {
        ensure!(value.is_finite(), "{name} holds a value that is not finite");
        most[column] = most[column].max(value.abs());
    }
    Ok(most.mapv_into(normaliser))
}

/// The length of each column, whatever the range of its squares.
pub fn column_lengths(name: &str, a: &Matrix) -> Result<Array1<f64>> {
    let squares = a.column_squares();
    if squares.iter().all(|squares| squares.is_normal()) {
        return Ok(squares.mapv_into(f64::sqrt));
    }
    let factors = column_normalisers(name, a.dim().1, a.entries().map(|(_, j, value)| (j, value)))?;
    let mut squares = Array1::<f64>::zeros(factors.len());
    a.entries().for_each(|(_, j, value)| squares[j] += (value * factors[j]).powi(2));
    let lengths = squares.mapv_into(f64::sqrt) / factors;
    ensure!(
        lengths.iter().all(|length| length.is_finite()),
        "a column of {name} is longer than {:e}",
        f64::MAX
    );
    Ok(lengths)
}

/// The Euclidean norm, whatever the range of the squares.
pub fn norm<'a>(values: impl IntoIterator<Item = &'a f64> + Clone) -> f64 {
    let factor = normaliser(largest(values.clone()));
    values.into_iter().map(|value| (value * factor).powi(2)).sum::<f64>().sqrt() / factor
}

/// `min |a x - b|^2 + |ridge x|^2`. The caller's `x` is this one times `a_scale`, over `b_scale`.
pub struct Problem<'a> {
    pub a: Cow<'a, Matrix>,
    pub b: CowArray<'a, f64, Ix2>,
    pub ridge: Option<Matrix>,
    /// What each column of `A` was multiplied by.
    pub a_scale: Array1<f64>,
    /// Whether those factors differ.
    pub columns_scaled: bool,
    /// What each column of `B` was multiplied by.
    pub b_scale: Array1<f64>,
    pub b_lengths: Array1<f64>,
    /// `|a|_F`.
    pub frobenius: f64,
    /// That with the ridge's largest entry added in squares.
    whole: f64,
    pub tolerances: Tolerances,
    /// The most iterations.
    pub limit: usize,
}

/// What an `x` leaves, for each right-hand side.
pub struct Residuals {
    /// `|b - a x|`.
    pub plain: Array1<f64>,
    /// The same with `|ridge x|` added in squares.
    pub damped: Array1<f64>,
    /// `a'(b - a x) - ridge^2 x`.
    pub gradient: Array2<f64>,
    /// Its length.
    pub normal: Array1<f64>,
    /// `|x|`.
    pub x: Array1<f64>,
}

/// Where an engine ended. Every column has a claim.
pub struct Reached {
    pub x: Array2<f64>,
    pub residuals: Residuals,
    pub columns: Vec<Column>,
    pub refinement: Option<Refinement>,
}

impl<'a> Problem<'a> {
    pub fn new(a: &'a Matrix, b: ArrayView2<'a, f64>, options: &Options, limit: usize) -> Result<Self> {
        let ((rows, cols), damp) = (a.dim(), options.damp);
        let own = column_lengths("A", a)?;
        let damped = own.mapv(|length| length.hypot(damp));
        let longest = largest(&damped);
        let uneven = || rows >= cols && (0..cols).any(|j| own[j] > 0.0 && damped[j] * UNEVEN < longest);
        let columns_scaled = options.scale_columns.unwrap_or_else(uneven);
        let a_scale = match columns_scaled {
            true => damped.mapv_into(normaliser),
            false => {
                Array1::from_elem(cols, if ORDINARY.contains(&longest) { 1.0 } else { normaliser(longest) })
            }
        };
        let unscaled = a_scale.iter().all(|&factor| factor == 1.0);
        let a = if unscaled { Cow::Borrowed(a) } else { Cow::Owned(a.scale_columns(a_scale.view())) };

        let (mut b, mut b_lengths) = (CowArray::from(b), lengths(b));
        let mut b_scale = Array1::ones(b.ncols());
        if !b_lengths.iter().all(|length| ORDINARY.contains(length)) {
            b_scale =
                column_normalisers("B", b.ncols(), b.indexed_iter().map(|((_, j), &value)| (j, value)))?;
            b = (&b * &b_scale).into();
            b_lengths = lengths(b.view());
        }
        let frobenius = norm(&(own * &a_scale));
        Ok(Self {
            a,
            b,
            ridge: (damp > 0.0).then(|| Matrix::Diagonal(&a_scale * damp)),
            frobenius,
            whole: frobenius.hypot(damp * largest(&a_scale)),
            a_scale,
            columns_scaled,
            b_scale,
            b_lengths,
            tolerances: options.tolerances(),
            limit,
        })
    }

    /// `[a; ridge]`.
    pub fn system(&self) -> System<'_> {
        System { blocks: [&*self.a].into_iter().chain(&self.ridge).map(|block| (1.0, block)).collect() }
    }

    /// The caller's `x` in this problem's scale.
    pub fn inward(&self, x: Array2<f64>) -> Array2<f64> {
        x / self.a_scale.view().insert_axis(Axis(1)) * &self.b_scale
    }

    /// This problem's `x` in the caller's scale.
    pub fn outward(&self, x: Array2<f64>) -> Array2<f64> {
        x * self.a_scale.view().insert_axis(Axis(1)) / &self.b_scale
    }

    /// Zero answers a zero right-hand side, whatever the start.
    pub fn settle_zeros(&self, x: &mut Array2<f64>) {
        let zeros = x.columns_mut().into_iter().zip(&self.b_lengths).filter(|(_, length)| **length == 0.0);
        zeros.for_each(|(mut column, _)| column.fill(0.0));
    }

    pub fn residuals(&self, x: ArrayView2<f64>) -> Residuals {
        let (plain, mut gradient) = self.a.residual(self.b.view(), x);
        let mut damped = plain.clone();
        if let Some(ridge) = &self.ridge {
            let pull = ridge.times(x);
            damped.zip_mut_with(&lengths(pull.view()), |length, more| *length = length.hypot(*more));
            gradient -= &ridge.times(pull.view());
        }
        Residuals { plain, damped, normal: lengths(gradient.view()), gradient, x: lengths(x) }
    }

    /// The errors that rounding leaves in a right-hand side's `|r|` and `|A'r|`.
    pub fn rounding(&self, residuals: &Residuals, index: usize) -> (f64, f64) {
        let in_residual = 2.0 * f64::EPSILON * (self.b_lengths[index] + self.whole * residuals.x[index]);
        (in_residual, self.whole * in_residual)
    }

    /// The rule that a right-hand side's true residuals meet, if `|A|` is taken to be `matrix`.
    pub fn met(&self, residuals: &Residuals, index: usize, matrix: f64) -> Option<Stop> {
        let (residual, normal_residual) = (residuals.damped[index], residuals.normal[index]);
        let (noise, normal_noise) = self.rounding(residuals, index);
        let exact = Estimates { residual, normal_residual, matrix, condition: 0.0 };
        let tested = self.tolerances.test(&exact, self.b_lengths[index], residuals.x[index]);
        tested.or((residual <= noise).then_some(Stop::SolvedToRounding)).or_else(|| {
            let allowed = self.tolerances.atol * matrix * residual + normal_noise;
            (normal_residual <= allowed).then_some(Stop::LeastSquaresToRounding)
        })
    }
}
