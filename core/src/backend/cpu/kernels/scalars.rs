//! Arithmetic on rows of scalars.

use super::super::task::{LANES, SCALAR_LINES, STRIP};
use super::memory::{Line, each_lane};
use super::vector::Vector;
use super::{Call, specialise};
use crate::arith::scalar::ScalarOp::{self, *};
use crate::arith::scalar::{RSQRT_TABLE, rsqrt_on, rsqrt_segment};
use crate::program::Fold;

/// Stores a single scalar, which stands for any number of equal ones.
#[inline(always)]
pub fn splat(strip: &[Line], scalar: f32) {
    for line in &strip[..SCALAR_LINES] {
        line.set_scalars([scalar; LANES]);
    }
}

#[inline(always)]
pub fn apply<V: Vector>(call: Call, op: ScalarOp) {
    let (out, a, b) = (call.scalars_out(), call.lines(0, SCALAR_LINES), call.lines(1, SCALAR_LINES));
    let cols = call.task.extent.cols;
    if cols == 1 {
        return splat(out, op.fixed(a[0].scalar(0), b[0].scalar(0)));
    }
    specialise!(op, [Add, Sub, Mul, Max, Min, Above, Rsqrt, PowerOfTwo], {
        apply_line::<V>(op, &out[0], &a[0], &b[0]);
        if cols > LANES {
            apply_line::<V>(op, &out[1], &a[1], &b[1]);
        }
    });
}

#[inline(always)]
fn apply_line<V: Vector>(op: ScalarOp, out: &Line, a: &Line, b: &Line) {
    let (a, b) = (a.scalars(), b.scalars());
    if op == Rsqrt {
        let entries =
            V::from_lanes(each_lane!(lane => rsqrt_segment(a[lane]) as i32)).look_up(&RSQRT_TABLE).lanes();
        out.set_scalars(each_lane!(lane => rsqrt_on(entries[lane] as u32, a[lane])));
    } else {
        out.set_scalars(each_lane!(lane => op.fixed(a[lane], b[lane])));
    }
}

#[inline(always)]
pub fn fold(call: Call, fold: Fold, scratch: &mut [f32]) {
    for (operand, strip) in scratch.chunks_exact_mut(STRIP).enumerate().take(call.operands.len()) {
        for (lanes, line) in strip.chunks_exact_mut(LANES).zip(call.lines(operand, SCALAR_LINES)) {
            lanes.copy_from_slice(&each_lane!(lane => line.scalar(lane).abs()));
        }
    }
    let mut values = &mut scratch[..call.task.extent.cols];
    if fold == Fold::Largest {
        // Magnitudes are ordered as their bits are.
        let largest = values.iter().fold(0, |most, value| value.to_bits().max(most));
        return splat(call.scalars_out(), f32::from_bits(largest));
    }
    while values.len() > 1 {
        let (lower, upper) = values.split_at_mut(values.len().div_ceil(2));
        for (low, high) in lower.iter_mut().zip(upper) {
            // A sum of magnitudes can only pass the upper limit, and it is enough to confine the last.
            *low += *high;
        }
        values = lower;
    }
    splat(call.scalars_out(), Add.fixed(values[0], 0.0));
}
