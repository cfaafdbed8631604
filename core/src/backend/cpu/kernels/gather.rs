//! Copying a table's rows into a matrix.

use std::hint::select_unpredictable;

use super::super::task::{Extent, LANES};
use super::Job;
use super::memory::Line;
use super::strip::{Strip, columns_in};
use super::vector::Vector;

/// Words that are on their way from memory at once.
const AHEAD: usize = 2048;
/// A table of no more words stays in the cache.
const NEAR: usize = 1 << 14;

/// Fills `matrix`, whose panels follow one another, with the numbered `rows` of `words`.
pub struct Gather<'a> {
    pub matrix: &'a [Line],
    pub extent: Extent,
    pub words: &'a [i16],
    pub rows: &'a [u32],
}

/// A table that can be read a whole vector at a time from any word.
struct Padded<'a> {
    words: &'a [i16],
    /// A copy of the words from `tail_start` on, and zeros.
    tail: [i16; 2 * LANES],
    tail_start: usize,
}

impl<'a> Padded<'a> {
    #[inline(always)]
    fn new(words: &'a [i16]) -> Self {
        let (mut tail, tail_start) = ([0; 2 * LANES], words.len().saturating_sub(LANES));
        tail[..words.len() - tail_start].copy_from_slice(&words[tail_start..]);
        Self { words, tail, tail_start }
    }

    /// The words from `first` on, which may run into the next row.
    #[inline(always)]
    fn at(&self, first: usize) -> &[i16; LANES] {
        // In a small table, such as that of the classes' targets, this choice is as good as random.
        let in_tail = (&self.tail[..], first.wrapping_sub(self.tail_start));
        let (words, first) = select_unpredictable(first < self.tail_start, (self.words, first), in_tail);
        words[first..].first_chunk().expect("a row of the table")
    }
}

impl Gather<'_> {
    /// Asks for a row that is not yet needed, since rows lie far apart.
    #[inline(always)]
    fn prefetch<V: Vector>(&self, row: u32, panels: usize) {
        let first = self.words.as_ptr().wrapping_add(row as usize * self.extent.cols);
        for line in 0..panels.div_ceil(2) {
            V::prefetch(first.wrapping_add(line * 2 * LANES));
        }
        V::prefetch(first.wrapping_add(self.extent.cols - 1));
    }

    #[inline(always)]
    fn copy<V: Vector>(&self, panels: usize) {
        let (Extent { rows, cols }, pairs, table) =
            (self.extent, self.extent.pairs(), Padded::new(self.words));
        let in_last_panel = columns_in::<V>(self.extent, panels - 1);
        let far = if self.words.len() > NEAR { self.rows } else { &[] };
        let (first, later) = far.split_at((2 + AHEAD / cols.max(2 * LANES)).min(far.len()));
        for &row in first {
            self.prefetch::<V>(row, panels);
        }
        let (whole, rest) = self.rows[..rows].as_chunks::<2>();
        let last = rest.first().map(|&row| [row; 2]);
        for index in 0..pairs {
            if let Some(&[even, odd]) = later.as_chunks().0.get(index) {
                self.prefetch::<V>(even, panels);
                self.prefetch::<V>(odd, panels);
            }
            let [even, odd] = whole.get(index).copied().or(last).unwrap_or_default();
            for panel in 0..panels {
                let column = panel * LANES;
                let words = V::interleave(
                    table.at(even as usize * cols + column),
                    table.at(odd as usize * cols + column),
                );
                if panel + 1 < panels { words } else { words.and(in_last_panel) }
                    .store(&self.matrix[panel * pairs + index]);
            }
        }
    }
}

impl Job for Gather<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) -> u64 {
        match self.extent.panels() {
            1 => self.copy::<V>(1),
            2 => self.copy::<V>(2),
            panels => self.copy::<V>(panels),
        }
        Strip::new(self.matrix, 0, self.extent).clear_padding::<V>();
        0
    }
}
