//! Which rows form each tile.

use std::ops::Range;

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::Rows;
use crate::Result;
use crate::dataset::Dataset;
use crate::error::ensure;

/// A pure function of seed, epoch, row count and tile size, so that streaming, ranks and resuming agree.
///
/// The rows are cut into one stretch for each place of a tile, and a tile takes one row from every
/// stretch. A file sorted by class thus gives mixed tiles, and a rank that fills some of the places
/// needs only their stretches. Each epoch turns every stretch by a random offset, then shuffles the
/// slots along them: first in runs, which a disk serves in one read, then within windows of runs.
/// A stretch that is one row short gives its first row twice.
#[derive(Clone, Debug)]
pub struct TileOrder {
    rows: usize,
    tiles: usize,
    tile_rows: usize,
    seed: u64,
    stretches: Vec<Stretch>,
    /// The epoch's slots, in the order of its tiles.
    slots: Vec<u32>,
    /// The slots of the tiles that are fetched together, rising.
    fetched: Vec<u32>,
    /// Their rows, stretch after stretch.
    numbers: Vec<u32>,
    tile: Vec<u32>,
}

/// The rows from which one place of every tile is filled.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    start: u32,
    length: u32,
    offset: u32,
}

impl Stretch {
    fn row(self, slot: u32) -> u32 {
        let turned = self.offset + slot;
        self.start + if turned < self.length { turned } else { turned - self.length }
    }
}

impl TileOrder {
    /// The most rows in a window.
    pub const WINDOW: usize = 1 << 18;
    /// The most epochs in a run.
    pub const MAX_EPOCHS: usize = 1_000_000;

    /// Cuts `rows` into the fewest equal tiles of at most `tile` rows.
    pub fn new(rows: usize, tile: usize, seed: u64) -> Self {
        let tiles = rows.div_ceil(tile);
        let tile_rows = rows.div_ceil(tiles);
        let start = |place: usize| (place * rows / tile_rows) as u32;
        let stretch =
            |place| Stretch { start: start(place), length: start(place + 1) - start(place), offset: 0 };
        Self {
            rows,
            tiles,
            tile_rows,
            seed,
            stretches: (0..tile_rows).map(stretch).collect(),
            slots: Vec::with_capacity(tiles),
            fetched: Vec::with_capacity(1),
            numbers: Vec::with_capacity(tile_rows),
            tile: Vec::with_capacity(tile_rows),
        }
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

    /// The slots in a run and in a window. Sets small enough to stay in memory are shuffled fully.
    fn run_and_window(&self) -> (usize, usize) {
        let most = (Self::WINDOW / self.tile_rows).max(1);
        let run = (self.rows >> 14).clamp(1, most);
        (run, most / run * run)
    }

    fn shuffle(&mut self, epoch: usize) {
        let mut random = Pcg64Mcg::seed_from_u64(self.seed.rotate_left(40) ^ !(epoch as u64));
        for stretch in &mut self.stretches {
            stretch.offset = random.random_range(0..stretch.length);
        }
        let (run, window) = self.run_and_window();
        self.slots.clear();
        self.slots.extend(0..self.tiles as u32);
        for last in (1..self.tiles / run).rev() {
            let other = random.random_range(0..=last as u32) as usize;
            (0..run).for_each(|slot| self.slots.swap(last * run + slot, other * run + slot));
        }
        self.slots.chunks_mut(window).for_each(|slots| slots.shuffle(&mut random));
    }

    /// Calls `step` with the index, the data and the rows of each tile in `range`, counted over all
    /// epochs. The rows are those of the source's [share](Rows::share) of the tile.
    pub fn visit(
        &mut self,
        source: &mut dyn Rows,
        range: Range<usize>,
        mut step: impl FnMut(usize, &Dataset, &[u32]) -> Result<()>,
    ) -> Result<()> {
        let (places, window) = (source.share().of(self.tile_rows), self.run_and_window().1);
        let at_once = if source.is_resident() { 1 } else { (source.capacity() / places.len().max(1)).max(1) };
        let mut index = range.start;
        while index < range.end {
            let first = index % self.tiles;
            if first == 0 || index == range.start {
                self.shuffle(index / self.tiles);
            }
            let count = at_once.min(window - first % window).min(self.tiles - first).min(range.end - index);
            let slots = &self.slots[first..first + count];
            slots.clone_into(&mut self.fetched);
            self.fetched.sort_unstable();
            self.numbers.clear();
            let stretches = &self.stretches[places.clone()];
            if let [slot] = *slots {
                self.numbers.extend(stretches.iter().map(|stretch| stretch.row(slot)));
            } else {
                for stretch in stretches {
                    self.numbers.extend(self.fetched.iter().map(|&slot| stretch.row(slot)));
                }
            }
            let data = source.fetch(&mut self.numbers)?;
            for slot in slots {
                let column = self.fetched.partition_point(|other| other < slot);
                self.tile.clear();
                self.tile.extend(self.numbers.chunks_exact(count).map(|numbers| numbers[column]));
                step(index, data, &self.tile)?;
                index += 1;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Targets;
    use crate::train::{Shape, Share};

    /// Answers with the numbers themselves.
    struct Numbers(Dataset, Share, usize);

    impl Rows for Numbers {
        fn shape(&self) -> Shape {
            (&self.0).shape()
        }

        fn is_resident(&self) -> bool {
            self.2 == usize::MAX
        }

        fn capacity(&self) -> usize {
            self.2
        }

        fn share(&self) -> Share {
            self.1
        }

        fn fetch(&mut self, _: &mut [u32]) -> Result<&Dataset> {
            Ok(&self.0)
        }
    }

    fn tiles(order: &mut TileOrder, range: Range<usize>, share: Share, capacity: usize) -> Vec<Vec<u32>> {
        let targets = Targets::Values { words: Vec::new(), width: 1 };
        let mut source = Numbers(Dataset { inputs: Vec::new(), width: 1, targets }, share, capacity);
        let mut tiles = Vec::new();
        let collect = |index, _: &Dataset, tile: &[u32]| {
            assert_eq!(index, range.start + tiles.len());
            tiles.push(tile.to_vec());
            Ok(())
        };
        order.visit(&mut source, range.clone(), collect).unwrap();
        tiles
    }

    #[test]
    fn an_epoch_holds_every_row_however_it_is_fetched_shared_or_resumed() {
        for (rows, tile) in [(7, 256), (301, 256), (1000, 7), (150_001, 256), (90_000, 40_000)] {
            let mut order = TileOrder::new(rows, tile, 5);
            let (epoch, total) = (order.tiles, 2 * order.tiles);
            let all = tiles(&mut order, 0..total, Share::WHOLE, usize::MAX);
            let mut seen = all[epoch..].concat();
            assert!(seen.len() < rows + epoch.min(tile));
            seen.sort_unstable();
            seen.dedup();
            assert!(seen.into_iter().eq(0..rows as u32));
            assert!(epoch == 1 || all[..epoch] != all[epoch..]);
            for (rank, capacity) in [1, 1000, 1 << 20].into_iter().enumerate() {
                let share = Share { rank, ranks: 3 };
                let (places, held) = (share.of(order.tile_rows), share.held(rows, tile));
                let part = tiles(&mut order, total / 3..total, share, capacity);
                assert!(part.iter().eq(all[total / 3..].iter().map(|tile| &tile[places.clone()])));
                assert!(part.concat().iter().all(|&row| held.contains(&(row as usize))));
            }
        }
    }
}
