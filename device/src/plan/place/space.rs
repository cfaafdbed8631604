//! Who holds which entries of a memory.

use std::ops::Range;

use crate::plan::layout::{BlockId, pieces};
use crate::plan::task::Cycle;

/// The pages that some entries lie on.
pub(super) fn pages(entries: &Range<usize>, page_len: usize) -> Range<usize> {
    entries.start / page_len..entries.end.div_ceil(page_len)
}

pub(super) fn page_mask(pages: Range<usize>) -> u32 {
    (1 << pages.end) - (1 << pages.start)
}

/// What a region is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holder {
    /// Nothing, after this cycle.
    Free(Cycle),
    /// A block that can be evicted.
    Block(BlockId),
    /// A home, or a copy for the task in hand.
    Fixed,
}

#[derive(Clone, Debug)]
pub(super) struct Region {
    pub entries: Range<usize>,
    pub holder: Holder,
}

/// Regions that cover a memory, in order. No free one crosses a page.
#[derive(Clone, Debug)]
pub(super) struct Space {
    regions: Vec<Region>,
    pub page_len: usize,
}

impl Space {
    pub fn new(len: usize, page_len: usize) -> Self {
        let page = |entries| Region { entries, holder: Holder::Free(Cycle::MIN / 2) };
        Self { regions: pieces(0..len, page_len).map(page).collect(), page_len }
    }

    /// The pages of some entries, as a mask.
    pub fn pages(&self, entries: &Range<usize>) -> u32 {
        page_mask(pages(entries, self.page_len))
    }

    /// Every stretch of `len` entries that starts with a region, or ends with one if `from_top`, and
    /// whose regions are all `usable`; with those regions.
    pub fn stretches(
        &self,
        len: usize,
        from_top: bool,
        usable: impl Fn(Holder) -> bool + Copy,
    ) -> impl Iterator<Item = (Range<usize>, &[Region])> {
        let runs = self.regions.split(move |region| !usable(region.holder));
        runs.flat_map(move |run| {
            run.iter().enumerate().filter_map(move |(index, region)| {
                if from_top {
                    let start = region.entries.end.checked_sub(len)?;
                    let first = run[..=index].iter().rposition(|region| region.entries.start <= start)?;
                    Some((start..start + len, &run[first..=index]))
                } else {
                    let end = region.entries.start + len;
                    let more = run[index..].iter().position(|region| region.entries.end >= end)?;
                    Some((end - len..end, &run[index..=index + more]))
                }
            })
        })
    }

    /// Gives `entries` to `holder`.
    pub fn assign(&mut self, entries: Range<usize>, holder: Holder) {
        let first = self.regions.partition_point(|region| region.entries.end <= entries.start);
        let last = self.regions.partition_point(|region| region.entries.end < entries.end);
        let (low, high) = (self.regions[first].clone(), self.regions[last].clone());
        let mut parts = vec![Region { entries: low.entries.start..entries.start, ..low }];
        let mut start = entries.start;
        while start < entries.end {
            let page_end = (start + 1).next_multiple_of(self.page_len).min(entries.end);
            let end = if matches!(holder, Holder::Free(_)) { page_end } else { entries.end };
            parts.push(Region { entries: start..end, holder });
            start = end;
        }
        parts.push(Region { entries: entries.end..high.entries.end, ..high });
        self.regions.splice(first..=last, parts.into_iter().filter(|region| !region.entries.is_empty()));
    }

    /// Joins free neighbours, once it no longer matters when each became free.
    pub fn coalesce(&mut self) {
        self.regions.dedup_by(|next, region| {
            let free = matches!((region.holder, next.holder), (Holder::Free(_), Holder::Free(_)));
            let joins = free && next.entries.start % self.page_len != 0;
            if joins {
                region.entries.end = next.entries.end;
            }
            joins
        });
    }

    /// How many entries are free.
    pub fn free(&self) -> usize {
        let free = self.regions.iter().filter(|region| matches!(region.holder, Holder::Free(_)));
        free.map(|region| region.entries.len()).sum()
    }

    /// The blocks that can be evicted.
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.regions.iter().filter_map(Region::block)
    }
}

impl Region {
    pub fn block(&self) -> Option<BlockId> {
        if let Holder::Block(block) = self.holder { Some(block) } else { None }
    }
}
