//! Rewrites selections as gated maps, which is how the vector unit makes them.

use std::collections::HashMap;

use gradless_core::program::{Factor, Lifetime, MatrixId, Merge, Op, Program, Scalar, Slot, Term};

/// A map's results pass only where `test` is positive.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gate {
    pub test: MatrixId,
    /// Elsewhere the output keeps its word. Otherwise it becomes zero.
    pub keep: bool,
}

/// An operation other than a selection. Only a map has a gate.
pub(super) type Gated = (Op, Option<Gate>);

/// The map that copies `a`.
pub(super) fn copy(a: MatrixId, out: MatrixId) -> Op {
    let (factor, term) = (Factor::Scalar(Scalar::Constant(1.0)), Term::Scalar(Scalar::Constant(0.0)));
    Op::Map { out, a, factor, merge: Merge::Add, term, clamps: true }
}

/// A map's second matrix.
pub(super) fn second(factor: Factor, term: Term) -> Option<MatrixId> {
    match (factor, term) {
        (Factor::Matrix(b, _), _) | (_, Term::Matrix(b)) => Some(b),
        _ => None,
    }
}

/// A selection writes over its second choice, and takes in the map that made its first, wherever
/// nothing else reads them.
pub(super) fn gate(program: &Program, ops: &[Op]) -> Vec<Gated> {
    let mut readers = HashMap::<Slot, usize>::new();
    ops.iter().flat_map(Op::inputs).for_each(|slot| *readers.entry(slot).or_default() += 1);
    let is_temporary = |id| program.matrix(id).lifetime == Lifetime::Temporary;
    let is_spent = |id| is_temporary(id) && readers[&Slot::Matrix(id)] == 1;

    let mut gated: Vec<Gated> = Vec::with_capacity(ops.len());
    for &op in ops {
        let Op::Select { out, test, positive, otherwise } = op else {
            gated.push((op, None));
            continue;
        };
        let maker = is_spent(positive).then(|| take_maker(&mut gated, positive, test)).flatten();
        match otherwise {
            Some(other) if is_spent(other) && is_temporary(out) => {
                let makers = gated.iter_mut().filter(|(op, _)| op.output() == Slot::Matrix(other));
                makers.for_each(|(op, _)| redirect(op, out));
            }
            Some(other) => gated.push((copy(other, out), None)),
            None => {}
        }
        let mut map = maker.unwrap_or(copy(positive, out));
        redirect(&mut map, out);
        gated.push((map, Some(Gate { test, keep: otherwise.is_some() })));
    }
    gated
}

/// Removes the map that made `result`, if it can run now instead and test `test` as it goes.
fn take_maker(gated: &mut Vec<Gated>, result: MatrixId, test: MatrixId) -> Option<Op> {
    let index = gated.iter().rposition(|(op, _)| op.output() == Slot::Matrix(result))?;
    // A map that counts its saturations must count those that fail the test, too.
    let (map @ Op::Map { a, factor, term, clamps: true, .. }, None) = gated[index] else { return None };
    let reads_test = a == test || second(factor, term).is_none_or(|b| b == test);
    let changed = |slot| gated[index..].iter().any(|(op, _)| op.output() == slot);
    (reads_test && !map.inputs().any(changed)).then(|| gated.remove(index).0)
}

fn redirect(op: &mut Op, to: MatrixId) {
    if let Op::Product { out, .. } | Op::Map { out, .. } | Op::Transpose { out, .. } = op {
        *out = to;
    }
}
