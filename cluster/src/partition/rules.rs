//! The layout in which each operation runs.
//!
//! Work on data rows stays with the rank that has them. A sum over rows is delivered by columns,
//! which makes each rank solve for its own right-hand sides, as LSMR treats columns apart.

use gradless_core::program::{Lifetime, Op, Operand, Slot};

use super::Rewriter;
use crate::layout::Layout::{self, Columns, Rows, Whole};
use crate::layout::shape;

/// A product of fewer multiplications is sooner repeated on every rank than divided and gathered.
const WORTH_DIVIDING: usize = 1 << 24;

/// How an operation runs.
pub struct Choice {
    /// The layout of each of [`Op::inputs`].
    pub inputs: Vec<Layout>,
    pub outcome: Outcome,
}

/// What each rank computes, and the layout that the result is to have.
#[derive(Clone, Copy)]
pub enum Outcome {
    /// Its part of the result.
    Final(Layout),
    /// Sums or maxima over its own rows, which have yet to be combined.
    Partial(Layout),
}

impl Rewriter<'_> {
    pub(super) fn choose(&self, op: Op) -> Choice {
        let out = op.output();
        let fixed = (self.original.lifetime(out) != Lifetime::Temporary).then(|| self.home(out));
        match op {
            Op::Product { a, b, .. } => self.product(op, a, b, fixed),
            Op::Transpose { a, .. } => {
                let layout = fixed.unwrap_or(self.home(Slot::Matrix(a)).transposed(true));
                Choice { inputs: vec![layout.transposed(true)], outcome: Outcome::Final(layout) }
            }
            Op::Fold { .. } => Choice { inputs: vec![Whole], outcome: Outcome::Final(Whole) },
            Op::Map { .. } | Op::Select { .. } | Op::Scalar { .. } | Op::Reduce { .. } => {
                let layout = fixed.unwrap_or_else(|| self.nearest_layout(op));
                let is_partial = layout == Rows && matches!(op, Op::Reduce { .. });
                Choice {
                    inputs: op.inputs().map(|slot| self.alongside(slot, layout)).collect(),
                    outcome: if is_partial { Outcome::Partial(Whole) } else { Outcome::Final(layout) },
                }
            }
        }
    }

    /// The layout that an operand needs when matrices have `layout` and meet element by element.
    fn alongside(&self, slot: Slot, layout: Layout) -> Layout {
        match slot {
            Slot::Scalars(_) if layout == Rows || shape(self.original, slot).1 == 1 => Whole,
            _ => layout,
        }
    }

    /// The layout, among those of its operands, in which an element-wise operation moves least.
    fn nearest_layout(&self, op: Op) -> Layout {
        let is_lasting =
            |slot| matches!(slot, Slot::Matrix(_)) && self.original.lifetime(slot) != Lifetime::Temporary;
        // What is computed from weights mostly goes back to them, and they are whole.
        if op.inputs().any(|slot| is_lasting(slot) && self.home(slot) == Whole) {
            return Whole;
        }
        let elements_moved = |&layout: &Layout| {
            let is_away = |&slot: &Slot| {
                self.home(slot) != Whole && self.held(slot, self.alongside(slot, layout)).is_none()
            };
            op.inputs()
                .filter(is_away)
                .map(|slot| shape(self.original, slot))
                .map(|(rows, cols)| rows * cols)
                .sum::<usize>()
        };
        let is_present = |&layout: &Layout| op.inputs().any(|slot| self.home(slot) == layout);
        [Columns, Rows].into_iter().filter(is_present).min_by_key(elements_moved).unwrap_or(Whole)
    }

    fn product(&self, op: Op, a: Operand, b: Operand, fixed: Option<Layout>) -> Choice {
        let layout_of = |side: Operand| self.home(Slot::Matrix(side.matrix)).transposed(side.transposed);
        let ((rows, depth), (_, cols)) = (self.original.shape(a), self.original.shape(b));
        let by_columns = if cols >= self.share.ranks { Columns } else { Whole };
        let has_bias = matches!(op, Op::Product { bias: Some(_), .. });
        let is_over_data_rows = a.transposed && layout_of(a) == Columns && layout_of(b) == Rows;
        let outcome = match fixed {
            Some(layout) => Outcome::Final(layout),
            None if is_over_data_rows && !has_bias => Outcome::Partial(by_columns),
            // The dual form multiplies a tile by itself, which takes all of it.
            None if layout_of(a) == Rows && a.matrix != b.matrix => Outcome::Final(Rows),
            None if layout_of(b) != Whole || rows * depth * cols >= WORTH_DIVIDING => {
                Outcome::Final(by_columns)
            }
            None => Outcome::Final(Whole),
        };
        let (left, right) = match outcome {
            Outcome::Partial(_) => (Columns, Rows),
            Outcome::Final(Rows) => (Rows, Whole),
            Outcome::Final(layout) => (Whole, layout),
        };
        let rest = op.inputs().skip(2).map(|slot| self.alongside(slot, right));
        let sides = [left.transposed(a.transposed), right.transposed(b.transposed)];
        Choice { inputs: sides.into_iter().chain(rest).collect(), outcome }
    }
}
