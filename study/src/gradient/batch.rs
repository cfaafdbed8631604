//! The mean gradient of many rows, on several threads where that pays.

use gradless_core::dataset::Dataset;
use gradless_core::train::{Rows, TileOrder};
use gradless_core::{Error, Result};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::pass::{CHUNK, Mean, Objective, Pass, Source};

/// The fewest rows times parameters that repay waking a thread.
const PART_WORK: usize = 1 << 21;
/// The most parts. Each has a gradient of its own.
const PARTS: usize = 8;

/// Sums gradients in parts. The parts depend on the sizes alone, so threads change no result.
pub struct Batch {
    parts: Vec<Pass>,
    pool: Option<ThreadPool>,
}

impl Batch {
    /// For about `rows` at a time.
    pub fn new(objective: &Objective, rows: usize, threads: usize) -> Result<Self> {
        let count = (rows * objective.layout.len / PART_WORK).min(rows.div_ceil(CHUNK)).clamp(1, PARTS);
        let threads = threads.min(count);
        let pool = (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build()).transpose();
        let pool = pool.map_err(|error| Error::Failed(format!("cannot start threads: {error}")))?;
        Ok(Self { parts: (0..count).map(|_| Pass::new(objective, rows)).collect(), pool })
    }

    /// The mean gradient of the numbered rows of `data`.
    pub fn over(
        &mut self,
        objective: &Objective,
        parameters: &[f32],
        data: &Dataset,
        rows: &[u32],
    ) -> Result<Mean<'_>> {
        self.add(objective, parameters, data, rows, true);
        self.total()
    }

    /// The mean gradient of all rows.
    pub fn over_all(
        &mut self,
        objective: &Objective,
        parameters: &[f32],
        rows: &mut dyn Rows,
    ) -> Result<Mean<'_>> {
        let mut is_first = true;
        for_each_window(rows, |data, places| {
            self.add(objective, parameters, data, places, std::mem::take(&mut is_first));
        })?;
        self.total()
    }

    fn add(&mut self, objective: &Objective, parameters: &[f32], data: &Dataset, rows: &[u32], afresh: bool) {
        let count = self.parts.len();
        let work = |(index, pass): (usize, &mut Pass)| {
            if afresh {
                pass.gradient.fill(0.0);
                pass.weight = 0.0;
            }
            let own = &rows[index * rows.len() / count..(index + 1) * rows.len() / count];
            pass.add(objective, parameters, Source::Dense(data), own);
        };
        match &self.pool {
            Some(pool) => pool.install(|| self.parts.par_iter_mut().enumerate().for_each(work)),
            None => self.parts.iter_mut().enumerate().for_each(work),
        }
    }

    fn total(&mut self) -> Result<Mean<'_>> {
        let (first, others) = self.parts.split_first_mut().expect("there is a part");
        for other in others {
            first.gradient.iter_mut().zip(other.gradient.iter()).for_each(|(sum, part)| *sum += part);
            first.weight += other.weight;
        }
        first.mean()
    }
}

/// Visits all rows in order, as many at a time as a streamed file fetches.
pub fn for_each_window(rows: &mut dyn Rows, mut visit: impl FnMut(&Dataset, &[u32])) -> Result<()> {
    let count = rows.shape().rows;
    for first in (0..count).step_by(TileOrder::WINDOW) {
        let mut numbers: Vec<u32> = (first..count).take(TileOrder::WINDOW).map(|row| row as u32).collect();
        let data = rows.fetch(&mut numbers)?;
        visit(data, &numbers);
    }
    Ok(())
}
