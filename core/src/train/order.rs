//! Which rows form each tile.

use std::ops::Range;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::Rows;
use crate::Result;
use crate::dataset::Dataset;
use crate::error::ensure;

/// A pure function of seed, epoch, row count and tile size, so that streaming, ranks and resuming agree.
///
/// An epoch shuffles runs of [`TileOrder::RUN`] neighbouring rows, cuts them into windows of about
/// [`TileOrder::WINDOW`] rows, and shuffles each window row by row. A disk then serves whole runs,
/// and a file sorted by class still gives mixed tiles. All tiles have one size; the epoch's first
/// few rows come again to fill its last.
#[derive(Clone, Debug)]
pub struct TileOrder {
    rows: usize,
    tiles: usize,
    tile_rows: usize,
    seed: u64,
    runs: Vec<u32>,
    window: Vec<u32>,
}

impl TileOrder {
    /// Neighbouring rows that stay in one window.
    pub const RUN: usize = 16;
    /// Rows fetched at once, unless a tile is larger.
    pub const WINDOW: usize = 1 << 14;
    /// The most epochs in a run.
    pub const MAX_EPOCHS: usize = 1_000_000;

    /// Cuts `rows` into the fewest equal tiles of at most `tile` rows.
    pub fn new(rows: usize, tile: usize, seed: u64) -> Self {
        let tiles = rows.div_ceil(tile);
        let tile_rows = rows.div_ceil(tiles);
        let window = Vec::with_capacity(Self::WINDOW.max(tile_rows).min(tiles * tile_rows));
        Self { rows, tiles, tile_rows, seed, runs: vec![0; rows.div_ceil(Self::RUN)], window }
    }

    /// Rows in a tile.
    pub fn tile_rows(&self) -> usize {
        self.tile_rows
    }

    /// Tiles in a run of `epochs`.
    pub fn tiles_in(&self, epochs: usize) -> Result<usize> {
        ensure!(
            (1..=Self::MAX_EPOCHS).contains(&epochs),
            "{epochs} epochs; a run has 1 to {}",
            Self::MAX_EPOCHS
        );
        Ok(self.tiles * epochs)
    }

    /// Calls `step` with the index, the data and the rows of each tile in `range`, counted over all epochs.
    pub fn visit(
        &mut self,
        source: &mut dyn Rows,
        range: Range<usize>,
        mut step: impl FnMut(usize, &Dataset, &[u32]) -> Result<()>,
    ) -> Result<()> {
        let Self { rows, tiles, tile_rows, seed, .. } = *self;
        let window_tiles = (Self::WINDOW / tile_rows).max(1);
        let random = |stream: usize| Pcg64Mcg::seed_from_u64(seed.rotate_left(40) ^ !(stream as u64));
        for epoch in range.start / tiles..range.end.div_ceil(tiles) {
            self.runs.iter_mut().zip(0..).for_each(|(run, index)| *run = index);
            self.runs.shuffle(&mut random(2 * epoch));
            let run_rows = |&run: &u32| run as usize * Self::RUN..rows.min((run as usize + 1) * Self::RUN);
            let mut numbers = self.runs.iter().flat_map(run_rows).cycle();
            let end = (epoch + 1) * tiles;
            for first in (epoch * tiles..end.min(range.end)).step_by(window_tiles) {
                let indices = first..end.min(first + window_tiles);
                self.window.clear();
                self.window.extend(numbers.by_ref().take(indices.len() * tile_rows).map(|row| row as u32));
                if indices.end <= range.start {
                    continue;
                }
                let data = source.fetch(&mut self.window)?;
                self.window.shuffle(&mut random(2 * first + 1));
                let mut wanted =
                    indices.zip(self.window.chunks(tile_rows)).filter(|(index, _)| range.contains(index));
                wanted.try_for_each(|(index, tile)| step(index, data, tile))?;
            }
        }
        Ok(())
    }
}
