//! The matrix product `a'b`, tile by tile.

use std::ops::Range;

use super::super::task::{Bias, Extent, Kernel, LANES, PANELS, STRIP};
use super::bound::{Bounds, SAFE};
use super::memory::{Line, each_lane, pair, set_exact};
use super::strip::Extremes;
use super::tile::{Part, Tile};
use super::vector::Vector;
use super::{Call, Job};
use crate::arith::word::product_shift;

/// A product task's operands. Rows and panels are counted within the task.
#[derive(Clone, Copy)]
struct Operands<'a> {
    call: Call<'a>,
    /// The lines in a panel of `a` or `b`, and their chunks.
    pairs: usize,
    chunks: usize,
    cut: [bool; 2],
    /// The operands at which the parts of `a` and of `b` start.
    first: [usize; 2],
    bias: Bias,
    shift: u32,
}

const A: usize = 0;
const B: usize = 1;

impl<'a> Operands<'a> {
    #[inline(always)]
    fn of(call: Call<'a>) -> Self {
        let Kernel::Product { depth, bias, cut, .. } = call.task.kernel else { unreachable!() };
        let (extent, b_parts) =
            (Extent { rows: depth, cols: 1 }, if cut[B] { call.task.extent.strips() } else { 1 });
        let shift = product_shift(call.lines(0, 1)[0].scalar(0));
        Self {
            call,
            pairs: extent.pairs(),
            chunks: extent.chunks(),
            cut,
            first: [2 + 2 * b_parts, 2],
            bias,
            shift,
        }
    }

    /// The operand that holds a panel of one side, and the panel's place in it.
    #[inline(always)]
    fn part(&self, side: usize, panel: usize) -> (usize, usize) {
        if self.cut[side] {
            (self.first[side] + panel / PANELS * 2, panel % PANELS)
        } else {
            (self.first[side], panel)
        }
    }

    #[inline(always)]
    fn panel(&self, side: usize, panel: usize) -> &'a [Line] {
        let (operand, place) = self.part(side, panel);
        &self.call.memory[self.call.operands[operand] + place * self.pairs..][..self.pairs]
    }

    /// The tile at `row`, in the `N` panels from `column` on.
    #[inline(always)]
    fn tile<const ROWS: usize, const N: usize>(&self, row: usize, column: usize) -> Tile<'a, ROWS, N> {
        let a = self.panel(A, row / LANES);
        let mut b = [a; N];
        for (index, b) in b.iter_mut().enumerate() {
            *b = self.panel(B, column + index);
        }
        Tile { a, group: row / ROWS, b }
    }

    #[inline(always)]
    fn bounds(&self, row: usize, column: usize) -> Bounds<'a> {
        let lines = self.chunks.div_ceil(LANES);
        let (a, b) = (self.part(A, row / LANES).0, self.part(B, column).0);
        Bounds { a: self.call.lines(a + 1, lines), b: self.call.lines(b + 1, lines), chunks: self.chunks }
    }

    /// Whether the sums of a block stay within 32 bits, starting from the bias and a half.
    #[inline(always)]
    fn is_safe(&self, row: usize, column: usize) -> bool {
        let start = (1i64 << self.shift) as f32 * if self.bias == Bias::None { 0.5 } else { 32768.5 };
        self.bounds(row, column).safe_until(0, SAFE - start) == self.chunks
    }

    /// A panel of the whole bias, times `2^shift`, plus the half that rounds.
    #[inline(always)]
    fn starts<V: Vector>(&self, panel: usize, shift: u32) -> V {
        let half = V::splat((1u32 << shift >> 1) as i32);
        if self.bias == Bias::None {
            return half;
        }
        let bias =
            V::load(&self.call.memory[self.call.operands[1] + panel]).dot(V::splat(pair(1, 0))).lanes();
        half.add(V::from_lanes(each_lane!(lane => bias[lane] << shift)))
    }
}

