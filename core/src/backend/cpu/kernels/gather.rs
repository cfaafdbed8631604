//! Copying a table's rows into a matrix.

use super::super::task::{Extent, LANES};
use super::Job;
use super::memory::{Line, each_lane, pair};
use super::vector::Vector;

/// Words that are on their way from memory at once.
const AHEAD: usize = 1024;

/// Fills `matrix`, whose panels follow one another, with the numbered `rows` of `words`.
pub struct Gather<'a> {
    pub matrix: &'a [Line],
    pub extent: Extent,
    pub words: &'a [i16],
    pub rows: &'a [u32],
}

impl Gather<'_> {
    /// Asks for a row that is not yet needed, since rows lie far apart.
    #[inline(always)]
    fn prefetch<V: Vector>(&self, index: usize) {
        if let Some(&row) = self.rows.get(index) {
            let words = &self.words[row as usize * self.extent.cols..][..self.extent.cols];
            for word in words.iter().step_by(2 * LANES) {
                V::prefetch(word);
            }
            V::prefetch(&words[words.len() - 1]);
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
        for index in 0..ahead {
            self.prefetch::<V>(index);
        }
        for (index, rows) in self.rows[..self.extent.rows].chunks(2).enumerate() {
            self.prefetch::<V>(2 * index + ahead);
            self.prefetch::<V>(2 * index + ahead + 1);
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
