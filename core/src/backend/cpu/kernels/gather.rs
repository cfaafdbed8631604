//! Copying a table's rows into a matrix.

use super::super::task::{Extent, LANES};
use super::Job;
use super::memory::{Line, each_lane, pair};
use super::vector::Vector;

/// Fills `matrix`, whose panels follow one another, with the numbered `rows` of `words`.
pub struct Gather<'a> {
    pub matrix: &'a [Line],
    pub extent: Extent,
    pub words: &'a [i16],
    pub rows: &'a [u32],
}

impl Gather<'_> {
    /// The words from `first` on. Those past the row's end are not used.
    #[inline(always)]
    fn words_from(&self, first: usize) -> [i16; LANES] {
        let rest = &self.words[first..];
        match rest.first_chunk() {
            Some(words) => *words,
            None => each_lane!(lane => rest.get(lane).copied().unwrap_or(0)),
        }
    }
}

impl Job for Gather<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) -> u64 {
        let (cols, pairs) = (self.extent.cols, self.extent.pairs());
        for (index, rows) in self.rows[..self.extent.rows].chunks(2).enumerate() {
            let (even, odd) = (rows[0] as usize * cols, rows[rows.len() - 1] as usize * cols);
            let kept = pair(-1, -i16::from(rows.len() == 2));
            for panel in 0..self.extent.panels() {
                let (even, odd) =
                    (self.words_from(even + panel * LANES), self.words_from(odd + panel * LANES));
                let columns = (cols - panel * LANES).min(LANES) as i32;
                self.matrix[panel * pairs + index]
                    .set(each_lane!(lane => pair(even[lane], odd[lane]) & kept & -i32::from((lane as i32) < columns)));
            }
        }
        0
    }
}