/// Fills some rows of some panels, in tiles of `ROWS` by `N` panels. It returns 1 if a word lies at a rail.
///
/// `WIDE` sums may pass 32 bits. Each kind is a function of its own, which keeps its sums in registers.
struct Fill<'a, const ROWS: usize, const N: usize, const BY_ROW: bool, const WIDE: bool> {
    operands: &'a Operands<'a>,
    rows: Range<usize>,
    panels: Range<usize>,
}

impl<const ROWS: usize, const N: usize, const BY_ROW: bool, const WIDE: bool> Job
    for Fill<'_, ROWS, N, BY_ROW, WIDE>
{
    #[inline(always)]
    fn run<V: Vector>(self) -> u64 {
        let (Self { operands, rows, panels }, mut extremes) = (self, Extremes::<V>::new());
        let (out, shift) = (operands.call.out(), if WIDE { 0 } else { operands.shift });
        let mut column = panels.start;
        while column < panels.end {
            let (mut lines, mut by_column) = ([out.lines(); N], [V::splat(0); N]);
            for index in 0..N {
                lines[index] = out.panel(column + index);
                if !BY_ROW {
                    by_column[index] =
                        operands.starts(operands.call.task.strip * PANELS + column + index, shift);
                }
            }
            let (mut row, mut tile) = (rows.start, operands.tile::<ROWS, N>(rows.start, column));
            while row < rows.end {
                (tile.a, tile.group) = (operands.panel(A, row / LANES), row / ROWS);
                let mut sums = [by_column; ROWS];
                if BY_ROW {
                    let by_row = operands.starts::<V>(row / LANES, shift).lanes();
                    for (index, sums) in sums.iter_mut().enumerate() {
                        *sums = [V::splat(by_row[tile.group % (LANES / ROWS) * ROWS + index]); N];
                    }
                }
                let sums = if WIDE {
                    tile.wide_sums(operands.bounds(row, column), operands.shift, sums)
                } else {
                    tile.sums(0..operands.pairs, Part::Word, sums)
                };
                for (index, [even, odd]) in sums.as_chunks::<2>().0.iter().enumerate() {
                    for (panel, lines) in lines.iter().enumerate() {
                        if let Some(line) = lines.get(row / 2 + index) {
                            let shift = V::splat(shift as i32);
                            extremes
                                .store(V::narrow(even[panel].shift(shift), odd[panel].shift(shift)), line);
                        }
                    }
                }
                row += ROWS;
            }
            column += N;
        }
        extremes.reach_a_rail().into()
    }
}

#[inline(always)]
fn fill_tiles<V: Vector, const ROWS: usize, const N: usize>(
    operands: &Operands,
    rows: Range<usize>,
    panels: Range<usize>,
    wide: bool,
) -> u64 {
    match (operands.bias == Bias::Rows, wide) {
        _ if rows.is_empty() || panels.is_empty() => 0,
        (false, false) => V::enter(Fill::<ROWS, N, false, false> { operands, rows, panels }),
        (true, false) => V::enter(Fill::<ROWS, N, true, false> { operands, rows, panels }),
        (false, true) => V::enter(Fill::<ROWS, N, false, true> { operands, rows, panels }),
        (true, true) => V::enter(Fill::<ROWS, N, true, true> { operands, rows, panels }),
    }
}

/// Tiles of `ROWS` rows, and a smaller one for a few rows at the end.
#[inline(always)]
fn fill_panels<V: Vector, const ROWS: usize, const N: usize>(
    operands: &Operands,
    rows: Range<usize>,
    panels: Range<usize>,
    wide: bool,
) -> u64 {
    let split = (rows.end + ROWS / 2 - 1) / ROWS * ROWS;
    fill_tiles::<V, ROWS, N>(operands, rows.start..split, panels.clone(), wide)
        | match rows.end.saturating_sub(split) {
            0..=2 => fill_tiles::<V, 2, N>(operands, split..rows.end, panels, wide),
            _ => fill_tiles::<V, 4, N>(operands, split..rows.end, panels, wide),
        }
}

