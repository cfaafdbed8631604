//! Records operations into a [`Program`].

use std::cell::RefCell;
use std::collections::HashSet;

use super::{
    Lifetime, Matrix, MatrixDecl, MatrixId, Op, Program, RoutineId, Scalar, Scalars, ScalarsDecl, ScalarsId,
    Slot,
};
use crate::backend::Precision;

/// Hands out [`Matrix`] and [`Scalars`] handles, whose methods record operations.
///
/// A mismatch of shapes is a fault in the algorithm, and panics while it is recorded.
#[derive(Debug)]
pub struct Builder {
    precision: Precision,
    pub(super) program: RefCell<Program>,
    pub(super) open: RefCell<Vec<Op>>,
}

impl Builder {
    /// Starts a program for back ends of the given precision.
    pub fn new(precision: Precision) -> Self {
        Self { precision, program: RefCell::default(), open: RefCell::default() }
    }

    /// The precision that the program is for.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// A matrix that keeps its value between runs.
    pub fn variable(&self, rows: usize, cols: usize) -> Matrix<'_> {
        self.declare(rows, cols, Lifetime::Variable)
    }

    /// A matrix that the host writes before each run.
    pub fn input(&self, rows: usize, cols: usize) -> Matrix<'_> {
        self.declare(rows, cols, Lifetime::Input)
    }

    /// Scalars that keep their values between runs.
    pub fn scalar_variable(&self, len: usize) -> Scalars<'_> {
        self.stored(self.declare_scalars(len, Lifetime::Variable))
    }

    /// Scalars that the host writes before each run.
    pub fn scalar_input(&self, len: usize) -> Scalars<'_> {
        self.stored(self.declare_scalars(len, Lifetime::Input))
    }

    /// The same constant for every column.
    pub fn constant(&self, value: f64) -> Scalars<'_> {
        Scalars { builder: self, scalar: Scalar::Constant(value) }
    }

    /// Closes the routine recorded so far, dropping whatever no variable depends on.
    pub fn end_routine(&self) -> RoutineId {
        let mut program = self.program.borrow_mut();
        let mut wanted: HashSet<Slot> = HashSet::new();
        let mut ops = Vec::new();
        for op in self.open.take().into_iter().rev() {
            if wanted.remove(&op.output()) || program.lifetime(op.output()) != Lifetime::Temporary {
                wanted.extend(op.inputs());
                ops.push(op);
            }
        }
        let stale = wanted.iter().find(|&&slot| program.lifetime(slot) == Lifetime::Temporary);
        assert!(stale.is_none(), "{stale:?} is a temporary of an earlier routine");
        ops.reverse();
        program.routines.push(ops);
        RoutineId(program.routines.len() - 1)
    }

    /// The program of all closed routines.
    pub fn program(&self) -> Program {
        self.program.borrow().clone()
    }

    pub(super) fn declare(&self, rows: usize, cols: usize, lifetime: Lifetime) -> Matrix<'_> {
        assert!(rows > 0 && cols > 0, "a matrix of {rows} x {cols}");
        let matrices = &mut self.program.borrow_mut().matrices;
        matrices.push(MatrixDecl { rows, cols, lifetime });
        Matrix { builder: self, id: MatrixId(matrices.len() - 1), rows, cols }
    }

    pub(super) fn declare_scalars(&self, len: usize, lifetime: Lifetime) -> ScalarsId {
        assert!(len > 0, "a row of no scalars");
        let scalars = &mut self.program.borrow_mut().scalars;
        scalars.push(ScalarsDecl { len, lifetime });
        ScalarsId(scalars.len() - 1)
    }

    pub(crate) fn stored(&self, id: ScalarsId) -> Scalars<'_> {
        Scalars { builder: self, scalar: Scalar::Stored(id) }
    }

    pub(super) fn record_matrix(
        &self,
        rows: usize,
        cols: usize,
        op: impl FnOnce(MatrixId) -> Op,
    ) -> Matrix<'_> {
        let out = self.declare(rows, cols, Lifetime::Temporary);
        self.open.borrow_mut().push(op(out.id));
        out
    }

    pub(super) fn record_scalars(&self, len: usize, op: impl FnOnce(ScalarsId) -> Op) -> Scalars<'_> {
        let out = self.declare_scalars(len, Lifetime::Temporary);
        self.open.borrow_mut().push(op(out));
        self.stored(out)
    }
}
