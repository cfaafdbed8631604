//! Rewrites a program for one rank.
//!
//! The matrices of data rows are divided by rows, a solver's state by columns, and other variables
//! stay whole. From there, [`rules`] chooses a layout for each operation, and an operand that lies
//! otherwise is moved. Any choice gives the same bits; a good one moves little. Every operation then
//! takes the earliest stage that it can, so that a routine has as few exchanges as it needs.

mod rules;
mod solver_state;

use std::collections::HashMap;

use gradless_core::program::{
    Lifetime, MatrixDecl, MatrixId, Op, Program, Reduction, RoutineId, Scalar, ScalarsDecl, ScalarsId, Slot,
};
use gradless_core::train::Share;
use rules::{Choice, Outcome};
use solver_state::solver_state;

use crate::layout::{Layout, shape};

/// How the parts that a rank receives become one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combine {
    /// They are disjoint parts of a matrix with this layout.
    Assemble(Layout),
    /// They are exact sums over each rank's rows. The total is multiplied by this and rounded.
    Add(Scalar),
    /// They are maxima over each rank's rows.
    Max,
}

/// A value that passes through the host between two stages.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub from: Slot,
    pub to: Slot,
    /// That of the whole matrix.
    pub shape: (usize, usize),
    pub combine: Combine,
    /// The layout of `to`.
    pub layout: Layout,
}

/// A routine of the rewritten program, if there is anything to run, and the transfers after it.
#[derive(Clone, Debug)]
pub struct Stage {
    pub routine: Option<RoutineId>,
    pub transfers: Vec<Transfer>,
}

/// One rank's program. The original's slots keep their names.
#[derive(Clone, Debug)]
pub struct Partition {
    pub program: Program,
    /// The stages of each original routine.
    pub routines: Vec<Vec<Stage>>,
    /// The variables that are divided by columns.
    pub by_columns: Vec<Slot>,
}

struct Rewriter<'a> {
    original: &'a Program,
    share: Share,
    program: Program,
    /// The layouts of the original's slots, where they are not whole.
    homes: HashMap<Slot, Layout>,
    /// The values that this routine has moved to further layouts.
    copies: HashMap<(Slot, Layout), Slot>,
    /// The first stage that can read a slot.
    ready: HashMap<Slot, usize>,
    /// The first stage that may overwrite a slot.
    free: HashMap<Slot, usize>,
    stages: Vec<(Vec<Op>, Vec<Transfer>)>,
}

impl Partition {
    /// Each of `per_row` must have at least a row for each rank.
    pub fn new(original: &Program, per_row: &[MatrixId], share: Share) -> Self {
        let mut rewriter = Rewriter {
            original,
            share,
            program: Program { routines: Vec::new(), ..original.clone() },
            homes: HashMap::new(),
            copies: HashMap::new(),
            ready: HashMap::new(),
            free: HashMap::new(),
            stages: Vec::new(),
        };
        let mut by_columns = solver_state(original, share.ranks);
        by_columns.retain(|&slot| !per_row.iter().any(|&id| slot == Slot::Matrix(id)));
        by_columns.iter().for_each(|&slot| rewriter.settle(slot, Layout::Columns));
        per_row.iter().for_each(|&id| rewriter.settle(Slot::Matrix(id), Layout::Rows));
        let routines = original.routines.iter().map(|ops| rewriter.routine(ops)).collect();
        Self { program: rewriter.program, routines, by_columns }
    }
}

