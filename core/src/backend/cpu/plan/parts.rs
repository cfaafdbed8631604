//! Cuts matrices and scalars into values, and records the tasks that write them.

use super::super::task::{Extent, Kernel, LANES, PANELS, STRIP, Task};
use super::graph::{Content, Graph, Value};

/// A matrix of no more lines is not cut: its strips would be too little work for a task each.
const SMALL: usize = 256;

/// A value, and a line of it.
pub type Spot = (usize, usize);

/// A matrix, its bounds or a row of scalars, as consecutive values: one for each strip, or one for all.
#[derive(Clone, Copy)]
pub struct Parts {
    pub first: usize,
    pub extent: Extent,
    pub content: Content,
    pub is_cut: bool,
}

impl Parts {
    /// Whether a matrix of words is cut. A bias never is.
    pub fn cuts(extent: Extent) -> bool {
        extent.pairs() > 1 && extent.lines() > SMALL
    }

    /// Each value's extent.
    pub fn extents(self) -> impl Iterator<Item = Extent> {
        let (Extent { rows, cols }, step) = (self.extent, if self.is_cut { STRIP } else { self.extent.cols });
        (0..cols).step_by(step).map(move |first| Extent { rows, cols: step.min(cols - first) })
    }

    /// Where a strip starts. A single scalar serves every strip.
    pub fn at(self, strip: usize) -> Spot {
        match self.content {
            _ if self.is_cut => (self.first + strip, 0),
            Content::Words | Content::Scalars if self.extent.cols > 1 => {
                (self.first, strip * PANELS * self.extent.pairs())
            }
            _ => (self.first, 0),
        }
    }

    /// Where each strip starts, from `strip` on.
    pub fn from(self, strip: usize) -> impl Iterator<Item = Spot> {
        (strip..self.extent.strips()).map(move |strip| self.at(strip))
    }
}

/// A graph, and the tasks of the routine that is being added to it.
#[derive(Default)]
pub struct Draft {
    pub graph: Graph,
    pub tasks: Vec<Task>,
}

impl Draft {
    pub fn declare(&mut self, extent: Extent, content: Content, is_cut: bool) -> Parts {
        let is_cut = is_cut && extent.cols > STRIP;
        let parts = Parts { first: self.graph.values.len(), extent, content, is_cut };
        let lines = |extent: Extent| match content {
            Content::Words | Content::Scalars => extent.lines(),
            Content::Bounds => extent.chunks().div_ceil(LANES),
            Content::Exact => extent.exact_lines(),
        };
        self.graph.values.extend(parts.extents().map(|part| Value {
            lines: lines(part),
            home: None,
            content,
        }));
        parts
    }

    pub fn declare_words(&mut self, extent: Extent) -> Parts {
        self.declare(extent, Content::Words, Parts::cuts(extent))
    }

    /// Gives values a lasting home, and returns its first line.
    pub fn settle(&mut self, parts: Parts) -> usize {
        let first_line = self.graph.homes;
        for value in &mut self.graph.values[parts.first..][..parts.extents().count()] {
            value.home = Some(self.graph.homes);
            self.graph.homes += value.lines;
        }
        first_line
    }

    pub fn is_temporary(&self, parts: Parts) -> bool {
        self.graph.values[parts.first].home.is_none()
    }

    /// One task for each value of `out`, over that many columns of a matrix of `rows`. `operands`
    /// is given the task's first strip and its extent.
    pub fn emit<I: IntoIterator<Item = Spot>>(
        &mut self,
        kernel: Kernel,
        rows: usize,
        out: Parts,
        operands: impl Fn(usize, Extent) -> I,
    ) {
        for (strip, part) in out.extents().enumerate() {
            let extent = Extent { rows, ..part };
            self.push(kernel, extent, strip, out, operands(strip, extent));
        }
    }

    /// The same, where a task reads only its own columns of each operand.
    pub fn emit_aligned(&mut self, kernel: Kernel, out: Parts, operands: &[Parts]) {
        let rows = operands[0].extent.rows;
        self.emit(kernel, rows, out, |strip, _| operands.iter().map(move |operand| operand.at(strip)));
    }

    pub fn push(
        &mut self,
        kernel: Kernel,
        extent: Extent,
        strip: usize,
        out: Parts,
        operands: impl IntoIterator<Item = Spot>,
    ) {
        let Graph { operands: values, offsets, .. } = &mut self.graph;
        let first = values.len();
        for (value, offset) in operands {
            values.push(value);
            offsets.push(offset);
        }
        let exact = out.content == Content::Exact;
        self.tasks.push(Task {
            kernel,
            extent,
            strip,
            exact,
            out: out.first + strip,
            operands: first..values.len(),
        });
    }
}
