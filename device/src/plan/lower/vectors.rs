//! Maps and reductions, on the vector unit.

use gradless_core::arith::scalar::from_real;
use gradless_core::arith::word::{Gain, from_scalar};
use gradless_core::program::{Factor, Merge, Op, Reduction, Scalar, Term};
use gradless_hdl::isa::{ScalarCode, Vector};
use gradless_hdl::prelude::ToBits;

use super::gates::{Gate, second};
use super::products::Left;
use super::{Constant, Lowering};
use crate::plan::layout::{ArrayId, Purpose, pieces};
use crate::plan::step::HostWork;
use crate::plan::task::{Operands, Task, mask};

/// A factor as the scalars to stage, or as a right shift where that does the same.
fn staged_factor(factor: Factor) -> (Option<Scalar>, u32) {
    match factor {
        Factor::Matrix(_, shift) => (None, shift),
        Factor::Scalar(scalar @ Scalar::Constant(value)) => match Gain::of(from_real(value)) {
            Gain { mantissa: 0x4000, shift: shift @ 14.. } => (None, shift - 14),
            _ => (Some(scalar), 0),
        },
        Factor::Scalar(scalar) => (Some(scalar), 0),
    }
}

fn staged_term(term: Term) -> Option<Scalar> {
    match term {
        Term::Matrix(_) => None,
        Term::Scalar(Scalar::Constant(value)) if from_scalar(from_real(value)) == 0 => None,
        Term::Scalar(scalar) => Some(scalar),
    }
}

impl Lowering<'_> {
    pub(super) fn map(&mut self, op: Op, gate: Option<Gate>) {
        let Op::Map { out, a, factor, merge, term, clamps } = op else { unreachable!("{op:?} is no map") };
        let test = gate.map(|gate| gate.test);
        let b = second(factor, term).or(test.filter(|&test| test != a));
        let ((staged_factor, shift), staged_term) = (staged_factor(factor), staged_term(term));
        let flags = Vector {
            shift: shift.to_bits(),
            factor_is_b: matches!(factor, Factor::Matrix(..)),
            term_is_b: matches!(term, Term::Matrix(_)),
            larger: merge == Merge::Max,
            smaller: merge == Merge::Min,
            test_a: test == Some(a),
            test_b: test.is_some_and(|test| test != a),
            keep: gate.is_some_and(|gate| gate.keep),
            ..Default::default()
        };
        let (rows, cols) = self.shape(out.0);
        for cols in pieces(0..cols, self.layout.width) {
            let counted = if clamps { 0 } else { mask(cols.len()) }.to_bits();
            let [factor, term] =
                [staged_factor, staged_term].map(|staged| Some(self.scalars_for(staged?, cols.clone())));
            for rows in pieces(0..rows, self.layout.height) {
                let mut span = |array| self.layout.span(array, rows.clone(), cols.clone());
                let operands =
                    Operands { a: span(a.0), b: b.map(|b| span(b.0)), factor, term, out: span(out.0) };
                self.push(Task::vector(Vector { counted, ..flags }, operands));
            }
        }
    }

    pub(super) fn reduce(&mut self, out: ArrayId, a: ArrayId, reduction: Reduction) {
        let (rows, cols) = self.shape(a);
        let unrounded = self.layout.arrays[out].purpose == Purpose::Sums;
        let b = if let Reduction::Dot(b) = reduction { Some(b.0) } else { None };
        let larger = reduction == Reduction::Max;
        if unrounded || (rows > self.layout.height && !larger) {
            return self.exact_reduction(out, a, b, unrounded);
        }
        let flags = Vector { larger, factor_is_b: b.is_some(), ..Default::default() };
        for cols in pieces(0..cols, self.layout.width) {
            let out = self.layout.scalars(out, cols.clone());
            for rows in pieces(0..rows, self.layout.height) {
                // The largest word of a tall column is the largest of its blocks'.
                let later = (rows.start > 0).then(|| self.layout.add_scalars(cols.len(), Purpose::Temporary));
                let result = later.map_or(out, |array| self.layout.scalars(array, 0..cols.len()));
                let mut span = |array| self.layout.span(array, rows.clone(), cols.clone());
                let operands = Operands { a: span(a), b: b.map(span), factor: None, term: None, out: result };
                self.push(Task::vector(flags, operands));
                if later.is_some() {
                    self.push(Task::scalar(ScalarCode::Max, false, [out, result, out]));
                }
            }
        }
    }

    /// Only the matrix engine can store unrounded sums.
    fn exact_reduction(&mut self, out: ArrayId, a: ArrayId, b: Option<ArrayId>, unrounded: bool) {
        if let Some(b) = b {
            self.exact_dots(a, b);
        } else {
            let ones = self.constant(Constant::Ones(self.shape(a).0));
            self.exact_product(Left { array: ones, transposed: true }, a, 1);
        }
        match unrounded {
            true => self.host(HostWork::Keep { out }, &[], &[]),
            false => self.host(HostWork::Collect { out }, &[], &[out]),
        }
    }
}
