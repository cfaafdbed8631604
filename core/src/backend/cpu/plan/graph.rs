//! A program as tasks on numbered values.

use std::collections::{HashMap, HashSet};

use super::super::task::{Extent, Task};
use crate::program::Slot;

/// What a buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Words,
    Scalars,
    /// The bounds of a matrix's chunks.
    Bounds,
    /// Unrounded sums.
    Exact,
}

/// The contents of one buffer.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub lines: usize,
    /// The first line of a variable, an input or a constant. Temporaries are placed later.
    pub home: Option<usize>,
    pub content: Content,
}

/// Where a variable or an input lies: all its panels, one after another.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub first_line: usize,
    pub extent: Extent,
}

#[derive(Debug, Default)]
pub struct Graph {
    pub values: Vec<Value>,
    pub routines: Vec<Vec<Task>>,
    /// The values that tasks read.
    pub operands: Vec<usize>,
    /// For each of those, the line of the value at which the task starts to read.
    pub offsets: Vec<usize>,
    pub places: HashMap<Slot, Place>,
    /// The slots of exact sums that hold only the blocks from the diagonal up.
    pub upper_sums: HashSet<Slot>,
    /// The line and the value of each constant.
    pub constants: Vec<(usize, f32)>,
    /// Lines that have a lasting owner. They come first.
    pub homes: usize,
    /// The most scalars in a row, in whole lines.
    pub widest: usize,
}
