//! The sums of a few rows of a product, which stay in registers.
//!
//! Sums are taken in 32 bits over as many chunks of rows as Cauchy-Schwarz proves safe, which is
//! usually all of them. Otherwise those partial sums are added in 64 bits. Neither changes a bit.

use std::ops::Range;

use super::super::task::{CHUNK, LANES};
use super::bound::{Bounds, SAFE};
use super::memory::{Line, each_lane, pair};
use super::vector::Vector;
use crate::arith::word::round_shift;

/// Chunks over which any words times any bytes sum within 32 bits.
const BYTE_CHUNKS: usize = 4;

/// `ROWS` rows of the result by `N` panels.
#[derive(Clone, Copy)]
pub struct Tile<'a, const ROWS: usize, const N: usize> {
    pub a: &'a [Line],
    /// Which `ROWS` columns of `a`'s panel.
    pub group: usize,
    pub b: [&'a [Line]; N],
}

/// Which part of each word of `b` a sum takes.
#[derive(Clone, Copy)]
pub enum Part {
    Word,
    UpperByte,
    LowerByte,
}

impl<const ROWS: usize, const N: usize> Tile<'_, ROWS, N> {
    #[inline(always)]
    pub fn sums<V: Vector>(
        self,
        lines: Range<usize>,
        part: Part,
        mut sums: [[V; N]; ROWS],
    ) -> [[V; N]; ROWS] {
        let (a, mut b) = (&self.a[lines.clone()], self.b);
        for b in &mut b {
            *b = &b[lines.clone()];
        }
        let first = self.group % (LANES / ROWS) * ROWS;
        for (index, a) in a.iter().enumerate() {
            let mut words = [V::splat(0); N];
            for (words, b) in words.iter_mut().zip(b) {
                *words = match part {
                    Part::Word => V::load(&b[index]),
                    Part::UpperByte => V::load(&b[index]).upper_bits(8),
                    Part::LowerByte => V::load(&b[index]).and(V::splat(pair(0xff, 0xff))),
                };
            }
            for (row, sums) in sums.iter_mut().enumerate() {
                let a = V::splat(a.0[first + row].get());
                for (sum, words) in sums.iter_mut().zip(words) {
                    *sum = sum.add_dot(words, a);
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn add_sums<V: Vector>(self, totals: &mut [[[i64; LANES]; N]; ROWS], chunks: Range<usize>, part: Part) {
        let sums = self.sums::<V>(
            chunks.start * CHUNK..self.a.len().min(chunks.end * CHUNK),
            part,
            [[V::splat(0); N]; ROWS],
        );
        let shift = if let Part::UpperByte = part { 8 } else { 0 };
        for (totals, sums) in totals.iter_mut().zip(sums) {
            for (total, sum) in totals.iter_mut().zip(sums) {
                let sum = sum.lanes();
                *total = each_lane!(lane => total[lane] + (i64::from(sum[lane]) << shift));
            }
        }
    }

    #[inline(always)]
    pub fn exact_sums<V: Vector>(self, bounds: Bounds) -> [[[i64; LANES]; N]; ROWS] {
        let (mut totals, mut first) = ([[[0; LANES]; N]; ROWS], 0);
        while first < bounds.chunks {
            let mut end = bounds.safe_until(first, SAFE);
            if end > first {
                self.add_sums::<V>(&mut totals, first..end, Part::Word);
            } else {
                end = first + 1;
                while end < bounds.chunks.min(first + BYTE_CHUNKS) && bounds.safe_until(end, SAFE) == end {
                    end += 1;
                }
                self.add_sums::<V>(&mut totals, first..end, Part::UpperByte);
                self.add_sums::<V>(&mut totals, first..end, Part::LowerByte);
            }
            first = end;
        }
        totals
    }

    /// Adds the rounded sums to `sums` where they may pass 32 bits, clamped far outside a word's range.
    #[inline(always)]
    pub fn wide_sums<V: Vector>(
        self,
        bounds: Bounds,
        shift: u32,
        mut sums: [[V; N]; ROWS],
    ) -> [[V; N]; ROWS] {
        let totals = self.exact_sums::<V>(bounds);
        for (totals, sums) in totals.iter().zip(&mut sums) {
            for (total, sum) in totals.iter().zip(sums) {
                *sum = sum.add(V::from_lanes(
                    each_lane!(lane => round_shift(total[lane], shift).clamp(-1 << 30, 1 << 30) as i32),
                ));
            }
        }
        sums
    }
}
