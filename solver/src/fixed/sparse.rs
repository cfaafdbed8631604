//! Keeps a matrix sparse on a back end in this process, whose kernels are dense.
//!
//! The program is cut at each product with the matrix, and that product is made here. A product is
//! its exact sum rounded once, so the bits do not change.

use std::collections::HashMap;

use gradless_core::Result;
use gradless_core::arith::word::{product_shift, round_shift};
use gradless_core::backend::Machine;
use gradless_core::program::{Lifetime, MatrixId, Op, Program, RoutineId, Scalar, ScalarsId, Slot};

use crate::Matrix;

#[derive(Clone, Copy)]
enum Piece {
    Run(RoutineId),
    Product { out: MatrixId, transposed: bool, b: MatrixId, scale: ScalarsId },
}

/// The pieces of each routine of the uncut program.
pub struct Cut(Vec<Vec<Piece>>);

impl Cut {
    /// Rewrites `program` so that it never reads `sparse`.
    pub fn new(program: &mut Program, sparse: MatrixId) -> Self {
        let as_piece = |op: &Op| match *op {
            Op::Product { out, a, b, scale: Scalar::Stored(scale), bias: None } if a.matrix == sparse => {
                Some(Piece::Product { out, transposed: a.transposed, b: b.matrix, scale })
            }
            _ => None,
        };
        let (mut routines, mut made_in) = (Vec::new(), HashMap::new());
        let mut count = 0;
        for ops in std::mem::take(&mut program.routines) {
            let mut pieces = Vec::new();
            for run in ops.chunk_by(|op, next| as_piece(op).is_none() && as_piece(next).is_none()) {
                count += 1;
                for op in run {
                    let from_afar = op.inputs().filter(|slot| made_in.get(slot) != Some(&count));
                    from_afar.for_each(|slot| keep(program, slot));
                    made_in.insert(op.output(), count);
                }
                pieces.push(as_piece(&run[0]).unwrap_or_else(|| {
                    program.routines.push(run.to_vec());
                    Piece::Run(RoutineId(program.routines.len() - 1))
                }));
            }
            routines.push(pieces);
        }
        (program.matrices[sparse.0].rows, program.matrices[sparse.0].cols) = (1, 1);
        Self(routines)
    }

    /// Runs a routine of the uncut program, in which the sparse matrix holds `words`.
    pub fn run(&self, machine: &mut dyn Machine, routine: RoutineId, words: &Matrix) -> Result<()> {
        self.0[routine.0].iter().try_for_each(|piece| match *piece {
            Piece::Run(routine) => machine.run(routine),
            Piece::Product { out, transposed, b, scale } => {
                let (b, shift) = (machine.read(b)?, product_shift(machine.read_scalars(scale)?[0] as f32));
                let sums = if transposed { words.transposed_times(b.view()) } else { words.times(b.view()) };
                machine.write(out, sums.mapv_into(|sum| round_shift(sum as i64, shift) as f64).view())
            }
        })
    }
}

fn keep(program: &mut Program, slot: Slot) {
    match slot {
        Slot::Matrix(id) => program.matrices[id.0].lifetime = Lifetime::Variable,
        Slot::Scalars(id) => program.scalars[id.0].lifetime = Lifetime::Variable,
    }
}
