//! Where training rows come from.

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

/// Rows in memory, on disk or on other ranks.
pub trait Rows {
    /// Their size and kind.
    fn shape(&self) -> Shape;

    /// Whether [`Rows::fetch`] always answers with the same dataset.
    fn is_resident(&self) -> bool;

    /// Brings the numbered rows into memory, and rewrites each number as the row's place in the
    /// answer. The numbers come in rising runs, which [`super::TileOrder`] describes.
    fn fetch(&mut self, numbers: &mut [u32]) -> Result<&Dataset>;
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
