//! Products and transposes, on the matrix engine.

use std::ops::Range;

use gradless_core::program::{MatrixId, Op, Operand, Scalar};
use gradless_hdl::isa::SUM_SLICES;

use super::{Constant, Lowering};
use crate::plan::layout::{ArrayId, Purpose, Span, pieces};
use crate::plan::step::HostWork;
use crate::plan::task::{Product, Task};

/// A longer product is cut into tasks of about this many cycles, so that urgent ones fit between.
const TASK_CYCLES: usize = 1024;
/// The share of matrix memory for the panels that stay while a left side streams past them.
const GROUP_PERCENT: usize = 45;

/// The left side of a product.
#[derive(Clone, Copy)]
pub(super) struct Left {
    pub array: ArrayId,
    pub transposed: bool,
}

/// Some rows of a left side, as an instruction reads them.
#[derive(Clone, Copy)]
struct Strip {
    a: Span,
    next_a: Option<Span>,
    transposed: bool,
}

impl Strip {
    fn times(self, b: Span, out: Span) -> Product {
        let Self { a, next_a, transposed } = self;
        Product { a, next_a, transposed, b, bias: None, scale: None, out, counted: 0 }
    }
}

impl Lowering<'_> {
    /// Keeps the panels of an untransposed left side together. Two panels need not be: any distance
    /// between them is a stride.
    pub(super) fn join_panels(&mut self, op: &Op) {
        let Op::Product { a: Operand { matrix, transposed: false }, .. } = *op else { return };
        let (size, height, width) = (self.layout.size(matrix.0), self.layout.height, self.layout.width);
        let array = &mut self.layout.arrays[matrix.0];
        let at_home = self.resident && array.persists() && array.rows.max(array.cols) <= height;
        array.whole = array.cols > 2 * width && (size <= height || at_home);
    }

    pub(super) fn product(
        &mut self,
        out: ArrayId,
        a: Operand,
        b: Operand,
        scale: Scalar,
        bias: Option<MatrixId>,
    ) {
        let ((rows, depth), (_, cols)) = (self.program.shape(a), self.program.shape(b));
        let (left, bias) = (Left { array: a.matrix.0, transposed: a.transposed }, bias.map(|id| id.0));
        let mut right = b.matrix.0;
        if b.transposed {
            right = self.layout.add_matrix(depth, cols, Purpose::Temporary);
            self.transpose(right, b.matrix.0);
        }
        let unrounded = self.layout.arrays[out].purpose == Purpose::Sums;
        if depth <= self.layout.height && !unrounded {
            // A tile is wider than it is tall, so `(b'a)'` takes half the tiles where `b` is narrow.
            let is_narrow = cols <= self.config.rows() && self.config.rows() < self.layout.width.min(rows);
            if a.transposed && is_narrow && bias.is_none() && depth > 4 * self.layout.width {
                let turned = self.layout.add_matrix(cols, rows, Purpose::Temporary);
                self.rounded_product(
                    turned,
                    Left { array: right, transposed: true },
                    left.array,
                    scale,
                    None,
                );
                return self.transpose(out, turned);
            }
            return self.rounded_product(out, left, right, scale, bias);
        }
        self.exact_product(left, right, rows);
        if unrounded {
            self.host(HostWork::Keep { out }, &[], &[]);
        } else {
            let scale = self.scalar_array(scale);
            let reads: Vec<_> = bias.into_iter().chain([scale]).collect();
            self.host(HostWork::Round { out, scale, bias }, &reads, &[out]);
        }
    }

    fn rounded_product(
        &mut self,
        out: ArrayId,
        left: Left,
        right: ArrayId,
        scale: Scalar,
        bias: Option<ArrayId>,
    ) {
        let ((rows, cols), depth, width) = (self.shape(out), self.shape(right).0, self.layout.width);
        let scale = Some(self.scalars_for(scale, 0..1));
        let symmetric = left.transposed && left.array == right && bias.is_none() && depth > 2 * width;
        let (strip_rows, mut mirrored) = (self.prepare(left, depth), Vec::new());
        for group in pieces(0..cols, self.group(depth + rows)) {
            for rows in pieces(0..rows, strip_rows) {
                let strip = self.strip(left, rows.clone(), 0..depth);
                for cols in pieces(group.clone(), width) {
                    if symmetric && cols.start < rows.start {
                        mirrored.push((rows.clone(), cols));
                        continue;
                    }
                    let b = self.layout.span(right, 0..depth, cols.clone());
                    let bias = bias.map(|bias| self.layout.span(bias, 0..1, cols.clone()));
                    let product = strip.times(b, self.layout.span(out, rows.clone(), cols.clone()));
                    let product = Product { bias, scale, counted: cols.len(), ..product };
                    self.multiply(product, rows.len() * cols.len() * depth);
                }
            }
        }
        for (rows, cols) in mirrored {
            self.transpose_tile(out, out, rows, cols.clone(), cols.len());
        }
    }

    /// How many columns stay on the chip while the left side passes, if each panel takes `lines`.
    fn group(&self, lines: usize) -> usize {
        (self.config.lines() * GROUP_PERCENT / 100 / lines).max(1) * self.layout.width
    }

    /// Leaves the exact sums with the host, which adds those of each stretch of the depth.
    pub(super) fn exact_product(&mut self, left: Left, right: ArrayId, rows: usize) {
        let ((depth, cols), height) = (self.shape(right), self.layout.height);
        self.host(HostWork::Begin { rows, cols }, &[], &[]);
        let strip_rows = self.prepare(left, depth).min(height / SUM_SLICES.next_power_of_two());
        for terms in pieces(0..depth, height) {
            for rows in pieces(0..rows, strip_rows) {
                let strip = self.strip(left, rows.clone(), terms.clone());
                let part = self.layout.add_matrix(SUM_SLICES * rows.len(), cols, Purpose::Temporary);
                for cols in pieces(0..cols, self.layout.width) {
                    let b = self.layout.span(right, terms.clone(), cols.clone());
                    let out = self.layout.span(part, 0..SUM_SLICES * rows.len(), cols.clone());
                    self.multiply(strip.times(b, out), rows.len() * cols.len() * terms.len());
                }
                self.host(HostWork::Add { part, row: rows.start }, &[part], &[]);
            }
        }
    }

    /// Leaves each column's exact inner product with the host: the diagonal of `a'b`.
    pub(super) fn exact_dots(&mut self, a: ArrayId, b: ArrayId) {
        let ((depth, cols), width) = (self.shape(a), self.layout.width);
        self.host(HostWork::Begin { rows: width, cols }, &[], &[]);
        for terms in pieces(0..depth, self.layout.height) {
            let part = self.layout.add_matrix(SUM_SLICES * width, cols, Purpose::Temporary);
            for cols in pieces(0..cols, width) {
                let strip = self.strip(Left { array: a, transposed: true }, cols.clone(), terms.clone());
                let b = self.layout.span(b, terms.clone(), cols.clone());
                let out = self.layout.span(part, 0..SUM_SLICES * width, cols.clone());
                self.multiply(strip.times(b, out), cols.len() * terms.len());
            }
            self.host(HostWork::Add { part, row: 0 }, &[part], &[]);
        }
        self.host(HostWork::Diagonal, &[], &[]);
    }

    fn multiply(&mut self, product: Product, multiplications: usize) {
        self.push(Task { multiplications: multiplications as u64, ..Task::product(self.config, product) });
    }

    fn needs_windows(&self, left: Left) -> bool {
        let array = &self.layout.arrays[left.array];
        !left.transposed && !array.whole && array.cols > 2 * self.layout.width
    }

    /// Readies a left side, and says how many rows of the result a task makes: a power of two.
    fn prepare(&mut self, left: Left, depth: usize) -> usize {
        let (height, width) = (self.layout.height, self.layout.width);
        if left.transposed {
            width
        } else if self.needs_windows(left) {
            self.host(HostWork::Fetch, &[left.array], &[]);
            height / depth.min(height).div_ceil(width).next_power_of_two()
        } else {
            let tiles = (TASK_CYCLES / depth.max(self.config.rows())).max(1);
            (self.config.rows() << tiles.ilog2()).min(height)
        }
    }

    fn strip(&mut self, left: Left, rows: Range<usize>, terms: Range<usize>) -> Strip {
        let Left { array, transposed } = left;
        let (a, next_a) = if transposed {
            (self.layout.span(array, terms, rows), None)
        } else if self.needs_windows(left) {
            (self.layout.window(array, rows, terms), None)
        } else if self.layout.arrays[array].whole {
            (self.layout.span(array, rows, terms), None)
        } else {
            let mut panels =
                pieces(terms, self.layout.width).map(|cols| self.layout.span(array, rows.clone(), cols));
            (panels.next().expect("a product has depth"), panels.next())
        };
        Strip { a, next_a, transposed }
    }

    pub(super) fn transpose(&mut self, out: ArrayId, a: ArrayId) {
        let ((rows, cols), width) = (self.shape(out), self.layout.width);
        for group in pieces(0..cols, self.group(rows)) {
            for rows in pieces(0..rows, width) {
                for cols in pieces(group.clone(), width) {
                    self.transpose_tile(out, a, rows.clone(), cols, 0);
                }
            }
        }
    }

    /// Writes a square of `out` from its mirror image in `a`, as `a'I`.
    fn transpose_tile(
        &mut self,
        out: ArrayId,
        a: ArrayId,
        rows: Range<usize>,
        cols: Range<usize>,
        counted: usize,
    ) {
        let identity = self.constant(Constant::Identity);
        let b = self.layout.span(identity, 0..cols.len(), 0..cols.len());
        let scale = Some(self.scalars_for(Scalar::Constant(1.0), 0..1));
        let strip = self.strip(Left { array: a, transposed: true }, rows.clone(), cols.clone());
        let product = strip.times(b, self.layout.span(out, rows, cols));
        self.multiply(Product { scale, counted, ..product }, 0);
    }
}
