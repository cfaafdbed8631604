//! Where training rows come from.

use std::ops::Range;

use crate::Result;
use crate::dataset::{Dataset, Targets};

/// The size and kind of a set of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// How many rows.
    pub rows: usize,
    /// Inputs in a row.
    pub inputs: usize,
    /// Outputs that predict a row's target.
    pub outputs: usize,
    /// How many classes, unless the targets are numbers.
    pub classes: Option<usize>,
}

/// One process's part of work that several share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// Its number, from 0.
    pub rank: usize,
    /// How many processes there are.
    pub ranks: usize,
}

impl Share {
    /// The share of a process that works alone.
    pub const WHOLE: Self = Self { rank: 0, ranks: 1 };

    /// Its part of `count` items.
    pub fn of(self, count: usize) -> Range<usize> {
        self.rank * count / self.ranks..(self.rank + 1) * count / self.ranks
    }

    /// The rows that it draws on. A tile's places divide unevenly among ranks, and trial runs have
    /// fewer rows, so this reaches a little past its own part.
    pub fn held(self, rows: usize, tile: usize) -> Range<usize> {
        const ROUNDING: usize = 4;
        let (own, stretch) = (self.of(rows), rows.div_ceil(tile.max(1)));
        own.start.saturating_sub(2 * stretch + ROUNDING)..rows.min(own.end + ROUNDING)
    }
}

/// Rows in memory, on disk or on other ranks.
pub trait Rows {
    /// Their size and kind.
    fn shape(&self) -> Shape;

    /// Whether [`Rows::fetch`] always answers with the same dataset.
    fn is_resident(&self) -> bool;

    /// How many rows a fetch may bring in and stay within the memory budget.
    fn capacity(&self) -> usize {
        usize::MAX
    }

    /// The part of every tile that this process works on.
    fn share(&self) -> Share {
        Share::WHOLE
    }

    /// Brings the numbered rows into memory, and rewrites each number as the row's place in the
    /// answer. They must be [held](Share::held) here. Rising runs are the fastest to read.
    fn fetch(&mut self, numbers: &mut [u32]) -> Result<&Dataset>;

    /// Like [`Rows::fetch`], for rows that any rank holds. All ranks call it with the same numbers.
    fn fetch_anywhere(&mut self, numbers: &mut [u32]) -> Result<&Dataset> {
        self.fetch(numbers)
    }
}

impl Rows for &Dataset {
    fn shape(&self) -> Shape {
        let classes = match self.targets {
            Targets::Classes { count, .. } => Some(count),
            Targets::Values { .. } => None,
        };
        Shape { rows: self.rows(), inputs: self.width, outputs: self.targets.outputs(), classes }
    }

    fn is_resident(&self) -> bool {
        true
    }

    fn fetch(&mut self, _: &mut [u32]) -> Result<&Dataset> {
        Ok(self)
    }
}
