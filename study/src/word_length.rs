//! Multipliers narrower than 16 bits.
//!
//! One rule serves every method: both operands of each matrix product are rounded to the word
//! length, under one power-of-two exponent for the whole matrix, chosen from its largest entry.
//! Sums, stored weights and scalars keep their width.

use std::collections::HashMap;

use gradless_core::Result;
use gradless_core::arith::scalar::ScalarOp;
use gradless_core::backend::{Backend, Machine, Precision};
use gradless_core::program::{
    Factor, Fold, Lifetime, MatrixDecl, MatrixId, Merge, Op, Program, Reduction, Scalar, ScalarsDecl,
    ScalarsId, Slot, Term,
};

/// The largest magnitude that a signed word of `bits` holds.
fn reach(bits: u32) -> f64 {
    f64::from((1u32 << (bits - 1)) - 1)
}

/// Rounds a matrix of floats to words of `bits`.
#[inline(always)]
pub fn round_floats(values: &mut [f32], bits: u32) {
    // Magnitudes order as their bits do, and a maximum of integers vectorises.
    let largest = f32::from_bits(values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0));
    let one = ScalarOp::PowerOfTwo.float(reach(bits) / f64::from(largest).max(1e-30), 0.0) as f32;
    let unit = one.recip();
    values.iter_mut().for_each(|value| *value = (*value * one).round_ties_even() * unit);
}

/// A fixed-point back end whose products take words of fewer bits.
pub struct Narrowed {
    /// What runs the rewritten programs.
    pub backend: Box<dyn Backend>,
    /// From 2 to 15, sign included.
    pub bits: u32,
}

impl Backend for Narrowed {
    fn precision(&self) -> Precision {
        self.backend.precision()
    }

    fn load(&self, program: &Program) -> Result<Box<dyn Machine>> {
        self.backend.load(&narrow(program, self.bits))
    }

    fn load_shared(&self, program: &Program, per_row: &[MatrixId]) -> Result<Box<dyn Machine>> {
        self.backend.load_shared(&narrow(program, self.bits), per_row)
    }
}

/// The same program, with operations that round each operand ahead of its product.
fn narrow(original: &Program, bits: u32) -> Program {
    let mut program = Program { routines: Vec::new(), ..original.clone() };
    for routine in &original.routines {
        let mut rewriter = Rewriter { program: &mut program, ops: Vec::new(), bits };
        let mut rounded = HashMap::new();
        for mut op in routine.iter().copied() {
            if let Op::Product { a, b, .. } = &mut op {
                for operand in [&mut a.matrix, &mut b.matrix] {
                    *operand =
                        *rounded.entry(Slot::Matrix(*operand)).or_insert_with(|| rewriter.round(*operand));
                }
            }
            rounded.remove(&op.output());
            rewriter.ops.push(op);
        }
        let ops = rewriter.ops;
        program.routines.push(ops);
    }
    program
}

struct Rewriter<'a> {
    program: &'a mut Program,
    ops: Vec<Op>,
    bits: u32,
}

impl Rewriter<'_> {
    fn round(&mut self, matrix: MatrixId) -> MatrixId {
        let magnitudes = self.map(matrix, Scalar::Constant(-1.0), Merge::Max, Term::Matrix(matrix));
        let cols = self.program.matrix(matrix).cols;
        let by_column =
            self.scalars(cols, |out| Op::Reduce { out, a: magnitudes, reduction: Reduction::Max });
        let largest = self.scalars(1, |out| Op::Fold { out, a: by_column, fold: Fold::Largest });
        let down = self.power_within(Scalar::Stored(largest), reach(self.bits));
        let down = self.scalar(ScalarOp::Min, down, Scalar::Constant(1.0));
        let up = self.power_within(down, 1.5);
        let zero = Term::Scalar(Scalar::Constant(0.0));
        let short = self.map(matrix, down, Merge::Add, zero);
        self.map(short, up, Merge::Add, zero)
    }

    /// The largest power of two that keeps `value` within `limit`.
    fn power_within(&mut self, value: Scalar, limit: f64) -> Scalar {
        let unused = Scalar::Constant(0.0);
        let root = self.scalar(ScalarOp::Rsqrt, value, unused);
        let reciprocal = self.scalar(ScalarOp::Mul, root, root);
        let room = self.scalar(ScalarOp::Mul, reciprocal, Scalar::Constant(limit));
        self.scalar(ScalarOp::PowerOfTwo, room, unused)
    }

    fn map(&mut self, a: MatrixId, factor: Scalar, merge: Merge, term: Term) -> MatrixId {
        let out = MatrixId(self.program.matrices.len());
        self.program.matrices.push(MatrixDecl { lifetime: Lifetime::Temporary, ..self.program.matrix(a) });
        self.ops.push(Op::Map { out, a, factor: Factor::Scalar(factor), merge, term, clamps: true });
        out
    }

    fn scalar(&mut self, op: ScalarOp, a: Scalar, b: Scalar) -> Scalar {
        Scalar::Stored(self.scalars(1, |out| Op::Scalar { out, op, a, b }))
    }

    fn scalars(&mut self, len: usize, op: impl FnOnce(ScalarsId) -> Op) -> ScalarsId {
        let out = ScalarsId(self.program.scalars.len());
        self.program.scalars.push(ScalarsDecl { len, lifetime: Lifetime::Temporary });
        self.ops.push(op(out));
        out
    }
}
