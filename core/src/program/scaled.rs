//! Matrices whose words are worth an amount that the program computes.

use super::{Matrix, Scalars};

/// The bound that a product's scale is chosen to respect, a little inside the range of a word.
pub const FULL_SCALE: f64 = 32000.0;

/// The real matrix `words * unit`.
#[derive(Clone, Copy, Debug)]
pub struct Scaled<'b> {
    /// The stored words.
    pub words: Matrix<'b>,
    /// What one word is worth: in each column, or in all. Never negative.
    pub unit: Scalars<'b>,
}

impl<'b> Scaled<'b> {
    /// Words of a constant worth.
    pub fn new(words: Matrix<'b>, unit: f64) -> Self {
        Self { words, unit: words.builder().constant(unit) }
    }

    /// The matrix times `factor`, which is not negative. No word changes.
    pub fn times(self, factor: Scalars<'b>) -> Self {
        Self { words: self.words, unit: self.unit * factor }
    }

    /// The same values with one unit for all columns, the coarsest.
    pub fn with_shared_unit(self) -> Self {
        let unit = self.unit.largest();
        Self { words: self.words.scale(self.unit * unit.recip()), unit }
    }

    /// The squared Frobenius norm.
    pub fn norm_squared(self) -> Scalars<'b> {
        (self.words.squares() * self.unit * self.unit).total()
    }
}

/// The largest scale under which no inner product can saturate, by Cauchy-Schwarz, given bounds on
/// the squared norms of the vectors on either side.
pub fn safe_scale<'b>(squares: Scalars<'b>, other_squares: Scalars<'b>) -> Scalars<'b> {
    (squares.rsqrt() * other_squares.rsqrt() * FULL_SCALE).as_scale()
}
