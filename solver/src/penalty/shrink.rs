//! Proximal steps of sums of Euclidean norms, each of which shrinks its group towards zero.

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};

use crate::admm::Proximal;
use crate::{Matrix, Sparse};

/// What is left of a vector of this squared length, after its length is cut by `threshold`.
fn remaining(squares: f64, threshold: f64) -> f64 {
    (1.0 - threshold / squares.sqrt()).max(0.0)
}

/// `sum of weight_g |z_g|` over groups `g` of rows.
pub struct GroupNorms {
    /// Each row's group.
    pub labels: Vec<usize>,
    /// Each group's weight.
    pub weights: Array1<f64>,
    /// Whether a group spans the columns, or each column has its own.
    pub across: bool,
}

impl GroupNorms {
    /// A row for each group.
    fn squares(&self, z: ArrayView2<f64>) -> Array2<f64> {
        let mut squares = Array2::zeros((self.weights.len(), if self.across { 1 } else { z.ncols() }));
        for ((row, column), value) in z.indexed_iter() {
            squares[[self.labels[row], if self.across { 0 } else { column }]] += value * value;
        }
        squares
    }

    pub fn value(&self, z: ArrayView2<f64>) -> f64 {
        self.squares(z).mapv_into(f64::sqrt).sum_axis(Axis(1)).dot(&self.weights)
    }
}

impl Proximal for GroupNorms {
    fn step(&mut self, v: &mut Array2<f64>, rho: f64) {
        let mut shares = self.squares(v.view());
        shares.zip_mut_with(&self.weights.view().insert_axis(Axis(1)), |squares, weight| {
            *squares = remaining(*squares, weight / rho);
        });
        for ((row, column), value) in v.indexed_iter_mut() {
            *value *= shares[[self.labels[row], if self.across { 0 } else { column }]];
        }
    }
}

/// The differences to the next row and to the next column, one above the other, of an image that
/// is stored row after row. They are zero at the far edges.
pub fn gradient(rows: usize, cols: usize) -> Matrix {
    let pixels = rows * cols;
    let down = (0..pixels - cols).map(|at| (at, at, at + cols));
    let right = (0..pixels).filter(|at| (at + 1) % cols != 0).map(|at| (pixels + at, at, at + 1));
    let entries = down.chain(right).flat_map(|(row, from, to)| [(row, from, -1.0), (row, to, 1.0)]);
    Matrix::Sparse(Sparse::of(2 * pixels, pixels, entries))
}

/// `weight` times the sum of the lengths of what [`gradient`] gives for each pixel.
pub struct GradientNorms {
    pub weight: f64,
}

impl Proximal for GradientNorms {
    fn step(&mut self, v: &mut Array2<f64>, rho: f64) {
        let (pixels, threshold) = (v.nrows() / 2, self.weight / rho);
        let (down, right) = v.view_mut().split_at(Axis(0), pixels);
        Zip::from(down).and(right).for_each(|down, right| {
            let share = remaining(*down * *down + *right * *right, threshold);
            (*down, *right) = (*down * share, *right * share);
        });
    }

    fn seminorm(&self, z: ArrayView2<f64>) -> Option<f64> {
        let (down, right) = z.split_at(Axis(0), z.nrows() / 2);
        let total = Zip::from(down)
            .and(right)
            .fold(0.0, |sum, down, right| sum + (down * down + right * right).sqrt());
        Some(self.weight * total)
    }
}
