//! Turns each operation into tasks.
//!
//! A temporary may be held transposed. That fills the vectors of a matrix of many rows and few
//! columns, and it is how the next product wants its left operand.

use std::collections::HashMap;

use super::super::task::{Bias, Extent, FactorKind, Kernel, LANES, Task, TermKind};
use super::graph::{Content, Graph, Place};
use super::order::strip_by_strip;
use super::parts::{Draft, Parts};
use crate::arith::scalar::from_real;
use crate::program::{
    Factor, Lifetime, MatrixId, Op, Operand, Program, Reduction, Scalar, ScalarsId, Slot, Term,
};

/// A matrix, or its transpose.
#[derive(Clone, Copy)]
struct Held {
    parts: Parts,
    flipped: bool,
}

/// What has been derived from a matrix or from scalars. It is valid until they are written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Derived {
    Transpose,
    Bounds,
    Uncut,
}

struct Lowering<'a> {
    program: &'a Program,
    draft: Draft,
    matrices: Vec<Option<Held>>,
    scalars: Vec<Option<Parts>>,
    constants: HashMap<u32, Parts>,
    /// By the first value of the source.
    derived: HashMap<(usize, Derived), Parts>,
}

impl Graph {
    pub fn new(program: &Program) -> Self {
        let mut lowering = Lowering {
            program,
            draft: Draft::default(),
            matrices: vec![None; program.matrices.len()],
            scalars: vec![None; program.scalars.len()],
            constants: HashMap::new(),
            derived: HashMap::new(),
        };
        program
            .slots()
            .filter(|&slot| program.lifetime(slot) != Lifetime::Temporary)
            .for_each(|slot| lowering.settle(slot));
        for ops in &program.routines {
            ops.iter().for_each(|&op| lowering.lower(op));
            lowering.derived.clear();
            let Draft { graph, tasks } = &mut lowering.draft;
            let tasks = strip_by_strip(std::mem::take(tasks), graph);
            graph.routines.push(tasks);
        }
        let widest = program.scalars.iter().map(|decl| decl.len.next_multiple_of(LANES)).max();
        Self { widest: widest.unwrap_or(0), ..lowering.draft.graph }
    }
}

/// Whether a product is quicker to make transposed, even if it must then be transposed back.
fn is_quicker_flipped(extent: Extent, depth: usize) -> bool {
    // The least depth makes a layer's forward and backward products choose alike.
    let cycles = |extent| Task::product_cycles(extent, depth.max(32));
    cycles(extent.flipped()) + Task::transpose_cycles(extent) < cycles(extent)
}

