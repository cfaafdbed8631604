//! Scalar operations and folds, on the scalar unit.

use gradless_core::arith::scalar::ScalarOp;
use gradless_core::program::{Fold, Scalar};
use gradless_hdl::isa::ScalarCode;

use super::Lowering;
use crate::plan::layout::{ArrayId, Purpose, SCALAR_RUN, pieces};
use crate::plan::task::Task;

/// An array of scalars, from some element on.
type Start = (ArrayId, usize);

impl Lowering<'_> {
    pub(super) fn scalar(&mut self, out: ArrayId, op: ScalarOp, a: Scalar, b: Scalar) {
        let (code, b) = match op {
            ScalarOp::Add => (ScalarCode::Add, b),
            ScalarOp::Sub => (ScalarCode::Sub, b),
            ScalarOp::Mul => (ScalarCode::Mul, b),
            ScalarOp::Max => (ScalarCode::Max, b),
            ScalarOp::Min => (ScalarCode::Min, b),
            ScalarOp::Above => (ScalarCode::Above, b),
            ScalarOp::Rsqrt => (ScalarCode::Rsqrt, a),
            ScalarOp::PowerOfTwo => (ScalarCode::PowerOfTwo, a),
        };
        for run in pieces(0..self.shape(out).0, SCALAR_RUN) {
            let [a, b] = [a, b].map(|operand| self.scalars_for(operand, run.clone()));
            let out = self.layout.scalars(out, run);
            self.push(Task::scalar(code, false, [a, b, out]));
        }
    }

    /// Halves the row until one scalar is left. The larger of a scalar and itself is a copy.
    pub(super) fn fold(&mut self, out: ArrayId, a: ArrayId, fold: Fold) {
        let code = if fold == Fold::Total { ScalarCode::Add } else { ScalarCode::Max };
        let (mut from, mut len) = (a, self.shape(a).0);
        let to = if len <= 2 { out } else { self.layout.add_scalars(len.div_ceil(2), Purpose::Temporary) };
        if len % 2 == 1 {
            self.magnitudes(ScalarCode::Max, [(a, len / 2), (a, len / 2), (to, len / 2)], 1);
        }
        while len > 1 {
            let kept = len.div_ceil(2);
            self.magnitudes(code, [(from, 0), (from, kept), (if kept == 1 { out } else { to }, 0)], len / 2);
            (from, len) = (to, kept);
        }
    }

    /// `out = code(|a|, |b|)`, in runs that stay within a block of each.
    fn magnitudes(&mut self, code: ScalarCode, starts: [Start; 3], len: usize) {
        let mut done = 0;
        while done < len {
            let count = starts
                .iter()
                .map(|(_, start)| SCALAR_RUN - (start + done) % SCALAR_RUN)
                .fold(len - done, usize::min);
            let spans =
                starts.map(|(array, start)| self.layout.scalars(array, start + done..start + done + count));
            self.push(Task::scalar(code, true, spans));
            done += count;
        }
    }
}
