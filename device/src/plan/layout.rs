//! A program's data as arrays of words, cut into the blocks that the chip holds.

use std::ops::Range;

use gradless_hdl::Config;
use gradless_hdl::isa::MAX_DEPTH;
use ndarray::Array2;

/// The most scalars of a block, and so of an instruction: enough to hide the scalar unit's latency,
/// and a whole number of panels.
pub(crate) const SCALAR_RUN: usize = 32;

/// An index into [`Layout::arrays`].
pub(crate) type ArrayId = usize;
/// An index into [`Layout::blocks`].
pub(crate) type BlockId = usize;

/// One of the core's data memories.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Matrix memory. An entry is one row of a panel.
    Lines,
    /// Scalar memory. An entry is a scalar, which an array holds as a row of two halves.
    Scalars,
}

/// What an array is for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Purpose {
    Temporary,
    Variable,
    Input,
    Constant(Array2<i16>),
    /// Exact sums, which only the host holds.
    Sums,
}

/// A matrix, or a column of scalars.
#[derive(Clone, Debug)]
pub(crate) struct Array {
    pub memory: Memory,
    pub rows: usize,
    pub cols: usize,
    pub purpose: Purpose,
    /// All its panels form one block, since the array steps through them by a fixed stride.
    pub whole: bool,
    /// Its blocks, once a task has used one.
    pub blocks: Range<BlockId>,
}

impl Array {
    /// Whether it has a value before a routine and after it.
    pub fn persists(&self) -> bool {
        self.purpose != Purpose::Temporary
    }
}

/// A rectangle of an array, which the chip holds panel after panel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub memory: Memory,
    pub array: ArrayId,
    pub rows: Range<usize>,
    pub cols: Range<usize>,
    /// Entries of memory.
    pub len: usize,
    /// A read-only view across other blocks, which is loaded from the host's copy.
    pub window: bool,
}

/// The entries of a block that an instruction touches: the same rows of some panels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub memory: Memory,
    pub block: BlockId,
    pub offset: usize,
    pub rows: usize,
    pub panels: usize,
    pub stride: usize,
}

impl Span {
    /// From its first entry to past its last.
    pub fn reach(&self) -> usize {
        (self.panels - 1) * self.stride + self.rows
    }
}

/// Every array and block of a plan.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub arrays: Vec<Array>,
    pub blocks: Vec<Block>,
    /// Columns of a panel.
    pub width: usize,
    /// The most lines of a block: a product's three matrices and its bias then always fit.
    pub height: usize,
}

impl Layout {
    pub fn new(config: &Config) -> Self {
        let pages = 1 << ((config.pages - 1) / 3).ilog2();
        let height = (pages * config.page_lines).min(MAX_DEPTH);
        Self { arrays: Vec::new(), blocks: Vec::new(), width: config.width(), height }
    }

    pub fn add_matrix(&mut self, rows: usize, cols: usize, purpose: Purpose) -> ArrayId {
        self.arrays.push(Array { memory: Memory::Lines, rows, cols, purpose, whole: false, blocks: 0..0 });
        self.arrays.len() - 1
    }

    pub fn add_scalars(&mut self, len: usize, purpose: Purpose) -> ArrayId {
        let array = self.add_matrix(len, 2, purpose);
        self.arrays[array].memory = Memory::Scalars;
        array
    }

    /// The entries that an array would fill.
    pub fn size(&self, array: ArrayId) -> usize {
        self.arrays[array].rows * self.arrays[array].cols.div_ceil(self.width)
    }

    /// The rows and columns of an array's blocks.
    fn block_shape(&self, array: ArrayId) -> (usize, usize) {
        let Array { memory, cols, whole, .. } = self.arrays[array];
        (
            if memory == Memory::Lines { self.height } else { SCALAR_RUN },
            if whole { cols } else { self.width },
        )
    }

    /// An array's blocks, column after column.
    pub fn blocks_of(&mut self, array: ArrayId) -> Range<BlockId> {
        if self.arrays[array].blocks.is_empty() {
            let ((height, width), first) = (self.block_shape(array), self.blocks.len());
            for cols in pieces(0..self.arrays[array].cols, width) {
                for rows in pieces(0..self.arrays[array].rows, height) {
                    self.add_block(array, rows, cols.clone(), false);
                }
            }
            self.arrays[array].blocks = first..self.blocks.len();
        }
        self.arrays[array].blocks.clone()
    }

    fn add_block(&mut self, array: ArrayId, rows: Range<usize>, cols: Range<usize>, window: bool) -> BlockId {
        let (memory, len) = (self.arrays[array].memory, rows.len() * cols.len().div_ceil(self.width));
        self.blocks.push(Block { memory, array, rows, cols, len, window });
        self.blocks.len() - 1
    }

    /// A rectangle that lies in one block and starts at a panel.
    pub fn span(&mut self, array: ArrayId, rows: Range<usize>, cols: Range<usize>) -> Span {
        let (height, width) = self.block_shape(array);
        let down = self.arrays[array].rows.div_ceil(height);
        let block = self.blocks_of(array).start + cols.start / width * down + rows.start / height;
        self.part_of(block, rows, cols)
    }

    /// Some scalars of one block.
    pub fn scalars(&mut self, array: ArrayId, range: Range<usize>) -> Span {
        self.span(array, range, 0..2)
    }

    /// A rectangle across several blocks, as a block of its own.
    pub fn window(&mut self, array: ArrayId, rows: Range<usize>, cols: Range<usize>) -> Span {
        let block = self.add_block(array, rows.clone(), cols.clone(), true);
        self.part_of(block, rows, cols)
    }

    /// All of a block.
    pub fn all_of(&self, block: BlockId) -> Span {
        self.part_of(block, self.blocks[block].rows.clone(), self.blocks[block].cols.clone())
    }

    fn part_of(&self, id: BlockId, rows: Range<usize>, cols: Range<usize>) -> Span {
        let block = &self.blocks[id];
        assert!(rows.end <= block.rows.end && cols.end <= block.cols.end, "{rows:?}, {cols:?} of {block:?}");
        let stride = block.rows.len();
        Span {
            memory: block.memory,
            block: id,
            offset: (cols.start - block.cols.start) / self.width * stride + rows.start - block.rows.start,
            rows: rows.len(),
            panels: cols.len().div_ceil(self.width),
            stride,
        }
    }
}

/// `range`, cut every `size` from its start.
pub(crate) fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}
