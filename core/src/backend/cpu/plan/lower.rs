//! Cuts each operation into tasks, one for each strip of its result.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::super::task::{Extent, FactorKind, Kernel, LANES, SCALAR_LINES, STRIP, Task, TermKind};
use super::order::strip_by_strip;
use crate::arith::scalar::from_real;
use crate::program::{Factor, Lifetime, MatrixId, Op, Operand, Program, Reduction, Scalar, Slot, Term};

/// The contents of one buffer.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub lines: usize,
    /// The first line of a variable, an input or a constant. Temporaries are placed later.
    pub home: Option<usize>,
    /// Whether it holds unrounded sums.
    pub exact: bool,
}

/// Where a variable or an input lies: all its strips, one after another.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub first_line: usize,
    pub extent: Extent,
}

/// A program as tasks on numbered values.
#[derive(Debug, Default)]
pub struct Graph {
    pub values: Vec<Value>,
    pub routines: Vec<Vec<Task>>,
    pub operands: Vec<usize>,
    pub places: HashMap<Slot, Place>,
    /// The slots of exact sums that hold only the blocks from the diagonal up.
    pub upper_sums: HashSet<Slot>,
    /// The first line and the value of each constant.
    pub constants: Vec<(usize, f32)>,
    /// Lines that have a lasting owner. They come first.
    pub homes: usize,
    /// The most scalars in a row, in whole strips.
    pub widest: usize,
}

/// A matrix, its bounds or a row of scalars, as consecutive values: one for each strip.
#[derive(Clone, Copy)]
struct Strips {
    first: usize,
    extent: Extent,
}

impl Strips {
    /// A single scalar serves every strip.
    fn at(self, strip: usize) -> usize {
        self.first + if self.extent.cols == 1 { 0 } else { strip }
    }

    fn from(self, strip: usize) -> Range<usize> {
        self.first + strip..self.first + self.extent.strips().len()
    }
}

struct Lowering<'a> {
    program: &'a Program,
    graph: Graph,
    tasks: Vec<Task>,
    matrices: Vec<Option<Strips>>,
    scalars: Vec<Option<Strips>>,
    constants: HashMap<u32, Strips>,
    /// Derived from the matrix with this first value, and valid until that is written.
    transposes: HashMap<usize, Strips>,
    bounds: HashMap<usize, Strips>,
}

impl Graph {
    pub fn new(program: &Program) -> Self {
        let mut lowering = Lowering {
            program,
            graph: Self::default(),
            tasks: Vec::new(),
            matrices: vec![None; program.matrices.len()],
            scalars: vec![None; program.scalars.len()],
            constants: HashMap::new(),
            transposes: HashMap::new(),
            bounds: HashMap::new(),
        };
        for slot in program.slots().filter(|&slot| program.lifetime(slot) != Lifetime::Temporary) {
            let strips = lowering.slot(slot);
            if program.lifetime(slot) == Lifetime::Sums {
                for (value, strip) in
                    lowering.graph.values[strips.from(0)].iter_mut().zip(strips.extent.strips())
                {
                    (value.lines, value.exact) = (strip.exact_lines(), true);
                }
                let is_gram = |op: &Op| matches!(op, Op::Product { a, b, .. } if a.matrix == b.matrix && a.transposed != b.transposed);
                let mut writers = program.routines.iter().flatten().filter(|op| op.output() == slot);
                if writers.next().is_some_and(is_gram) && writers.all(is_gram) {
                    lowering.graph.upper_sums.insert(slot);
                }
            }
            let first_line = lowering.settle(strips);
            lowering.graph.places.insert(slot, Place { first_line, extent: strips.extent });
        }
        for ops in &program.routines {
            ops.iter().for_each(|&op| lowering.lower(op));
            lowering.transposes.clear();
            lowering.bounds.clear();
            let tasks = strip_by_strip(std::mem::take(&mut lowering.tasks), &lowering.graph);
            lowering.graph.routines.push(tasks);
        }
        let widest = program.scalars.iter().map(|decl| decl.len.next_multiple_of(STRIP)).max();
        Self { widest: widest.unwrap_or(0), ..lowering.graph }
    }
}

