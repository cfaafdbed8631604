//! Dense, sparse and diagonal matrices, and their products.

mod dense;
pub(crate) mod kernels;
mod sparse;

use gradless_core::Result;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
pub use sparse::Sparse;

/// The most rows or columns.
pub const MAX_SIDE: usize = 1 << 26;
/// The most entries of a matrix that is stored whole.
pub const MAX_DENSE: usize = 1 << 28;

/// Right-hand sides that go through a product together.
pub(crate) const LANES: usize = 8;

/// Refuses to store a matrix of this shape whole, if it is past the limit.
pub(crate) fn check_dense(name: &str, rows: usize, cols: usize) -> Result<()> {
    let fits = rows.saturating_mul(cols) <= MAX_DENSE;
    ensure!(fits, "{name} would be a dense {rows} x {cols} matrix; the limit is {MAX_DENSE} entries");
    Ok(())
}

/// The length of each column.
pub(crate) fn lengths(vectors: ArrayView2<f64>) -> Array1<f64> {
    dense::column_squares(vectors).mapv_into(f64::sqrt)
}

/// The largest magnitude.
pub(crate) fn largest<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values.into_iter().fold(0.0, |most, value| value.abs().max(most))
}

/// A real matrix.
#[derive(Clone, Debug)]
pub enum Matrix {
    /// Every entry.
    Dense(Array2<f64>),
    /// The entries that are not zero.
    Sparse(Sparse),
    /// The diagonal of a square matrix.
    Diagonal(Array1<f64>),
}

/// Which way a matrix multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Plain,
    Transposed,
}

impl Matrix {
    /// The identity of order `n`.
    pub fn identity(n: usize) -> Self {
        Self::Diagonal(Array1::ones(n))
    }