impl Rewriter<'_> {
    fn home(&self, slot: Slot) -> Layout {
        self.homes.get(&slot).copied().unwrap_or(Layout::Whole)
    }

    fn held(&self, slot: Slot, layout: Layout) -> Option<Slot> {
        if self.home(slot) == layout { Some(slot) } else { self.copies.get(&(slot, layout)).copied() }
    }

    fn ready(&self, slot: Slot) -> usize {
        self.ready.get(&slot).copied().unwrap_or(0)
    }

    /// Gives an original slot its layout, and with it this rank's shape.
    fn settle(&mut self, slot: Slot, layout: Layout) {
        let (rows, cols) = layout.block(shape(self.original, slot), self.share).shape();
        match slot {
            Slot::Matrix(id) => {
                self.program.matrices[id.0] = MatrixDecl { rows, cols, ..self.program.matrix(id) }
            }
            Slot::Scalars(id) => self.program.scalars[id.0].len = cols,
        }
        self.homes.insert(slot, layout);
    }

    /// A further slot for this rank's part of the original slot `like`.
    fn declare(&mut self, like: Slot, layout: Layout, lifetime: Lifetime) -> Slot {
        let (rows, cols) = layout.block(shape(self.original, like), self.share).shape();
        let Program { matrices, scalars, .. } = &mut self.program;
        if let Slot::Matrix(_) = like {
            matrices.push(MatrixDecl { rows, cols, lifetime });
            Slot::Matrix(MatrixId(matrices.len() - 1))
        } else {
            scalars.push(ScalarsDecl { len: cols, lifetime });
            Slot::Scalars(ScalarsId(scalars.len() - 1))
        }
    }

    /// Notes that `slot` is needed until `stage`. What outlives its own stage becomes a variable.
    fn need(&mut self, slot: Slot, stage: usize) {
        let free = self.free.entry(slot).or_default();
        *free = stage.max(*free);
        if stage > self.ready(slot) {
            self.persist(slot);
        }
    }

    fn persist(&mut self, slot: Slot) {
        let lifetime = match slot {
            Slot::Matrix(id) => &mut self.program.matrices[id.0].lifetime,
            Slot::Scalars(id) => &mut self.program.scalars[id.0].lifetime,
        };
        if *lifetime != Lifetime::Sums {
            *lifetime = Lifetime::Variable;
        }
    }

    fn stage(&mut self, index: usize) -> &mut (Vec<Op>, Vec<Transfer>) {
        self.stages.resize_with(self.stages.len().max(index + 1), Default::default);
        &mut self.stages[index]
    }

    fn emit(&mut self, op: Op) {
        let out = op.output();
        let stage = op.inputs().map(|slot| self.ready(slot)).chain(self.free.get(&out).copied()).max();
        let stage = stage.unwrap_or(0);
        op.inputs().for_each(|slot| self.need(slot, stage));
        self.ready.insert(out, stage);
        self.need(out, stage);
        self.stage(stage).0.push(op);
    }

    fn transfer(&mut self, transfer: Transfer) {
        let stage = self.ready(transfer.from);
        self.need(transfer.from, stage + 1);
        if let Combine::Add(Scalar::Stored(scale)) = transfer.combine {
            self.need(Slot::Scalars(scale), stage + 1);
        }
        self.persist(transfer.to);
        self.ready.insert(transfer.to, stage + 1);
        self.stage(stage).1.push(transfer);
    }

    /// The slot that holds the value of `slot` in `layout`, which is moved there if need be.
    fn moved(&mut self, slot: Slot, layout: Layout) -> Slot {
        self.held(slot, layout).unwrap_or_else(|| {
            let to = self.declare(slot, layout, Lifetime::Variable);
            let combine = Combine::Assemble(self.home(slot));
            self.transfer(Transfer { from: slot, to, shape: shape(self.original, slot), combine, layout });
            self.copies.insert((slot, layout), to);
            to
        })
    }

    fn rewrite(&mut self, op: Op) {
        let (out, Choice { inputs, outcome }) = (op.output(), self.choose(op));
        let inputs: Vec<_> = op.inputs().zip(inputs).map(|(slot, layout)| self.moved(slot, layout)).collect();
        self.copies.retain(|&(slot, _), _| slot != out);
        match outcome {
            Outcome::Final(layout) => {
                self.settle(out, layout);
                let mut op = op.renamed(out, inputs);
                // Saturations are totalled over the ranks, so one counts those of work that all do.
                if let Op::Map { clamps, .. } = &mut op {
                    *clamps |= layout == Layout::Whole && self.share.rank > 0;
                }
                self.emit(op);
            }
            Outcome::Partial(layout) => {
                let is_max = matches!(op, Op::Reduce { reduction: Reduction::Max, .. });
                let from = self.declare(
                    out,
                    Layout::Whole,
                    if is_max { Lifetime::Variable } else { Lifetime::Sums },
                );
                let op = op.renamed(from, inputs);
                let combine = match op {
                    Op::Product { scale, .. } => Combine::Add(scale),
                    _ if is_max => Combine::Max,
                    _ => Combine::Add(Scalar::Constant(1.0)),
                };
                self.emit(op);
                self.settle(out, layout);
                self.transfer(Transfer { from, to: out, shape: shape(self.original, out), combine, layout });
            }
        }
    }

    fn routine(&mut self, ops: &[Op]) -> Vec<Stage> {
        self.copies.clear();
        self.ready.clear();
        self.free.clear();
        ops.iter().for_each(|&op| self.rewrite(op));
        let close = |(ops, transfers): (Vec<Op>, _)| {
            let routine = (!ops.is_empty()).then_some(RoutineId(self.program.routines.len()));
            self.program.routines.extend(routine.map(|_| ops));
            Stage { routine, transfers }
        };
        std::mem::take(&mut self.stages).into_iter().map(close).collect()
    }
}
