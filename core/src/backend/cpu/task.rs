//! The layout of matrices, and the unit of work.
//!
//! A 64-byte *line* holds 16 columns of two rows, each column's two words side by side: the shape
//! that a 16-bit dot-product instruction sums over. A *panel* is such a line for every pair of
//! rows, and a *strip* is up to two panels. A buffer holds one strip, or all of a small matrix.
//! Words past the last row or column are always zero. Scalars take a line of `f32` for each panel,
//! and a single scalar fills its line.

use std::ops::Range;

use crate::arith::scalar::ScalarOp;
use crate::program::{Fold, Merge};

/// Columns in a panel.
pub const LANES: usize = 16;
/// Columns in a strip.
pub const STRIP: usize = 2 * LANES;
/// Panels in a strip.
pub const PANELS: usize = STRIP / LANES;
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

    pub fn strips(self) -> usize {
        self.cols.div_ceil(STRIP)
    }

    pub fn flipped(self) -> Self {
        Self { rows: self.cols, cols: self.rows }
    }
}

/// What a product's bias has a word for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bias {
    None,
    Columns,
    Rows,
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
    /// `a'b`: the scale, the whole bias, the task's own parts of `b`, then those of `a`, each part
    /// followed by its bounds. `cut` says of `a` and `b` whether a part is a strip or all of it.
    /// With `upper`, blocks below the diagonal are left to [`Kernel::Mirror`].
    Product { depth: usize, bias: Bias, cut: [bool; 2], upper: bool },
    /// Completes a symmetric matrix: its strips from this one on.
    Mirror,
    /// Bounds the column norms in each chunk of its operand.
    Bound,
    /// Every strip of the source.
    Transpose { source_rows: usize },
    /// `a`, the factor, the term. `a` stands in for a constant that needs no operand. `by_column`
    /// says of the factor and the term whether it has a scalar for each column.
    Map { factor: FactorKind, merge: Merge, term: TermKind, by_column: [bool; 2], counted: bool },
    /// The test, the positive choice, and the other one if it is not zero.
    Select,
    /// Of the first operand.
    Sum,
    /// Of the first operand.
    Max,
    /// Of two operands.
    Dot,
    /// Two rows of scalars. A plan turns it into [`Kernel::Scalars`].
    Scalar { op: ScalarOp, by_column: [bool; 2] },
    /// A run of [`ScalarStep`]s, which the task's `operands` number.
    Scalars,
    /// Puts scalars in one buffer: their strips.
    Join,
    /// Every strip of `cols` scalars.
    Fold(Fold),
}

/// One line of a scalar operation. Hundreds run in a row, so they are far lighter than tasks.
#[derive(Clone, Copy, Debug)]
pub struct ScalarStep {
    pub op: ScalarOp,
    /// Whether all lanes are equal.
    pub single: bool,
    /// The lines of the result and of the two operands.
    pub lines: [u32; 3],
}

/// One kernel call that writes one buffer.
#[derive(Clone, Debug)]
pub struct Task {
    pub kernel: Kernel,
    /// Of what it writes, or else of what it reduces.
    pub extent: Extent,
    /// The first strip of its operation that it covers.
    pub strip: usize,
    /// Whether it stores its sums unrounded.
    pub exact: bool,
    /// A value while it is planned, and then the buffer's first line.
    pub out: usize,
    /// Where the list of operands names its own, in the same terms as `out`.
    pub operands: Range<usize>,
}

impl Task {
    pub fn product_cycles(out: Extent, depth: usize) -> usize {
        out.lines() * (depth + 8) / 2
    }

    pub fn transpose_cycles(out: Extent) -> usize {
        out.panels() * out.flipped().panels() * 16 + 40
    }

    /// Roughly its cycles with AVX-512. Only the balance between threads depends on this.
    pub fn cost(&self) -> u64 {
        let lines = self.extent.lines();
        let cycles = match self.kernel {
            Kernel::Product { depth, upper, .. } => {
                let above_diagonal = STRIP * self.strip + self.extent.cols / 2 + LANES / 2;
                let rows = if upper { self.extent.rows.min(above_diagonal) } else { self.extent.rows };
                Self::product_cycles(Extent { rows, ..self.extent }, depth) + 40
            }
            Kernel::Transpose { .. } => Self::transpose_cycles(self.extent),
            Kernel::Map { factor: FactorKind::One, .. } | Kernel::Select => lines * 2 + 20,
            Kernel::Map { .. } => lines * 3 + 40,
            Kernel::Fold(_) => self.extent.cols / 2 + 50,
            Kernel::Scalar { .. } | Kernel::Scalars | Kernel::Join => lines * 4 + 8,
            _ => lines * 3 / 2 + 40,
        };
        cycles as u64
    }
}
