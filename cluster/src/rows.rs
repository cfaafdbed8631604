//! Rows of which each rank holds a share.

use std::sync::Arc;

use gradless_core::Result;
use gradless_core::dataset::{Dataset, Targets};
use gradless_core::train::{Rows, Shape, Share};

use crate::Ranks;

/// One rank's rows, through which the few that score a trial run can be had from the others.
pub struct SharedRows<R> {
    /// The rows that this rank holds.
    pub own: R,
    ranks: Arc<dyn Ranks>,
    /// The least capacity of any rank, so that all fetch in the same portions.
    capacity: usize,
    borrowed: Option<Dataset>,
}

impl<R: Rows> SharedRows<R> {
    /// All ranks call this together.
    pub fn new(own: R, ranks: Arc<dyn Ranks>) -> Self {
        let capacities = ranks.gather(&own.capacity().to_ne_bytes(), usize::MAX);
        let capacity = capacities.iter().map(|bytes| bytemuck::pod_read_unaligned(bytes)).min();
        Self { own, ranks, capacity: capacity.expect("there is a rank"), borrowed: None }
    }

    /// The rows of `table` at `places` from every rank, in the order of the ranks.
    fn collect<T: bytemuck::Pod>(ranks: &dyn Ranks, table: &[T], width: usize, places: &[u32]) -> Vec<T> {
        let own: Vec<T> =
            places.iter().flat_map(|&place| &table[place as usize * width..][..width]).copied().collect();
        let all = ranks.gather(bytemuck::cast_slice(&own), usize::MAX).concat();
        all.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }
}

impl<R: Rows> Rows for SharedRows<R> {
    fn shape(&self) -> Shape {
        self.own.shape()
    }

    fn is_resident(&self) -> bool {
        self.own.is_resident()
    }

    fn capacity(&self) -> usize {
        self.capacity
    }

    fn share(&self) -> Share {
        self.ranks.share()
    }

    fn fetch(&mut self, numbers: &mut [u32]) -> Result<&Dataset> {
        self.own.fetch(numbers)
    }

    fn fetch_anywhere(&mut self, numbers: &mut [u32]) -> Result<&Dataset> {
        if self.share() == Share::WHOLE {
            return self.own.fetch(numbers);
        }
        let (own_rows, ranks) = (self.share().of(self.shape().rows), &*self.ranks);
        let mut rising = numbers.to_vec();
        rising.sort_unstable();
        numbers.iter_mut().for_each(|number| *number = rising.partition_point(|other| other < number) as u32);
        rising.retain(|&number| own_rows.contains(&(number as usize)));
        let (Dataset { inputs, width, targets }, places) = (self.own.fetch(&mut rising)?, &rising);
        let inputs = Self::collect(ranks, inputs, *width, places);
        let targets = match *targets {
            Targets::Classes { ref labels, count } => {
                Targets::Classes { labels: Self::collect(ranks, labels, 1, places), count }
            }
            Targets::Values { ref words, width } => {
                Targets::Values { words: Self::collect(ranks, words, width, places), width }
            }
        };
        Ok(self.borrowed.insert(Dataset { inputs, width: *width, targets }))
    }
}