/// Fills `rows`, which start at a panel of `a`, in runs of parts whose sums are all safe or all not.
#[inline(always)]
fn fill<V: Vector>(operands: &Operands, rows: Range<usize>, panels: Range<usize>) -> u64 {
    let (mut start, mut at_rail) = (rows.start, 0);
    while start < rows.end {
        let is_safe = operands.is_safe(start, panels.start);
        let mut end = if operands.cut[A] { (start / STRIP + 1) * STRIP } else { rows.end };
        while end < rows.end && operands.is_safe(end, panels.start) == is_safe {
            end += STRIP;
        }
        let rows = start..end.min(rows.end);
        at_rail |= if V::MANY_REGISTERS {
            let odd = panels.end - panels.len() % 2;
            fill_panels::<V, 8, 2>(operands, rows.clone(), panels.start..odd, !is_safe)
                | fill_panels::<V, 8, 1>(operands, rows, odd..panels.end, !is_safe)
        } else {
            fill_panels::<V, 4, 1>(operands, rows, panels.clone(), !is_safe)
        };
        start = end;
    }
    at_rail
}

#[inline(always)]
pub fn product<V: Vector>(call: Call) -> u64 {
    let Kernel::Product { upper, .. } = call.task.kernel else { unreachable!() };
    let (operands, out) = (&Operands::of(call), call.out());
    let (Extent { rows, .. }, panels) = (out.extent, out.extent.panels());
    let (step, mut first, mut at_rail) = (if upper || operands.cut[B] { PANELS } else { panels }, 0, 0);
    while first < panels {
        let end = panels.min(first + step);
        // Above the diagonal, a strip's second panel has one block more than its first.
        let shared = if upper { rows.min(call.task.strip * STRIP + (first + 1) * LANES) } else { rows };
        for (rows, panels) in [(0..shared, first..end), (shared..rows.min(shared + LANES), first + 1..end)] {
            at_rail |= fill::<V>(operands, rows, panels);
        }
        first = end;
    }
    out.clear_padding::<V>();
    if operands.bias == Bias::Rows {
        out.clear_spare_columns::<V>();
    }
    if upper || at_rail == 0 { 0 } else { out.at_rails() }
}

/// Rows of a tile of unrounded sums.
const EXACT_ROWS: usize = 8;

/// One strip of the product, unrounded.
#[inline(always)]
pub fn exact_product<V: Vector>(call: Call) -> u64 {
    let Kernel::Product { upper, .. } = call.task.kernel else { unreachable!() };
    let (operands, extent, strip) = (&Operands::of(call), call.task.extent, call.task.strip);
    for row in (0..extent.rows).step_by(EXACT_ROWS) {
        let first = if upper { (row / LANES).saturating_sub(strip * PANELS) } else { 0 };
        if V::MANY_REGISTERS && first + 2 == extent.panels() {
            exact_tile::<V, 2>(operands, row, first);
        } else {
            for panel in first..extent.panels() {
                exact_tile::<V, 1>(operands, row, panel);
            }
        }
    }
    0
}

/// Stores the sums from `row` on, in `N` panels from `first` on.
#[inline(always)]
fn exact_tile<V: Vector, const N: usize>(operands: &Operands, row: usize, first: usize) {
    let (call, extent) = (operands.call, operands.call.task.extent);
    let sums = operands.tile::<EXACT_ROWS, N>(row, first).exact_sums::<V>(operands.bounds(row, first));
    for (row, sums) in (row..extent.rows).zip(sums) {
        for (panel, sums) in (first..).zip(sums) {
            let before = Extent { cols: panel * LANES, ..extent }.exact_lines();
            set_exact(&call.memory[call.task.out + before..], row, sums);
        }
    }
}
