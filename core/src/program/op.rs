//! The kernel set. Rounding is defined in [`crate::arith`].

use super::{MatrixId, ScalarsId};
use crate::arith::scalar::ScalarOp;

/// Something that an operation reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    /// A matrix.
    Matrix(MatrixId),
    /// A row of scalars.
    Scalars(ScalarsId),
}

/// A scalar for each column, or one for all of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// Fixed-point back ends take it through [`crate::arith::scalar::from_real`].
    Constant(f64),
    /// Computed by the program or written by the host.
    Stored(ScalarsId),
}

/// One side of a matrix product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The stored matrix.
    pub matrix: MatrixId,
    /// Whether it is read transposed.
    pub transposed: bool,
}

/// What an element-wise map multiplies by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Factor {
    /// Each column's [`crate::arith::word::Gain`].
    Scalar(Scalar),
    /// The matching element of a matrix, over 2 to the given power.
    Matrix(MatrixId, u32),
}

/// What an element-wise map merges its product with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Term {
    /// Each column's scalar, through [`crate::arith::word::from_scalar`].
    Scalar(Scalar),
    /// The matching element of a matrix.
    Matrix(MatrixId),
}

/// How an element-wise map merges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// The sum.
    Add,
    /// The larger.
    Max,
    /// The smaller.
    Min,
}

/// How a column of words becomes a scalar. The exact result is rounded once, to nearest even.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// Its sum.
    Sum,
    /// Its largest word.
    Max,
    /// Its inner product with the same column of another matrix, or of itself.
    Dot(MatrixId),
}

/// How the magnitudes of a row of scalars become one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    /// Added as a tree: the last `n / 2` of `n` go onto the first, until one is left.
    Total,
    /// The largest.
    Largest,
}

/// One kernel call. Only a [`Op::Map`] or an [`Op::Scalar`] may write a slot that it also reads.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's formula names its fields")]
pub enum Op {
    /// `out = saturate(round(a b scale) + bias)`, from exact sums. `scale` is a single power of two,
    /// at most 1. `bias` has one row. At most one operand is transposed. Saturations are counted.
    Product { out: MatrixId, a: Operand, b: Operand, scale: Scalar, bias: Option<MatrixId> },
    /// `out = saturate(merge(round(a factor), term))`. `factor` and `term` are not both matrices.
    /// Saturations are counted unless the algorithm means them, which `clamps` says.
    Map { out: MatrixId, a: MatrixId, factor: Factor, merge: Merge, term: Term, clamps: bool },
    /// `out = if test > 0 { positive } else { otherwise }`, where no `otherwise` means zero.
    Select { out: MatrixId, test: MatrixId, positive: MatrixId, otherwise: Option<MatrixId> },
    /// `out = a'`.
    Transpose { out: MatrixId, a: MatrixId },
    /// `out[j] = reduction(a[.., j])`.
    Reduce { out: ScalarsId, a: MatrixId, reduction: Reduction },
    /// `out[j] = op(a[j], b[j])`.
    Scalar { out: ScalarsId, op: ScalarOp, a: Scalar, b: Scalar },
    /// `out[0] = fold(|a|)`.
    Fold { out: ScalarsId, a: ScalarsId, fold: Fold },
}

impl Op {
    /// What it writes.
    pub fn output(&self) -> Slot {
        match *self {
            Self::Product { out, .. }
            | Self::Map { out, .. }
            | Self::Select { out, .. }
            | Self::Transpose { out, .. } => Slot::Matrix(out),
            Self::Reduce { out, .. } | Self::Scalar { out, .. } | Self::Fold { out, .. } => {
                Slot::Scalars(out)
            }
        }
    }

    /// What it reads. A slot may come twice.
    pub fn inputs(&self) -> impl Iterator<Item = Slot> + use<> {
        let matrix = |id| Some(Slot::Matrix(id));
        let scalar = |scalar| match scalar {
            Scalar::Constant(_) => None,
            Scalar::Stored(id) => Some(Slot::Scalars(id)),
        };
        let slots = match *self {
            Self::Product { a, b, scale, bias, .. } => {
                [matrix(a.matrix), matrix(b.matrix), scalar(scale), bias.and_then(matrix)]
            }
            Self::Map { a, factor, term, .. } => {
                let factor = match factor {
                    Factor::Scalar(factor) => scalar(factor),
                    Factor::Matrix(id, _) => matrix(id),
                };
                let term = match term {
                    Term::Scalar(term) => scalar(term),
                    Term::Matrix(id) => matrix(id),
                };
                [matrix(a), factor, term, None]
            }
            Self::Select { test, positive, otherwise, .. } => {
                [matrix(test), matrix(positive), otherwise.and_then(matrix), None]
            }
            Self::Reduce { a, reduction: Reduction::Dot(b), .. } => [matrix(a), matrix(b), None, None],
            Self::Transpose { a, .. } | Self::Reduce { a, .. } => [matrix(a), None, None, None],
            Self::Scalar { a, b, .. } => [scalar(a), scalar(b), None, None],
            Self::Fold { a, .. } => [Some(Slot::Scalars(a)), None, None, None],
        };
        slots.into_iter().flatten()
    }
}
