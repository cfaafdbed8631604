//! A strip in memory, and what every kernel that writes one does last.

use std::ops::Range;

use super::super::task::{Extent, LANES};
use super::memory::{Line, each_lane, pair, unpair};
use super::vector::Vector;
use crate::arith::word::at_rail;

/// Keeps the even row of a line.
pub const EVEN: i32 = 0xffff;

/// Keeps the lanes of a panel that hold columns.
#[inline(always)]
pub fn columns_in<V: Vector>(extent: Extent, panel: usize) -> V {
    let columns = (extent.cols - panel * LANES).min(LANES) as i32;
    V::from_lanes(each_lane!(lane => -i32::from((lane as i32) < columns)))
}

#[derive(Clone, Copy)]
pub struct Strip<'a> {
    lines: &'a [Line],
    pub extent: Extent,
}

impl<'a> Strip<'a> {
    #[inline(always)]
    pub fn new(memory: &'a [Line], first: usize, extent: Extent) -> Self {
        Self { lines: &memory[first..][..extent.lines()], extent }
    }

    #[inline(always)]
    pub fn lines(self) -> &'a [Line] {
        self.lines
    }

    #[inline(always)]
    pub fn panel(self, index: usize) -> &'a [Line] {
        &self.lines[index * self.extent.pairs()..][..self.extent.pairs()]
    }

    #[inline(always)]
    pub fn panels(self, range: &Range<usize>) -> &'a [Line] {
        &self.lines[range.start * self.extent.pairs()..][..range.len() * self.extent.pairs()]
    }

    /// How many of its words lie at a rail.
    #[inline(always)]
    pub fn at_rails(self) -> u64 {
        let mut count = 0;
        for line in self.lines {
            let mut in_line = 0;
            for lane in line.get() {
                let [even, odd] = unpair(lane);
                in_line += u32::from(at_rail(even)) + u32::from(at_rail(odd));
            }
            count += u64::from(in_line);
        }
        count
    }

    /// Zeroes the columns after the last.
    #[inline(always)]
    pub fn clear_spare_columns<V: Vector>(self) {
        if !self.extent.cols.is_multiple_of(LANES) {
            let last = self.extent.panels() - 1;
            let kept = columns_in::<V>(self.extent, last);
            for line in self.panel(last) {
                V::load(line).and(kept).store(line);
            }
        }
    }

    /// Zeroes the row after an odd number of them.
    #[inline(always)]
    pub fn clear_padding<V: Vector>(self) {
        if self.extent.rows % 2 == 1 {
            for panel in 0..self.extent.panels() {
                let line = &self.panel(panel)[self.extent.pairs() - 1];
                V::load(line).and(V::splat(EVEN)).store(line);
            }
        }
    }
}

/// The extreme words stored so far. Saturations are rare, so they are counted only after one is seen.
#[derive(Clone, Copy)]
pub struct Extremes<V> {
    most: V,
    least: V,
}

impl<V: Vector> Extremes<V> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { most: V::splat(0), least: V::splat(0) }
    }

    #[inline(always)]
    pub fn store(&mut self, words: V, line: &Line) {
        (self.most, self.least) = (self.most.max_words(words), self.least.min_words(words));
        words.store(line);
    }

    #[inline(always)]
    pub fn reach_a_rail(self) -> bool {
        self.most.shares_a_word(V::splat(pair(i16::MAX, i16::MAX)))
            || self.least.shares_a_word(V::splat(pair(i16::MIN, i16::MIN)))
    }

    /// How many words of the finished `strip` lie at a rail.
    #[inline(always)]
    pub fn saturations(self, strip: Strip) -> u64 {
        if self.reach_a_rail() { strip.at_rails() } else { 0 }
    }
}
