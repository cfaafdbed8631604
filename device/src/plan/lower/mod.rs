//! Lowers a program's operations to tasks on blocks.

mod gates;
mod products;
mod recompute;
mod scalars;
mod vectors;

use std::collections::HashMap;

use gradless_core::arith::scalar::from_real;
use gradless_core::program::{Lifetime, Op, Program, Scalar, Slot};
use gradless_core::{Error, Result};
use gradless_hdl::Config;
use ndarray::{Array2, arr2};

use super::layout::{ArrayId, Layout, Purpose, Span};
use super::step::{HostWork, split};
use super::task::Task;
use gates::Gated;
pub(super) use recompute::recomputing;

/// The most tasks in a plan, which then takes about 2 GB.
const MAX_TASKS: usize = 2_000_000;

/// A program as tasks.
pub(super) struct Lowered {
    pub layout: Layout,
    /// Each routine's tasks, in the program's order.
    pub routines: Vec<Vec<Task>>,
}

/// The array that holds a slot.
pub(super) fn array_of(matrices: usize, slot: Slot) -> ArrayId {
    match slot {
        Slot::Matrix(id) => id.0,
        Slot::Scalars(id) => matrices + id.0,
    }
}

/// `resident` says that variables will have a home on the chip, where they may be larger than a block.
pub(super) fn lower(program: &Program, config: &Config, resident: bool) -> Result<Lowered> {
    let purpose = |lifetime| match lifetime {
        Lifetime::Temporary => Purpose::Temporary,
        Lifetime::Variable => Purpose::Variable,
        Lifetime::Input => Purpose::Input,
        Lifetime::Sums => Purpose::Sums,
    };
    let mut layout = Layout::new(config);
    for decl in &program.matrices {
        layout.add_matrix(decl.rows, decl.cols, purpose(decl.lifetime));
    }
    for decl in &program.scalars {
        layout.add_scalars(decl.len, purpose(decl.lifetime));
    }
    let mut lowering = Lowering {
        program,
        config,
        resident,
        layout,
        tasks: vec![],
        room: MAX_TASKS,
        constants: HashMap::new(),
    };
    program.routines.iter().flatten().for_each(|op| lowering.join_panels(op));

    let mut routines = Vec::new();
    for ops in &program.routines {
        for gated in gates::gate(program, ops) {
            lowering.operation(gated);
            if lowering.room == 0 {
                return Err(Error::Invalid(format!(
                    "this job needs over {MAX_TASKS} instructions on a core of {} lanes: use more lanes, \
                     a smaller job or the cpu back end",
                    config.lanes
                )));
            }
        }
        routines.push(std::mem::take(&mut lowering.tasks));
    }
    Ok(Lowered { layout: lowering.layout, routines })
}

/// A constant array.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Constant {
    Scalar(u32),
    Identity,
    Ones(usize),
}

struct Lowering<'a> {
    program: &'a Program,
    config: &'a Config,
    resident: bool,
    layout: Layout,
    tasks: Vec<Task>,
    /// How many more tasks are allowed.
    room: usize,
    constants: HashMap<Constant, ArrayId>,
}

impl Lowering<'_> {
    fn operation(&mut self, (op, gate): Gated) {
        let out = self.array(op.output());
        match op {
            Op::Product { a, b, scale, bias, .. } => self.product(out, a, b, scale, bias),
            Op::Transpose { a, .. } => self.transpose(out, a.0),
            Op::Map { .. } => self.map(op, gate),
            Op::Reduce { a, reduction, .. } => self.reduce(out, a.0, reduction),
            Op::Scalar { op, a, b, .. } => self.scalar(out, op, a, b),
            Op::Fold { a, fold, .. } => self.fold(out, self.array(Slot::Scalars(a)), fold),
            Op::Select { .. } => unreachable!("selections became gates"),
        }
    }

    fn push(&mut self, task: Task) {
        if self.room > 0 {
            self.room -= 1;
            self.tasks.push(task);
        }
    }

    /// Gives the host work on whole arrays.
    fn host(&mut self, work: HostWork, reads: &[ArrayId], writes: &[ArrayId]) {
        let [reads, writes] = [reads, writes].map(|arrays| -> Vec<Span> {
            let blocks: Vec<_> = arrays.iter().flat_map(|&array| self.layout.blocks_of(array)).collect();
            blocks.into_iter().map(|block| self.layout.all_of(block)).collect()
        });
        self.push(Task::host(work, reads, writes));
    }

    fn array(&self, slot: Slot) -> ArrayId {
        array_of(self.program.matrices.len(), slot)
    }

    fn shape(&self, array: ArrayId) -> (usize, usize) {
        (self.layout.arrays[array].rows, self.layout.arrays[array].cols)
    }

    fn constant(&mut self, constant: Constant) -> ArrayId {
        let layout = &mut self.layout;
        *self.constants.entry(constant).or_insert_with(|| match constant {
            Constant::Scalar(bits) => layout.add_scalars(1, Purpose::Constant(arr2(&[split(bits)]))),
            Constant::Identity => {
                layout.add_matrix(layout.width, layout.width, Purpose::Constant(Array2::eye(layout.width)))
            }
            Constant::Ones(rows) => layout.add_matrix(rows, 1, Purpose::Constant(Array2::ones((rows, 1)))),
        })
    }

    fn scalar_array(&mut self, scalar: Scalar) -> ArrayId {
        match scalar {
            Scalar::Constant(value) => self.constant(Constant::Scalar(from_real(value).to_bits())),
            Scalar::Stored(id) => self.array(Slot::Scalars(id)),
        }
    }

    /// The scalars for some columns: their own, or the one that stands for all.
    fn scalars_for(&mut self, scalar: Scalar, cols: std::ops::Range<usize>) -> Span {
        let array = self.scalar_array(scalar);
        self.layout.scalars(array, if self.shape(array).0 == 1 { 0..1 } else { cols })
    }
}
