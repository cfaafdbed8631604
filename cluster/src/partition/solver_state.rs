//! Finds the variables that belong to right-hand sides, such as a residual carried between tiles.

use std::collections::{HashMap, HashSet};

use gradless_core::program::{Lifetime, Op, Program, Slot};

use crate::layout::shape;

/// The variables that `ranks` can divide by columns for good: those that one routine reads and writes,
/// and no other uses, but for the operands of products and whatever follows from them element by element.
pub fn solver_state(program: &Program, ranks: usize) -> Vec<Slot> {
    let ops = || program.routines.iter().flatten();
    let operands = ops().filter(|op| matches!(op, Op::Product { .. })).flat_map(|op| op.inputs());
    let mut tied: HashSet<_> =
        operands.filter(|&slot| program.lifetime(slot) == Lifetime::Variable).collect();
    // Twice, since a variable is read before the operation that ties it.
    for op in ops().chain(ops()) {
        let is_elementwise = matches!(op, Op::Map { .. } | Op::Select { .. } | Op::Transpose { .. });
        if is_elementwise && op.inputs().any(|slot| tied.contains(&slot)) {
            tied.insert(op.output());
        }
    }
    let read: HashSet<_> = ops().flat_map(|op| op.inputs()).collect();
    let written: HashSet<_> = ops().map(|op| op.output()).collect();
    let mut users = HashMap::new();
    for (routine, ops) in program.routines.iter().enumerate() {
        for slot in ops.iter().flat_map(|op| op.inputs().chain([op.output()])) {
            if *users.entry(slot).or_insert(routine) != routine {
                tied.insert(slot);
            }
        }
    }
    let is_free = |slot: &Slot| read.contains(slot) && written.contains(slot) && !tied.contains(slot);
    program.variables().filter(is_free).filter(|&slot| shape(program, slot).1 >= ranks).collect()
}