impl Lowering<'_> {
    fn extent(&self, slot: Slot) -> Extent {
        match slot {
            Slot::Matrix(id) => {
                Extent { rows: self.program.matrix(id).rows, cols: self.program.matrix(id).cols }
            }
            Slot::Scalars(id) => Extent { rows: 1, cols: self.program.scalars[id.0].len },
        }
    }

    /// Gives a slot that outlasts a run its home.
    fn settle(&mut self, slot: Slot) {
        let (program, extent) = (self.program, self.extent(slot));
        let parts = match slot {
            _ if program.lifetime(slot) == Lifetime::Sums => self.draft.declare(extent, Content::Exact, true),
            Slot::Matrix(_) => self.draft.declare_words(extent),
            Slot::Scalars(_) => self.draft.declare(extent, Content::Scalars, true),
        };
        match slot {
            Slot::Matrix(id) => self.matrices[id.0] = Some(Held { parts, flipped: false }),
            Slot::Scalars(id) => self.scalars[id.0] = Some(parts),
        }
        if parts.content == Content::Exact {
            let is_gram = |op: &Op| matches!(op, Op::Product { a, b, .. } if a.matrix == b.matrix && a.transposed != b.transposed);
            let mut writers = program.routines.iter().flatten().filter(|op| op.output() == slot);
            if writers.next().is_some_and(is_gram) && writers.all(is_gram) {
                self.draft.graph.upper_sums.insert(slot);
            }
        }
        let first_line = self.draft.settle(parts);
        self.draft.graph.places.insert(slot, Place { first_line, extent });
    }

    fn lasts(&self, id: MatrixId) -> bool {
        self.program.matrix(id).lifetime != Lifetime::Temporary
    }

    /// Where an operation writes a matrix. Only a temporary can be `flipped`.
    fn matrix_out(&mut self, id: MatrixId, flipped: bool) -> Parts {
        if !self.lasts(id) {
            let extent = self.extent(Slot::Matrix(id));
            let parts = self.draft.declare_words(if flipped { extent.flipped() } else { extent });
            self.matrices[id.0] = Some(Held { parts, flipped });
        }
        self.held(id).parts
    }

    /// Where an operation writes scalars. Those that outlast a run are always cut.
    fn scalars_out(&mut self, id: ScalarsId, is_cut: bool) -> Parts {
        let extent = self.extent(Slot::Scalars(id));
        *self.scalars[id.0].get_or_insert_with(|| self.draft.declare(extent, Content::Scalars, is_cut))
    }

    fn held(&self, id: MatrixId) -> Held {
        self.matrices[id.0].expect("a temporary is written before it is read")
    }

    /// A matrix or its transpose, which is made if need be.
    fn view(&mut self, id: MatrixId, flipped: bool) -> Parts {
        let held = self.held(id);
        if held.flipped == flipped { held.parts } else { self.transposed(held.parts) }
    }

    fn scalar(&mut self, scalar: Scalar) -> Parts {
        let constant = match scalar {
            Scalar::Stored(id) => {
                return self.scalars[id.0].expect("a temporary is written before it is read");
            }
            Scalar::Constant(value) => from_real(value),
        };
        *self.constants.entry(constant.to_bits()).or_insert_with(|| {
            let parts = self.draft.declare(Extent { rows: 1, cols: 1 }, Content::Scalars, false);
            let line = self.draft.settle(parts);
            self.draft.graph.constants.push((line, constant));
            parts
        })
    }

    /// Scalars as the tasks that write `out` can read them.
    fn aligned_with(&mut self, out: Parts, a: Parts) -> Parts {
        if out.is_cut || !a.is_cut {
            return a;
        }
        *self.derived.entry((a.first, Derived::Uncut)).or_insert_with(|| {
            let uncut = self.draft.declare(a.extent, Content::Scalars, false);
            self.draft.emit(Kernel::Join, 1, uncut, |_, _| a.from(0));
            uncut
        })
    }

    fn emit_transpose(&mut self, out: Parts, a: Parts) {
        self.draft
            .emit(Kernel::Transpose { source_rows: a.extent.rows }, out.extent.rows, out, |_, _| a.from(0));
    }

    fn transposed(&mut self, a: Parts) -> Parts {
        self.derived.get(&(a.first, Derived::Transpose)).copied().unwrap_or_else(|| {
            let out = self.draft.declare_words(a.extent.flipped());
            self.emit_transpose(out, a);
            self.derived.insert((a.first, Derived::Transpose), out);
            if self.draft.is_temporary(a) {
                self.derived.insert((out.first, Derived::Transpose), a);
            }
            out
        })
    }

    fn bounds(&mut self, a: Parts) -> Parts {
        *self.derived.entry((a.first, Derived::Bounds)).or_insert_with(|| {
            let out = self.draft.declare(a.extent, Content::Bounds, a.is_cut);
            self.draft.emit_aligned(Kernel::Bound, out, &[a]);
            out
        })
    }

    fn product(
        &mut self,
        id: MatrixId,
        [a, b]: [Operand; 2],
        scale: Scalar,
        bias: Option<MatrixId>,
    ) -> Parts {
        // The product's depth runs down the columns of both.
        let (a, b) = (self.view(a.matrix, !a.transposed), self.view(b.matrix, b.transposed));
        let flipped = !self.lasts(id) && is_quicker_flipped(self.extent(Slot::Matrix(id)), a.extent.rows);
        let (out, (a, b)) = (self.matrix_out(id, flipped), if flipped { (b, a) } else { (a, b) });
        let (a_bounds, b_bounds, scale) = (self.bounds(a), self.bounds(b), self.scalar(scale));
        let symmetric = a.first == b.first && bias.is_none();
        let mirrors = symmetric && out.extent.cols > LANES && out.content == Content::Words;
        let upper = mirrors || self.draft.graph.upper_sums.contains(&Slot::Matrix(id));
        let (kind, bias) = match bias {
            None => (Bias::None, scale),
            Some(bias) => (if flipped { Bias::Rows } else { Bias::Columns }, self.view(bias, false)),
        };
        let sums = if mirrors { self.draft.declare_words(out.extent) } else { out };
        let kernel = Kernel::Product { depth: a.extent.rows, bias: kind, cut: [a.is_cut, b.is_cut], upper };
        self.draft.emit(kernel, out.extent.rows, sums, |strip, extent| {
            let b_parts =
                b.from(strip).zip(b_bounds.from(strip)).take(if b.is_cut { extent.strips() } else { 1 });
            let a_strips = if upper { strip + extent.strips() } else { usize::MAX };
            let a_parts = a.from(0).zip(a_bounds.from(0)).take(if a.is_cut { a_strips } else { 1 });
            [scale.at(0), bias.at(0)].into_iter().chain(b_parts.chain(a_parts).flat_map(<[_; 2]>::from))
        });
        if mirrors {
            self.draft.emit(Kernel::Mirror, out.extent.rows, out, |strip, _| sums.from(strip));
        }
        if symmetric && !self.lasts(id) {
            self.derived.insert((out.first, Derived::Transpose), out);
        }
        out
    }

    /// Whether an element-wise operation is quicker on the transposes, counting those that it must make.
    fn runs_flipped(&self, op: Op, out: MatrixId) -> bool {
        let by_column = |slot| matches!(slot, Slot::Scalars(_)) && self.extent(slot).cols > 1;
        let cycles = |flipped: bool| {
            let is_missing = |slot: &Slot| {
                let &Slot::Matrix(id) = slot else { return false };
                let held = self.held(id);
                held.flipped != flipped && !self.derived.contains_key(&(held.parts.first, Derived::Transpose))
            };
            let stored = self.extent(Slot::Matrix(out));
            let extent = if flipped { stored.flipped() } else { stored };
            extent.lines() + op.inputs().filter(is_missing).count() * Task::transpose_cycles(extent)
        };
        !self.lasts(out) && !op.inputs().any(by_column) && cycles(true) < cycles(false)
    }

    fn element_wise(&mut self, op: Op, id: MatrixId) -> Parts {
        let flipped = self.runs_flipped(op, id);
        let out = self.matrix_out(id, flipped);
        let Op::Map { a, factor, merge, term, clamps, .. } = op else {
            let view = |slot| if let Slot::Matrix(id) = slot { Some(self.view(id, flipped)) } else { None };
            let operands: Vec<_> = op.inputs().filter_map(view).collect();
            self.draft.emit_aligned(Kernel::Select, out, &operands);
            return out;
        };
        let a = self.view(a, flipped);
        let (factor, factors) = match factor {
            Factor::Scalar(Scalar::Constant(1.0)) => (FactorKind::One, a),
            Factor::Scalar(scalar) => (FactorKind::Scalars, self.scalar(scalar)),
            Factor::Matrix(id, shift) => (FactorKind::Words { shift }, self.view(id, flipped)),
        };
        let (term, terms) = match term {
            Term::Scalar(Scalar::Constant(0.0)) => (TermKind::Zero, a),
            Term::Scalar(scalar) => (TermKind::Scalars, self.scalar(scalar)),
            Term::Matrix(id) => (TermKind::Words, self.view(id, flipped)),
        };
        let by_column = [factors, terms].map(|side| side.content == Content::Scalars && side.extent.cols > 1);
        let operands = [a, self.aligned_with(out, factors), self.aligned_with(out, terms)];
        self.draft.emit_aligned(
            Kernel::Map { factor, merge, term, by_column, counted: !clamps },
            out,
            &operands,
        );
        out
    }

    fn lower(&mut self, op: Op) {
        let out = match op {
            Op::Product { out, a, b, scale, bias } => self.product(out, [a, b], scale, bias),
            Op::Map { out, .. } | Op::Select { out, .. } => self.element_wise(op, out),
            Op::Transpose { out, a } if self.lasts(out) => {
                let (out, a) = (self.held(out).parts, self.view(a, false));
                self.emit_transpose(out, a);
                out
            }
            Op::Transpose { out, a } => {
                // A variable is copied now, since it may be written before the copy is read.
                let Held { parts, flipped } = if self.lasts(a) {
                    Held { parts: self.view(a, true), flipped: true }
                } else {
                    self.held(a)
                };
                self.matrices[out.0] = Some(Held { parts, flipped: !flipped });
                return;
            }
            Op::Reduce { out, a, reduction } => {
                let a = self.view(a, false);
                let (kernel, b) = match reduction {
                    Reduction::Sum => (Kernel::Sum, a),
                    Reduction::Max => (Kernel::Max, a),
                    Reduction::Dot(b) => (Kernel::Dot, self.view(b, false)),
                };
                let out = self.scalars_out(out, a.is_cut);
                self.draft.emit_aligned(kernel, out, &[a, b]);
                out
            }
            Op::Scalar { out, op, a, b } => {
                // The result is cut as the solve that it belongs to is, which only temporaries show.
                let sides = [self.scalar(a), self.scalar(b)];
                let is_uncut = |side: &Parts| !side.is_cut && side.extent.cols > 1;
                let is_cut = |side: &Parts| side.is_cut && self.draft.is_temporary(*side);
                let out = self.scalars_out(out, sides.iter().any(is_cut) || !sides.iter().any(is_uncut));
                let by_column = sides.map(|side| side.extent.cols > 1);
                let sides = sides.map(|side| self.aligned_with(out, side));
                self.draft.emit_aligned(Kernel::Scalar { op, by_column }, out, &sides);
                out
            }
            Op::Fold { out, a, fold } => {
                let (a, out) = (self.scalar(Scalar::Stored(a)), self.scalars_out(out, false));
                self.draft.push(Kernel::Fold(fold), a.extent, 0, out, a.from(0));
                out
            }
        };
        if !self.draft.is_temporary(out) {
            for kind in [Derived::Transpose, Derived::Bounds, Derived::Uncut] {
                self.derived.remove(&(out.first, kind));
            }
        }
    }
}
