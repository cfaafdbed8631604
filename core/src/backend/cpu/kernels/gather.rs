//! Copying a table's rows into a matrix.

use super::super::task::{Extent, LANES};
use super::Job;
use super::memory::{Line, each_lane, pair};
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

impl Gather<'_> {
    /// Asks for rows that are not yet needed, since rows lie far apart.
    #[inline(always)]
    fn prefetch<V: Vector>(&self, rows: &[u32]) {
        let cols = self.extent.cols;
        for &row in rows {
            let (mut word, last) = (row as usize * cols, row as usize * cols + cols - 1);
            while word < last {
                V::prefetch(self.words.as_ptr().wrapping_add(word));
                word += 2 * LANES;
            }
            V::prefetch(self.words.as_ptr().wrapping_add(last));
        }
    }

    /// The words from `first` on, which may run into the next row. `spare` holds the table's last few.
    #[inline(always)]
    fn words_from<'a>(&'a self, first: usize, spare: &'a mut [i16; LANES]) -> &'a [i16; LANES] {
        let rest = &self.words[first..];
        rest.first_chunk().unwrap_or_else(|| {
            spare[..rest.len()].copy_from_slice(rest);
            spare
        })
    }
}

impl Job for Gather<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) -> u64 {
        let (cols, pairs, panels) = (self.extent.cols, self.extent.pairs(), self.extent.panels());
        let columns = (cols - (panels - 1) * LANES) as i32;
        let in_last_panel = V::from_lanes(each_lane!(lane => -i32::from((lane as i32) < columns)));
        let (ahead, mut spare) = (2 + AHEAD / cols.max(2 * LANES), ([0; LANES], [0; LANES]));
        let far = if self.words.len() > NEAR { self.rows } else { &[] };
        let (first, later) = far.split_at(ahead.min(far.len()));
        let mut later = later.chunks(2);
        self.prefetch::<V>(first);
        for (index, rows) in self.rows[..self.extent.rows].chunks(2).enumerate() {
            self.prefetch::<V>(later.next().unwrap_or_default());
            let (even, odd) = (rows[0] as usize * cols, rows[rows.len() - 1] as usize * cols);
            let in_rows = V::splat(pair(-1, -i16::from(rows.len() == 2)));
            for panel in 0..panels {
                let even = self.words_from(even + panel * LANES, &mut spare.0);
                let odd = self.words_from(odd + panel * LANES, &mut spare.1);
                let kept = if panel + 1 < panels { in_rows } else { in_rows.and(in_last_panel) };
                V::interleave(even, odd).and(kept).store(&self.matrix[panel * pairs + index]);
            }
        }
        0
    }
}
