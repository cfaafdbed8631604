//! The penalties: their values, and how each becomes a term for ADMM.

use gradless_core::Result;
use ndarray::{Array1, ArrayView2, Axis};

use super::fused::Fused;
use super::shrink::{GradientNorms, GroupNorms, gradient};
use crate::Matrix;
use crate::admm::{Proximal, Term};

/// Which entries of the answer belong together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Groups {
    /// Each row, across all right-hand sides: the multi-task lasso.
    Rows,
    /// Within each right-hand side, the rows with the same label. A label is under the number of rows.
    Labels(Vec<usize>),
}

/// A sum that [`crate::fit`] adds to `1/2 |A x - b|^2`. Each variant starts with its weight.
#[derive(Clone, Debug, PartialEq)]
pub enum Penalty {
    /// Of `|x_j+1 - x_j|`.
    Fused(f64),
    /// Of `|x_j|`.
    L1(f64),
    /// Of each group's Euclidean norm.
    Group(f64, Groups),
    /// Of `sqrt((x[i+1, j] - x[i, j])^2 + (x[i, j+1] - x[i, j])^2)`, for an image of so many rows and
    /// columns that is stored row after row. A difference past the edge is zero.
    TotalVariation(f64, (usize, usize)),
}

impl Penalty {
    pub(super) fn weight(&self) -> f64 {
        let (Self::Fused(weight)
        | Self::L1(weight)
        | Self::Group(weight, _)
        | Self::TotalVariation(weight, _)) = self;
        *weight
    }

    pub(super) fn check(&self, unknowns: usize) -> Result<()> {
        let weight = self.weight();
        ensure!(
            weight.is_finite() && weight >= 0.0,
            "a penalty's weight is {weight}; it must be finite and not negative"
        );
        match self {
            Self::Group(_, Groups::Labels(labels)) => {
                ensure!(
                    labels.len() == unknowns,
                    "the groups cover {} unknowns, and A has {unknowns} columns",
                    labels.len()
                );
                ensure!(
                    labels.iter().all(|&label| label < unknowns),
                    "a group's label is {unknowns} or more"
                );
            }
            &Self::TotalVariation(_, (rows, cols)) => {
                ensure!(
                    rows.checked_mul(cols) == Some(unknowns),
                    "the image is {rows} x {cols}, and A has {unknowns} columns"
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// The penalty as groups of weight 1, if it makes zeros.
    fn groups(&self, unknowns: usize) -> Option<GroupNorms> {
        let (labels, across) = match self {
            Self::L1(_) => ((0..unknowns).collect(), false),
            Self::Group(_, Groups::Rows) => ((0..unknowns).collect(), true),
            Self::Group(_, Groups::Labels(labels)) => (labels.clone(), false),
            _ => return None,
        };
        Some(GroupNorms { labels, weights: Array1::ones(unknowns), across })
    }

    /// The default tolerance, which brings the objective within 1e-6 of its least value.
    pub(super) fn tolerance(&self) -> f64 {
        if matches!(self, Self::TotalVariation(..)) { 5e-7 } else { 1e-7 }
    }

    pub(super) fn makes_zeros(&self) -> bool {
        matches!(self, Self::L1(_) | Self::Group(..))
    }

    /// Its value, added over the columns of `x`.
    pub fn value(&self, x: ArrayView2<f64>) -> f64 {
        let sum = match *self {
            Self::Fused(_) => x
                .axis_windows(Axis(0), 2)
                .into_iter()
                .map(|pair| (&pair.row(1) - &pair.row(0)).abs().sum())
                .sum(),
            Self::TotalVariation(_, (rows, cols)) => GradientNorms { weight: 1.0 }
                .seminorm(gradient(rows, cols).times(x).view())
                .unwrap_or_default(),
            _ => self.groups(x.nrows()).map_or(0.0, |groups| groups.value(x)),
        };
        self.weight() * sum
    }

    /// `factor` times the penalty on `x = scales * y`, as a term in `y`.
    pub(super) fn term(&self, scales: &Array1<f64>, factor: f64) -> Term {
        let (weight, unknowns) = (self.weight() * factor, scales.len());
        if let Some(mut groups) = self.groups(unknowns) {
            // Each group is measured in the geometric mean of its scales.
            let (mut logs, mut sizes) = (Array1::<f64>::zeros(unknowns), Array1::<f64>::zeros(unknowns));
            for (&label, scale) in groups.labels.iter().zip(scales) {
                logs[label] += scale.ln();
                sizes[label] += 1.0;
            }
            let means = (logs / sizes.mapv(|size| size.max(1.0))).exp();
            let diagonal =
                groups.labels.iter().zip(scales).map(|(&label, scale)| scale / means[label]).collect();
            groups.weights = means * weight;
            return Term::new(Matrix::Diagonal(diagonal), groups);
        }
        let Self::TotalVariation(_, (rows, cols)) = *self else {
            return Term::new(Matrix::identity(unknowns), Fused { weight, scales: scales.clone() });
        };
        let typical = 2.0 * (scales.ln().sum() / unknowns as f64).exp();
        let matrix = gradient(rows, cols).scale_columns((scales / typical).view());
        Term::new(matrix, GradientNorms { weight: weight * typical })
    }
}
