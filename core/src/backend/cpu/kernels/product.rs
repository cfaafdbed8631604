//! The matrix product `a'b`, from exact sums.
//!
//! Sums are taken in 32 bits over as many chunks of rows as Cauchy-Schwarz proves safe, which is
//! usually all of them. Otherwise those partial sums are added in 64 bits. Neither changes a bit.

use std::ops::Range;

use super::super::task::{CHUNK, Extent, Kernel, LANES, SCALAR_LINES as PANELS, STRIP};
use super::Call;
use super::memory::{Line, each_lane, pair, set_exact};
use super::strip::{Extremes, Strip};
use super::vector::Vector;
use crate::arith::word::{product_shift, round_shift};

/// 2^31, less room for the rounding of the bounds.
const SAFE: f32 = 2.1e9;
/// Chunks over which any words times any bytes sum within 32 bits.
const BYTE_CHUNKS: usize = 4;

/// Stores, for each chunk of a strip, a bound on the norms of its columns.
#[inline(always)]
pub fn bound<V: Vector>(call: Call) {
    const BITS: u32 = 13;
    let (strip, chunks) = (call.strip(0), call.task.extent.chunks());
    let out = &call.memory[call.task.out..][..chunks.div_ceil(LANES)];
    for chunk in 0..chunks {
        let lines = chunk * CHUNK..strip.extent.pairs().min((chunk + 1) * CHUNK);
        let (first, last) = (strip.panel(0), strip.panel(strip.extent.panels() - 1));
        let (mut left, mut right) = (V::splat(0), V::splat(0));
        for (first, last) in first[lines.clone()].iter().zip(&last[lines]) {
            let (first, last) = (V::load(first).upper_bits(BITS), V::load(last).upper_bits(BITS));
            (left, right) = (left.add(first.dot(first)), right.add(last.dot(last)));
        }
        let (left, right, mut most) = (left.lanes(), right.lanes(), 0);
        for lane in 0..LANES {
            most = most.max(left[lane].max(right[lane]));
        }
        // The dropped bits are worth less than 1 in each word.
        let norm = ((most as f32).sqrt() + (2.0 * CHUNK as f32).sqrt()) * (1 << (16 - BITS)) as f32;
        out[chunk / LANES].0[chunk % LANES].set(norm.to_bits() as i32);
    }
}

/// What the sums of one strip of `a` with the strip of `b` can reach.
#[derive(Clone, Copy)]
struct Bounds<'a> {
    a: &'a [Line],
    b: &'a [Line],
    chunks: usize,
}

impl Bounds<'_> {
    /// The end of the longest run of chunks from `first` whose sums stay under `limit`.
    #[inline(always)]
    fn safe_until(self, first: usize, mut limit: f32) -> usize {
        for chunk in first..self.chunks {
            limit -=
                self.a[chunk / LANES].scalar(chunk % LANES) * self.b[chunk / LANES].scalar(chunk % LANES);
            if limit <= 0.0 {
                return chunk;
            }
        }
        self.chunks
    }
}

/// `ROWS` rows of the result by `N` panels.
#[derive(Clone, Copy)]
struct Tile<'a, const ROWS: usize, const N: usize> {
    a: &'a [Line],
    /// Which `ROWS` columns of `a`'s panel.
    group: usize,
    b: [&'a [Line]; N],
}

/// Which part of each word of `b` a sum takes.
#[derive(Clone, Copy)]
enum Part {
    Word,
    UpperByte,
    LowerByte,
}

impl<const ROWS: usize, const N: usize> Tile<'_, ROWS, N> {
    #[inline(always)]
    fn sums<V: Vector>(self, lines: Range<usize>, part: Part, start: [V; N]) -> [[V; N]; ROWS] {
        let mut sums = [start; ROWS];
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
            [V::splat(0); N],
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
    fn exact_sums<V: Vector>(self, bounds: Bounds) -> [[[i64; LANES]; N]; ROWS] {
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

    /// The rounded sums where they may pass 32 bits, clamped far outside a word's range.
    #[inline(always)]
    fn wide_sums<V: Vector>(self, bounds: Bounds, shift: u32, bias: [V; N]) -> [[V; N]; ROWS] {
        let totals = self.exact_sums::<V>(bounds);
        let mut sums = [bias; ROWS];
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

/// One strip of a product, as it is filled.
struct Product<'a, V> {
    out: Strip<'a>,
    b: Strip<'a>,
    bias: Option<&'a [Line]>,
    shift: u32,
    extremes: Extremes<V>,
}

impl<V: Vector> Product<'_, V> {
    /// Fills the rows that panel `row` of `a` gives, in `N` panels from `first` on.
    #[inline(always)]
    fn fill<const ROWS: usize, const N: usize>(
        &mut self,
        a: &[Line],
        row: usize,
        first: usize,
        wide: Option<Bounds>,
    ) {
        let (mut b, mut out, mut bias) = ([a; N], [a; N], [V::splat(0); N]);
        for index in 0..N {
            (b[index], out[index]) = (self.b.panel(first + index), self.out.panel(first + index));
            if let Some(lines) = self.bias {
                bias[index] = V::load(&lines[first + index]).dot(V::splat(pair(1, 0)));
            }
        }
        let (rows, shift) = ((self.out.extent.rows - row * LANES).min(LANES), self.shift);
        let groups = 0..rows.div_ceil(ROWS);
        let line = |group: usize| (row * LANES + group * ROWS) / 2;
        if let Some(bounds) = wide {
            for group in groups {
                let sums = Tile::<ROWS, N> { a, group, b }.wide_sums(bounds, shift, bias);
                self.store(sums, V::splat(0), out, line(group));
            }
            return;
        }
        for bias in &mut bias {
            let lanes = bias.lanes();
            *bias = V::from_lanes(each_lane!(lane => (lanes[lane] << shift) + (1u32 << shift >> 1) as i32));
        }
        for group in groups {
            let sums = Tile::<ROWS, N> { a, group, b }.sums(0..a.len(), Part::Word, bias);
            self.store(sums, V::splat(shift as i32), out, line(group));
        }
    }

    /// Narrows a tile's sums into the lines of `out` from `first` on.
    #[inline(always)]
    fn store<const ROWS: usize, const N: usize>(
        &mut self,
        sums: [[V; N]; ROWS],
        shift: V,
        out: [&[Line]; N],
        first: usize,
    ) {
        // Those of one tile stay in registers.
        let mut extremes = Extremes::new();
        for (index, [even, odd]) in sums.as_chunks::<2>().0.iter().enumerate() {
            for (panel, out) in out.iter().enumerate() {
                if let Some(line) = out.get(first + index) {
                    extremes.store(V::narrow(even[panel].shift(shift), odd[panel].shift(shift)), line);
                }
            }
        }
        self.extremes.absorb(extremes);
    }
}

/// The strip of `b`.
#[inline(always)]
fn right_side<'a>(call: Call<'a>, depth: usize) -> Strip<'a> {
    Strip::new(call.memory, call.operands[1], Extent { rows: depth, ..call.task.extent })
}

