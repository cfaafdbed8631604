//! How a matrix or a row of scalars lies across the ranks.

use std::ops::Range;

use gradless_core::program::{Program, Slot};
use gradless_core::train::Share;

/// Which part each rank has. Scalars count as a matrix of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// All of it.
    Whole,
    /// Its share of the rows.
    Rows,
    /// Its share of the columns.
    Columns,
}

impl Layout {
    /// The layout of the transpose.
    pub fn transposed(self, is_transposed: bool) -> Self {
        match self {
            Self::Rows if is_transposed => Self::Columns,
            Self::Columns if is_transposed => Self::Rows,
            same => same,
        }
    }

    /// The part that one rank has of a matrix of this shape.
    pub fn block(self, (rows, cols): (usize, usize), share: Share) -> Block {
        match self {
            Self::Whole => Block { rows: 0..rows, cols: 0..cols },
            Self::Rows => Block { rows: share.of(rows), cols: 0..cols },
            Self::Columns => Block { rows: 0..rows, cols: share.of(cols) },
        }
    }
}

/// The rows and columns of a slot.
pub fn shape(program: &Program, slot: Slot) -> (usize, usize) {
    match slot {
        Slot::Matrix(id) => (program.matrix(id).rows, program.matrix(id).cols),
        Slot::Scalars(id) => (1, program.scalars[id.0].len),
    }
}

/// A rectangle within a matrix.
#[derive(Clone, Debug)]
pub struct Block {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

impl Block {
    pub fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.cols.len())
    }

    pub fn size(&self) -> usize {
        self.rows.len() * self.cols.len()
    }

    /// The part of this block that `other` has too, counted from this block's corner.
    pub fn overlap(&self, other: &Self) -> Self {
        let common = |own: &Range<usize>, other: &Range<usize>| {
            other.start.max(own.start) - own.start..other.end.min(own.end).saturating_sub(own.start)
        };
        Self { rows: common(&self.rows, &other.rows), cols: common(&self.cols, &other.cols) }
    }

    /// Where each of its rows lies in a matrix of `width` columns that is stored row after row.
    pub fn spans(&self, width: usize) -> impl Iterator<Item = Range<usize>> {
        self.rows.clone().map(move |row| row * width + self.cols.start..row * width + self.cols.end)
    }
}
