//! Arithmetic on rows of scalars.

use super::super::task::{LANES, PANELS, ScalarStep};
use super::memory::{Line, each_lane};
use super::vector::Vector;
use super::{Call, specialise};
use crate::arith::scalar::ScalarOp::*;
use crate::arith::scalar::{RSQRT_TABLE, confine, rsqrt, rsqrt_on, rsqrt_segment};
use crate::program::Fold;

#[inline(always)]
pub fn run<V: Vector>(memory: &[Line], steps: &[ScalarStep]) {
    for &ScalarStep { op, single, lines: [out, a, b] } in steps {
        let (out, a, b) = (&memory[out as usize], &memory[a as usize], &memory[b as usize]);
        match op {
            Rsqrt if single => out.splat(rsqrt(a.scalar(0))),
            Rsqrt => {
                let a = a.scalars();
                let segments = V::from_lanes(each_lane!(lane => rsqrt_segment(a[lane]) as i32));
                let entries = segments.look_up(&RSQRT_TABLE).lanes();
                out.set_scalars(each_lane!(lane => rsqrt_on(entries[lane] as u32, a[lane])));
            }
            _ => specialise!(op, [Add, Sub, Mul, Max, Min, Above, _], {
                let (a, b) = (a.scalars(), b.scalars());
                let raw = V::from_lanes(each_lane!(lane => op.unconfined(a[lane], b[lane]).to_bits() as i32));
                raw.store(out);
                // As a branch that is seldom taken, confining does not hold up the next step.
                let lanes = raw.lanes();
                let confined = V::from_lanes(
                    each_lane!(lane => confine(f32::from_bits(lanes[lane] as u32)).to_bits() as i32),
                );
                if !confined.equals(raw) {
                    confined.store(out);
                }
            }),
        }
    }
}

/// A panel of scalars whose strips are the operands.
#[inline(always)]
fn panel<'a>(call: Call<'a>, index: usize) -> &'a Line {
    &call.memory[call.operands[index / PANELS] + index % PANELS]
}

#[inline(always)]
pub fn join(call: Call) {
    for (index, line) in call.scalars_out().iter().enumerate() {
        line.set(panel(call, index).get());
    }
}

#[inline(always)]
pub fn fold(call: Call, fold: Fold, scratch: &mut [f32]) {
    let out = &call.memory[call.task.out];
    for (index, lanes) in scratch.chunks_exact_mut(LANES).enumerate().take(call.task.extent.panels()) {
        let line = panel(call, index);
        lanes.copy_from_slice(&each_lane!(lane => line.scalar(lane).abs()));
    }
    let mut values = &mut scratch[..call.task.extent.cols];
    if fold == Fold::Largest {
        // Magnitudes are ordered as their bits are.
        let largest = values.iter().fold(0, |most, value| value.to_bits().max(most));
        return out.splat(f32::from_bits(largest));
    }
    while values.len() > 1 {
        let (lower, upper) = values.split_at_mut(values.len().div_ceil(2));
        for (low, high) in lower.iter_mut().zip(upper) {
            // A sum of magnitudes can only pass the upper limit, and it is enough to confine the last.
            *low += *high;
        }
        values = lower;
    }
    out.splat(Add.fixed(values[0], 0.0));
}
