//! The element-wise kernels.

use std::ops::Range;

use super::super::task::{FactorKind, Kernel, LANES, TermKind};
use super::memory::{each_lane, pair};
use super::strip::{EVEN, Extremes, columns_in};
use super::vector::Vector;
use super::{Call, specialise};
use crate::arith::word::{Gain, from_scalar};
use crate::program::Merge;

/// A factor for each word, over a power of two for each column.
#[derive(Clone, Copy)]
struct Multiplier<V> {
    mantissas: V,
    shifts: V,
    halves: V,
}

impl<V: Vector> Multiplier<V> {
    #[inline(always)]
    fn of(scalars: [f32; LANES]) -> Self {
        Self {
            mantissas: V::from_lanes(each_lane!(lane => {
                let mantissa = Gain::of(scalars[lane]).mantissa;
                pair(mantissa, mantissa)
            })),
            shifts: V::from_lanes(each_lane!(lane => Gain::of(scalars[lane]).shift as i32)),
            halves: V::from_lanes(each_lane!(lane => 1 << Gain::of(scalars[lane]).shift >> 1)),
        }
    }

    /// The rounded products of the row that `mask` keeps.
    #[inline(always)]
    fn apply(self, words: V, mask: i32) -> V {
        self.halves.add_dot(words, self.mantissas.and(V::splat(mask))).shift(self.shifts)
    }
}

#[inline(always)]
pub fn map<V: Vector>(call: Call) -> u64 {
    let Kernel::Map { factor, merge, term, by_column, counted } = call.task.kernel else { unreachable!() };
    let (mut extremes, extent) = (Extremes::new(), call.task.extent);
    // Whole panels with the same scalars are one run of lines.
    let first_run = if by_column == [false; 2] { (extent.cols / LANES).max(1) } else { 1 };
    specialise!(
        factor,
        [FactorKind::One, FactorKind::Scalars, FactorKind::Words { .. }],
        specialise!(
            (merge, term),
            [
                (Merge::Add, TermKind::Zero),
                (Merge::Add, TermKind::Scalars),
                (Merge::Add, TermKind::Words),
                (Merge::Max, TermKind::Words),
                (Merge::Max, TermKind::Zero),
                _
            ],
            specialise!(
                counted,
                [true, false],
                for end in first_run..extent.panels() + 1 {
                    let panels = if end == first_run { 0 } else { end - 1 }..end;
                    map_panels::<V>(call, panels, by_column, (factor, merge, term), counted, &mut extremes);
                }
            )
        )
    );
    call.out().clear_padding::<V>();
    if counted { extremes.saturations(call.out()) } else { 0 }
}

#[inline(always)]
fn map_panels<V: Vector>(
    call: Call,
    panels: Range<usize>,
    by_column: [bool; 2],
    (factor, merge, term): (FactorKind, Merge, TermKind),
    counted: bool,
    extremes: &mut Extremes<V>,
) {
    let (out, a, panel) = (call.out().panels(&panels), call.strip(0).panels(&panels), panels.start);
    let (mut factors, mut terms) = (a, a);
    let (mut multiplier, mut merged) = (Multiplier::<V>::of([1.0; LANES]), V::splat(0));
    match factor {
        FactorKind::One => {}
        FactorKind::Scalars => {
            multiplier = Multiplier::of(call.scalars(1, panel * usize::from(by_column[0])))
        }
        FactorKind::Words { shift } => {
            factors = call.strip(1).panels(&panels);
            (multiplier.shifts, multiplier.halves) = (V::splat(shift as i32), V::splat(1 << shift >> 1));
        }
    }
    match term {
        TermKind::Zero => {}
        TermKind::Words => terms = call.strip(2).panels(&panels),
        TermKind::Scalars => {
            let scalars = call.scalars(2, panel * usize::from(by_column[1]));
            merged = V::from_lanes(each_lane!(lane => {
                let word = from_scalar(scalars[lane]);
                pair(word, word)
            }))
            .and(columns_in(call.task.extent, panel));
        }
    }
    for (index, line) in out.iter().enumerate() {
        let mut words = V::load(&a[index]);
        if term == TermKind::Words {
            merged = V::load(&terms[index]);
        }
        if let FactorKind::Words { .. } = factor {
            multiplier.mantissas = V::load(&factors[index]);
        }
        let adds = merge == Merge::Add && term != TermKind::Zero;
        if factor != FactorKind::One {
            let (mut even, mut odd) = (multiplier.apply(words, EVEN), multiplier.apply(words, !EVEN));
            if adds {
                // Before saturation, which a sum may undo.
                even = even.add_dot(merged, V::splat(pair(1, 0)));
                odd = odd.add_dot(merged, V::splat(pair(0, 1)));
            }
            words = V::narrow(even, odd);
        } else if adds {
            words = words.add_words(merged);
        }
        match merge {
            Merge::Add => {}
            Merge::Max => words = words.max_words(merged),
            Merge::Min => words = words.min_words(merged),
        }
        if counted { extremes.store(words, line) } else { words.store(line) }
    }
}

#[inline(always)]
pub fn select<V: Vector>(call: Call) {
    let (out, test, positive) = (call.out().lines(), call.strip(0).lines(), call.strip(1).lines());
    let otherwise = call.strip(call.operands.len() - 1).lines();
    let kept = V::splat(-i32::from(call.operands.len() == 3));
    for (index, line) in out.iter().enumerate() {
        let otherwise = V::load(&otherwise[index]).and(kept);
        V::load(&test[index]).select_words(V::load(&positive[index]), otherwise).store(line);
    }
}