/// A strip of `a`, and the bounds of its sums with `b`.
#[inline(always)]
fn left_side<'a>(call: Call<'a>, depth: usize, strip: usize) -> (Strip<'a>, Bounds<'a>) {
    let extent = Extent { rows: depth, cols: STRIP.min(call.task.extent.rows - strip * STRIP) };
    let (chunks, lines) = (extent.chunks(), extent.chunks().div_ceil(LANES));
    let bounds = Bounds { a: call.lines(5 + 2 * strip, lines), b: call.lines(2, lines), chunks };
    (Strip::new(call.memory, call.operands[4 + 2 * strip], extent), bounds)
}

#[inline(always)]
pub fn product<V: Vector>(call: Call) -> u64 {
    let Kernel::Product { depth, biased, upper } = call.task.kernel else { unreachable!() };
    let (panels, shift) = (call.task.extent.panels(), product_shift(call.lines(0, 1)[0].scalar(0)));
    let bias = if biased { Some(call.lines(3, panels)) } else { None };
    let b = right_side(call, depth);
    let mut product = Product { out: call.out(), b, bias, shift, extremes: Extremes::<V>::new() };
    // The sums start from the bias and the half that rounds them.
    let limit = SAFE - (1i64 << shift) as f32 * if biased { 32768.5 } else { 0.5 };
    for strip in 0..call.operands.len() / 2 - 2 {
        let (a, bounds) = left_side(call, depth, strip);
        let wide = if bounds.safe_until(0, limit) == bounds.chunks { None } else { Some(bounds) };
        for panel in 0..a.extent.panels() {
            let (a, row) = (a.panel(panel), strip * PANELS + panel);
            let first = if upper && strip == call.task.strip { panel } else { 0 };
            match panels - first {
                2 if V::MANY_REGISTERS => product.fill::<8, 2>(a, row, first, wide),
                _ if V::MANY_REGISTERS => product.fill::<8, 1>(a, row, first, wide),
                _ => {
                    for first in first..panels {
                        product.fill::<4, 1>(a, row, first, wide);
                    }
                }
            }
        }
    }
    call.out().clear_padding::<V>();
    if upper { 0 } else { product.extremes.saturations(call.out()) }
}

/// Rows of a tile of unrounded sums.
const EXACT_ROWS: usize = 8;

/// The product, unrounded.
#[inline(always)]
pub fn exact_product<V: Vector>(call: Call) -> u64 {
    let Kernel::Product { upper, .. } = call.task.kernel else { unreachable!() };
    let (extent, strip) = (call.task.extent, call.task.strip);
    for row in (0..extent.rows).step_by(EXACT_ROWS) {
        let first = if upper { (row / LANES).saturating_sub(strip * PANELS) } else { 0 };
        if V::MANY_REGISTERS && first + 2 == extent.panels() {
            exact_tile::<V, 2>(call, row, first);
        } else {
            for panel in first..extent.panels() {
                exact_tile::<V, 1>(call, row, panel);
            }
        }
    }
    0
}

/// Stores the sums from `row` on, in `N` panels from `first` on.
#[inline(always)]
fn exact_tile<V: Vector, const N: usize>(call: Call, row: usize, first: usize) {
    let Kernel::Product { depth, .. } = call.task.kernel else { unreachable!() };
    let (extent, (a, bounds)) = (call.task.extent, left_side(call, depth, row / STRIP));
    let a = a.panel(row / LANES % PANELS);
    let mut tile = Tile::<EXACT_ROWS, N> { a, group: row / EXACT_ROWS, b: [a; N] };
    for (index, b) in tile.b.iter_mut().enumerate() {
        *b = right_side(call, depth).panel(first + index);
    }
    for (row, sums) in (row..extent.rows).zip(tile.exact_sums::<V>(bounds)) {
        for (panel, sums) in (first..).zip(sums) {
            let before = Extent { cols: panel * LANES, ..extent }.exact_lines();
            set_exact(&call.memory[call.task.out + before..], row, sums);
        }
    }
}