    /// Its rows and columns.
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Dense(a) => a.dim(),
            Self::Sparse(a) => a.dim(),
            Self::Diagonal(d) => (d.len(), d.len()),
        }
    }

    /// How many values it stores.
    pub fn stored(&self) -> usize {
        match self {
            Self::Dense(a) => a.len(),
            Self::Sparse(a) => a.stored(),
            Self::Diagonal(d) => d.len(),
        }
    }

    /// Each stored value, after its row and column.
    pub fn entries(&self) -> Box<dyn Iterator<Item = (usize, usize, f64)> + '_> {
        match self {
            Self::Dense(a) => Box::new(a.indexed_iter().map(|((i, j), &value)| (i, j, value))),
            Self::Sparse(a) => Box::new(a.entries()),
            Self::Diagonal(d) => Box::new(d.iter().enumerate().map(|(i, &value)| (i, i, value))),
        }
    }

    /// All its entries.
    pub fn into_dense(self) -> Result<Array2<f64>> {
        if let Self::Dense(a) = self {
            return Ok(a);
        }
        check_dense("this", self.dim().0, self.dim().1)?;
        let mut a = Array2::zeros(self.dim());
        self.entries().for_each(|(i, j, value)| a[[i, j]] = value);
        Ok(a)
    }

    /// The same matrix in the storage that multiplies fastest.
    pub fn compacted(self) -> Self {
        let (rows, cols) = self.dim();
        if rows == cols && self.entries().all(|(i, j, value)| i == j || value == 0.0) {
            let mut diagonal = Array1::zeros(rows);
            self.entries().for_each(|(i, _, value)| diagonal[i] += value);
            return Self::Diagonal(diagonal);
        }
        match &self {
            Self::Dense(a) if a.iter().filter(|value| **value != 0.0).count() < a.len() / 16 => {
                Self::Sparse(Sparse::of(rows, cols, self.entries()))
            }
            _ => self,
        }
    }

    /// `A x`.
    pub fn times(&self, x: ArrayView2<f64>) -> Array2<f64> {
        self.product(Side::Plain, x)
    }

    /// `A'y`.
    pub fn transposed_times(&self, y: ArrayView2<f64>) -> Array2<f64> {
        self.product(Side::Transposed, y)
    }

    fn product(&self, side: Side, x: ArrayView2<f64>) -> Array2<f64> {
        match (self, x.ncols()) {
            (_, 1) => self.by_panels::<1>(side, x),
            (Self::Dense(a), _) => dense::product(a.view(), side, x),
            _ => self.by_panels::<LANES>(side, x),
        }
    }

    fn by_panels<const N: usize>(&self, side: Side, x: ArrayView2<f64>) -> Array2<f64> {
        let rows = if side == Side::Plain { self.dim().0 } else { self.dim().1 };
        let panel = |values: &[f64]| {
            Array2::from_shape_vec((rows, N), self.apply::<N>(side, values)).expect("N columns")
        };
        if let (true, Some(values)) = (x.ncols() == N, x.as_slice()) {
            return panel(values);
        }
        let mut out = Array2::zeros((rows, x.ncols()));
        for (from, mut to) in x.axis_chunks_iter(Axis(1), N).zip(out.axis_chunks_iter_mut(Axis(1), N)) {
            to.assign(&panel(&pack::<N>(from)).slice(s![.., ..from.ncols()]));
        }
        out
    }

    /// The product with `N` vectors, stored entry after entry.
    pub(crate) fn apply<const N: usize>(&self, side: Side, x: &[f64]) -> Vec<f64> {
        match self {
            Self::Dense(a) => dense::apply::<N>(a.view(), side, x),
            Self::Sparse(a) => a.apply::<N>(side, x),
            Self::Diagonal(d) => {
                let rows = x.as_chunks::<N>().0.iter().zip(d.as_slice().expect("an owned vector"));
                rows.map(|(row, d)| row.map(|value| value * d)).collect::<Vec<_>>().into_flattened()
            }
        }
    }

    /// The lengths of the columns of `r = b - A x`, and `A'r`.
    pub(crate) fn residual(&self, b: ArrayView2<f64>, x: ArrayView2<f64>) -> (Array1<f64>, Array2<f64>) {
        if let (Self::Dense(a), 2..) = (self, b.ncols()) {
            return dense::residual(a.view(), b, x);
        }
        let r = &b - &self.times(x);
        (lengths(r.view()), self.transposed_times(r.view()))
    }

    /// `A'A`, where that multiplies faster than `A` and `A'` in turn.
    pub(crate) fn gram(&self) -> Option<Self> {
        match self {
            Self::Dense(a) => (a.ncols() <= a.nrows()).then(|| Self::Dense(dense::gram(a.view()))),
            Self::Sparse(a) => a.gram().map(Self::Sparse),
            Self::Diagonal(d) => Some(Self::Diagonal(d * d)),
        }
    }

    /// The squared length of each column.
    pub(crate) fn column_squares(&self) -> Array1<f64> {
        if let Self::Dense(a) = self {
            return dense::column_squares(a.view());
        }
        let mut squares = Array1::zeros(self.dim().1);
        self.entries().for_each(|(_, j, value)| squares[j] += value * value);
        squares
    }

    /// The matrix with each column multiplied by its factor.
    pub(crate) fn scale_columns(&self, factors: ArrayView1<f64>) -> Self {
        match self {
            Self::Dense(a) => Self::Dense(a * &factors),
            Self::Sparse(a) => Self::Sparse(a.map(|_, j, value| value * factors[j])),
            Self::Diagonal(d) => Self::Diagonal(d * &factors),
        }
    }

    /// `A'`.
    pub fn transposed(&self) -> Self {
        match self {
            Self::Dense(a) => Self::Dense(a.t().as_standard_layout().into_owned()),
            Self::Sparse(a) => Self::Sparse(a.clone().transposed()),
            Self::Diagonal(_) => self.clone(),
        }
    }
}

/// Up to `N` columns as `N` vectors, stored entry after entry.
pub(crate) fn pack<const N: usize>(columns: ArrayView2<f64>) -> Vec<f64> {
    let mut panel = Array2::zeros((columns.nrows(), N));
    panel.slice_mut(s![.., ..columns.ncols()]).assign(&columns);
    panel.into_raw_vec_and_offset().0
}
