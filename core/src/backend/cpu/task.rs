//! The layout of matrices, and the unit of work.
//!
//! A 64-byte *line* holds 16 columns of two rows, each column's two words side by side: the shape
//! that a 16-bit dot-product instruction sums over. A *panel* is such a line for every pair of
//! rows, and a *strip* is up to two panels in one buffer. Words past the last row or column are
//! always zero. A strip of scalars is two lines of `f32`, and a single scalar fills both.

use std::ops::Range;

use crate::arith::scalar::ScalarOp;
use crate::program::{Fold, Merge};

/// Columns in a panel.
pub const LANES: usize = 16;
/// Columns in a strip.
pub const STRIP: usize = 2 * LANES;
/// Lines in a strip of scalars.
pub const SCALAR_LINES: usize = STRIP / LANES;
/// Lines of a panel whose sums share one bound.
pub const CHUNK: usize = 32;

/// The size of a strip, or of a whole matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub rows: usize,
    pub cols: usize,
}

impl Extent {
    pub fn pairs(self) -> usize {
        self.rows.div_ceil(2)
    }

    pub fn panels(self) -> usize {
        self.cols.div_ceil(LANES)
    }

    pub fn lines(self) -> usize {
        self.pairs() * self.panels()
    }

    /// Exact sums take two lines, of lower and upper halves, for each row of a panel.
    pub fn exact_lines(self) -> usize {
        2 * self.rows * self.panels()
    }

    pub fn chunks(self) -> usize {
        self.pairs().div_ceil(CHUNK)
    }

    pub fn strips(self) -> impl ExactSizeIterator<Item = Self> {
        (0..self.cols).step_by(STRIP).map(move |first| Self { cols: STRIP.min(self.cols - first), ..self })
    }
}

/// What a map multiplies by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FactorKind {
    One,
    Scalars,
    Words { shift: u32 },
}

/// What a map merges with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TermKind {
    Zero,
    Scalars,
    Words,
}

/// What a task does. Each variant lists its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// `a'b`: the scale, `b`, its bounds, the bias or `b` again, then each strip of `a` and its
    /// bounds. With `upper`, blocks below the diagonal are left to [`Kernel::Mirror`].
    Product { depth: usize, biased: bool, upper: bool },
    /// Completes a symmetric matrix: its strips from this one on.
    Mirror,
    /// Bounds the column norms in each chunk: a strip.
    Bound,
    /// Every strip of the source.
    Transpose { source_rows: usize },
    /// `a`, the factor, the term. `a` stands in for a constant that needs no operand.
    Map { factor: FactorKind, merge: Merge, term: TermKind, counted: bool },
    /// The test, the positive choice, and the other one if it is not zero.
    Select,
    /// A strip.
    Sum,
    /// A strip.
    Max,
    /// Two strips.
    Dot,
    /// Two strips of scalars.
    Scalar(ScalarOp),
    /// Every strip of `cols` scalars.
    Fold(Fold),
}

/// One kernel call that writes one buffer.
#[derive(Clone, Debug)]
pub struct Task {
    pub kernel: Kernel,
    /// Of the strip that it writes, or else of the one that it reduces.
    pub extent: Extent,
    /// Which strip of its operation it is.
    pub strip: usize,
    /// Whether it stores its sums unrounded.
    pub exact: bool,
    /// A value while it is planned, and then the buffer's first line.
    pub out: usize,
    /// Where the list of operands names its own, in the same terms as `out`.
    pub operands: Range<usize>,
}

impl Task {
    /// Roughly its cycles with AVX-512. Only the balance between threads depends on this.
    pub fn cost(&self) -> u64 {
        let lines = self.extent.lines();
        let cycles = match self.kernel {
            Kernel::Product { depth, upper, .. } => {
                let above_diagonal = STRIP * self.strip + STRIP * 3 / 4;
                let rows = if upper { self.extent.rows.min(above_diagonal) } else { self.extent.rows };
                rows.next_multiple_of(8) * self.extent.panels() * (depth + 8) / 4
            }
            Kernel::Map { factor: FactorKind::One, .. } | Kernel::Select => lines * 2,
            Kernel::Map { .. } => lines * 3 + 20,
            Kernel::Fold(_) => self.extent.cols + 60,
            Kernel::Scalar(_) => 0,
            _ => lines * 2 + 20,
        };
        cycles as u64 + 15
    }
}