impl Lowering<'_> {
    fn declare(&mut self, extent: Extent, lines: impl Fn(Extent) -> usize) -> Strips {
        let first = self.graph.values.len();
        self.graph.values.extend(extent.strips().map(|strip| Value {
            lines: lines(strip),
            home: None,
            exact: false,
        }));
        Strips { first, extent }
    }

    fn declare_scalars(&mut self, cols: usize) -> Strips {
        self.declare(Extent { rows: 1, cols }, |_| SCALAR_LINES)
    }

    /// Gives values a lasting home, and returns its first line.
    fn settle(&mut self, strips: Strips) -> usize {
        let first_line = self.graph.homes;
        for value in &mut self.graph.values[strips.from(0)] {
            value.home = Some(self.graph.homes);
            self.graph.homes += value.lines;
        }
        first_line
    }

    fn slot(&mut self, slot: Slot) -> Strips {
        match slot {
            Slot::Matrix(id) => self.matrix(id),
            Slot::Scalars(id) => {
                let known = self.scalars[id.0];
                let strips = known.unwrap_or_else(|| self.declare_scalars(self.program.scalars[id.0].len));
                *self.scalars[id.0].insert(strips)
            }
        }
    }

    fn matrix(&mut self, id: MatrixId) -> Strips {
        let (known, decl) = (self.matrices[id.0], self.program.matrix(id));
        let strips =
            known.unwrap_or_else(|| self.declare(Extent { rows: decl.rows, cols: decl.cols }, Extent::lines));
        *self.matrices[id.0].insert(strips)
    }

    fn scalar(&mut self, scalar: Scalar) -> Strips {
        let constant = match scalar {
            Scalar::Stored(id) => return self.slot(Slot::Scalars(id)),
            Scalar::Constant(value) => from_real(value),
        };
        self.constants.get(&constant.to_bits()).copied().unwrap_or_else(|| {
            let strips = self.declare_scalars(1);
            let first_line = self.settle(strips);
            self.graph.constants.push((first_line, constant));
            self.constants.insert(constant.to_bits(), strips);
            strips
        })
    }

    fn push(
        &mut self,
        kernel: Kernel,
        extent: Extent,
        strip: usize,
        out: usize,
        operands: impl IntoIterator<Item = usize>,
    ) {
        let first = self.graph.operands.len();
        self.graph.operands.extend(operands);
        let exact = self.graph.values[out].exact;
        self.tasks.push(Task {
            kernel,
            extent,
            strip,
            exact,
            out,
            operands: first..self.graph.operands.len(),
        });
    }

    /// One task for each strip of `over`.
    fn emit<I: IntoIterator<Item = usize>>(
        &mut self,
        kernel: Kernel,
        over: Strips,
        out: Strips,
        operands: impl Fn(usize) -> I,
    ) {
        for (strip, extent) in over.extent.strips().enumerate() {
            self.push(kernel, extent, strip, out.first + strip, operands(strip));
        }
    }

    /// The same, where a task reads only its own strip of each operand.
    fn emit_aligned(&mut self, kernel: Kernel, over: Strips, out: Strips, operands: &[Strips]) {
        self.emit(kernel, over, out, |strip| operands.iter().map(move |operand| operand.at(strip)));
    }

    fn is_temporary(&self, strips: Strips) -> bool {
        self.graph.values[strips.first].home.is_none()
    }

    fn emit_transpose(&mut self, out: Strips, a: Strips) {
        self.emit(Kernel::Transpose { source_rows: a.extent.rows }, out, out, |_| a.from(0));
    }

    fn transposed(&mut self, a: Strips) -> Strips {
        self.transposes.get(&a.first).copied().unwrap_or_else(|| {
            let out = self.declare(Extent { rows: a.extent.cols, cols: a.extent.rows }, Extent::lines);
            self.emit_transpose(out, a);
            self.transposes.insert(a.first, out);
            if self.is_temporary(a) {
                self.transposes.insert(out.first, a);
            }
            out
        })
    }

    fn bounds(&mut self, a: Strips) -> Strips {
        self.bounds.get(&a.first).copied().unwrap_or_else(|| {
            let out = self.declare(a.extent, |strip| strip.chunks().div_ceil(LANES));
            self.emit_aligned(Kernel::Bound, a, out, &[a]);
            self.bounds.insert(a.first, out);
            out
        })
    }

    /// An operand with the product's depth running down its columns.
    fn downwards(&mut self, operand: Operand, as_stored: bool) -> Strips {
        let stored = self.matrix(operand.matrix);
        if as_stored { stored } else { self.transposed(stored) }
    }

    fn product(&mut self, slot: Slot, [a, b]: [Operand; 2], scale: Scalar, bias: Option<MatrixId>) {
        let out = self.slot(slot);
        let (a, b) = (self.downwards(a, a.transposed), self.downwards(b, !b.transposed));
        let (a_bounds, b_bounds, scale) = (self.bounds(a), self.bounds(b), self.scalar(scale));
        let symmetric = a.first == b.first && bias.is_none();
        let mirrors = symmetric && out.extent.cols > LANES && !self.graph.values[out.first].exact;
        let upper = mirrors || self.graph.upper_sums.contains(&slot);
        let kernel = Kernel::Product { depth: a.extent.rows, biased: bias.is_some(), upper };
        let bias = bias.map_or(b, |bias| self.matrix(bias));
        let sums = if mirrors { self.declare(out.extent, Extent::lines) } else { out };
        self.emit(kernel, sums, sums, |strip| {
            let a_strips = a.from(0).zip(a_bounds.from(0)).take(if upper { strip + 1 } else { usize::MAX });
            [scale, b, b_bounds, bias]
                .map(|side| side.at(strip))
                .into_iter()
                .chain(a_strips.flat_map(<[_; 2]>::from))
        });
        if mirrors {
            self.emit(Kernel::Mirror, out, out, |strip| sums.from(strip));
        }
        if symmetric && self.is_temporary(out) {
            self.transposes.insert(out.first, out);
        }
    }

    fn lower(&mut self, op: Op) {
        if let Op::Transpose { out, a } = op
            && self.program.matrix(out).lifetime == Lifetime::Temporary
        {
            let a = self.matrix(a);
            self.matrices[out.0] = Some(self.transposed(a));
            return;
        }
        let out = self.slot(op.output());
        match op {
            Op::Product { a, b, scale, bias, .. } => self.product(op.output(), [a, b], scale, bias),
            Op::Map { a, factor, merge, term, clamps, .. } => {
                let a = self.matrix(a);
                let (factor, factors) = match factor {
                    Factor::Scalar(Scalar::Constant(1.0)) => (FactorKind::One, a),
                    Factor::Scalar(scalar) => (FactorKind::Scalars, self.scalar(scalar)),
                    Factor::Matrix(id, shift) => (FactorKind::Words { shift }, self.matrix(id)),
                };
                let (term, terms) = match term {
                    Term::Scalar(Scalar::Constant(0.0)) => (TermKind::Zero, a),
                    Term::Scalar(scalar) => (TermKind::Scalars, self.scalar(scalar)),
                    Term::Matrix(id) => (TermKind::Words, self.matrix(id)),
                };
                self.emit_aligned(
                    Kernel::Map { factor, merge, term, counted: !clamps },
                    out,
                    out,
                    &[a, factors, terms],
                );
            }
            Op::Select { .. } | Op::Reduce { .. } => {
                let operands: Vec<_> = op.inputs().map(|slot| self.slot(slot)).collect();
                let kernel = match op {
                    Op::Reduce { reduction: Reduction::Sum, .. } => Kernel::Sum,
                    Op::Reduce { reduction: Reduction::Max, .. } => Kernel::Max,
                    Op::Reduce { reduction: Reduction::Dot(_), .. } => Kernel::Dot,
                    _ => Kernel::Select,
                };
                self.emit_aligned(kernel, operands[0], out, &operands);
            }
            Op::Transpose { a, .. } => {
                let a = self.matrix(a);
                self.emit_transpose(out, a);
            }
            Op::Scalar { op, a, b, .. } => {
                let operands = [self.scalar(a), self.scalar(b)];
                self.emit_aligned(Kernel::Scalar(op), out, out, &operands);
            }
            Op::Fold { a, fold, .. } => {
                let a = self.slot(Slot::Scalars(a));
                self.push(Kernel::Fold(fold), a.extent, 0, out.first, a.from(0));
            }
        }
        if !self.is_temporary(out) {
            self.transposes.remove(&out.first);
            self.bounds.remove(&out.first);
        }
    }
}
