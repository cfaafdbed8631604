//! Trades cycles for memory: a map's result is made again where it would wait beside its source.
//!
//! A training step then keeps each layer's `z` from the forward pass, and not `h(z)` as well.

use gradless_core::program::{Lifetime, MatrixId, Op, Program, Slot};

/// The program with such maps repeated, if it has any.
pub(in crate::plan) fn recomputing(program: &Program) -> Option<Program> {
    let mut changed = program.clone();
    for routine in 0..changed.routines.len() {
        let mut ops = std::mem::take(&mut changed.routines[routine]);
        for index in (0..ops.len()).rev() {
            let Some((out, at)) = second_start(program, &ops, index) else { continue };
            let again = Slot::Matrix(MatrixId(changed.matrices.len()));
            changed.matrices.push(program.matrix(out));
            let rename = |slot| if slot == Slot::Matrix(out) { again } else { slot };
            ops[at..].iter_mut().for_each(|op| *op = op.renamed(op.output(), op.inputs().map(rename)));
            let mut map = ops[index].renamed(again, ops[index].inputs());
            // The first has counted its saturations.
            if let Op::Map { clamps, .. } = &mut map {
                *clamps = true;
            }
            ops.insert(at, map);
        }
        changed.routines[routine] = ops;
    }
    (changed.matrices.len() > program.matrices.len()).then_some(changed)
}

/// The result of the map at `index` and the place to make it again: it has a product for a reader,
/// and more readers that come only after the last of its source's.
fn second_start(program: &Program, ops: &[Op], index: usize) -> Option<(MatrixId, usize)> {
    let map @ Op::Map { out, a, .. } = ops[index] else { return None };
    let is_temporary =
        |id: MatrixId| program.matrices.get(id.0).is_some_and(|m| m.lifetime == Lifetime::Temporary);
    if !is_temporary(out) || !is_temporary(a) || map.inputs().count() > 1 {
        return None;
    }
    let reads = |at: usize, id| ops[at].inputs().any(|slot| slot == Slot::Matrix(id));
    let last = (index + 1..ops.len()).rfind(|&at| reads(at, a))?;
    (index + 1..last).find(|&at| reads(at, out) && matches!(ops[at], Op::Product { .. }))?;
    Some((out, (last + 1..ops.len()).find(|&at| reads(at, out))?))
}
