//! Chooses where on the chip a block goes.

use std::ops::Range;

use super::Placer;
use super::space::{Holder, Region, pages};
use crate::plan::layout::{Block, BlockId, Memory};
use crate::plan::task::{Cycle, Task};

/// What it costs to end a segment for the sake of a transfer.
const INTERRUPTION: Cycle = 100;

/// A request for entries.
pub(super) struct Wish<'t> {
    pub memory: Memory,
    pub len: usize,
    /// The block, whose neighbours' pages are best avoided.
    pub block: Option<BlockId>,
    /// The pages that will not do, as a mask.
    pub forbidden: u32,
    /// The task in hand, whose blocks stay.
    pub task: Option<&'t Task>,
    /// When the task that fills the entries could start. With none, the host fills them.
    pub start: Option<Cycle>,
}

impl Wish<'_> {
    pub fn of(block: &Block, id: BlockId) -> Self {
        Self { memory: block.memory, len: block.len, block: Some(id), forbidden: 0, task: None, start: None }
    }
}

impl Placer<'_> {
    /// Takes free entries if there are any, and otherwise those of the blocks needed last.
    pub(super) fn allocate(&mut self, wish: &Wish, holder: Holder) -> Option<Range<usize>> {
        let entries = match self.best_free(wish) {
            Some(entries) => entries,
            None => {
                let (entries, victims) = self.best_taken(wish)?;
                victims.into_iter().for_each(|id| self.evict(id));
                entries
            }
        };
        self.spaces[wish.memory as usize].assign(entries.clone(), holder);
        Some(entries)
    }

    /// Small blocks gather at the top of the last pages, which leaves the rest in long stretches.
    fn is_small(&self, wish: &Wish) -> bool {
        match wish.memory {
            Memory::Lines => wish.len <= self.config.page_lines / 8,
            Memory::Scalars => wish.len < self.layout.width,
        }
    }

    /// The cycles that each page would cost: copies to part neighbours, and waiting for its port.
    fn page_costs(&self, wish: &Wish) -> Vec<Cycle> {
        let mut costs = vec![0; self.config.pages];
        let (Memory::Lines, Some(id)) = (wish.memory, wish.block) else { return costs };
        for &(other, rows) in &self.neighbours[id] {
            if let Some(lines) = self.entries(other) {
                let pages = pages(&lines, self.config.page_lines);
                costs[pages].iter_mut().for_each(|cost| *cost += 4 * (rows as Cycle + 32));
            }
        }
        if let (Some(task), Some(start)) = (wish.task, wish.start) {
            for (page, cost) in costs.iter_mut().enumerate() {
                *cost += self.schedule.port_delay(task, &task.accesses[0], page, start);
            }
        }
        costs
    }

    fn best_free(&self, wish: &Wish) -> Option<Range<usize>> {
        let (space, small, page_costs) =
            (&self.spaces[wish.memory as usize], self.is_small(wish), self.page_costs(wish));
        let cost = |entries: &Range<usize>, regions: &[Region]| {
            let since =
                |region: &Region| if let Holder::Free(since) = region.holder { Some(since) } else { None };
            let free = regions.iter().filter_map(since).max().expect("a stretch has regions");
            let wait = match wish.start {
                Some(start) => (free - start).max(0),
                None => INTERRUPTION * Cycle::from(free >= self.schedule.opened),
            };
            let pages = &page_costs[pages(entries, space.page_len)];
            let position = if small { -(entries.end as Cycle) } else { entries.start as Cycle };
            let crossings = 16 * (pages.len() as Cycle - 1);
            (wait + pages.iter().sum::<Cycle>() + crossings, position)
        };
        let stretches = space.stretches(wish.len, small, |holder| matches!(holder, Holder::Free(_)));
        let allowed = stretches.filter(|(entries, _)| space.pages(entries) & wish.forbidden == 0);
        allowed.min_by_key(|(entries, regions)| cost(entries, regions)).map(|(entries, _)| entries)
    }

    fn best_taken(&self, wish: &Wish) -> Option<(Range<usize>, Vec<BlockId>)> {
        let space = &self.spaces[wish.memory as usize];
        let in_hand = |id| wish.task.is_some_and(|task| task.accesses.iter().any(|a| a.span.block == id));
        let usable = |holder| match holder {
            Holder::Free(_) => true,
            Holder::Block(id) => !in_hand(id),
            Holder::Fixed => false,
        };
        // The entries to move, weighed by how soon they are missed.
        let loss = |id: BlockId| {
            let state = &self.blocks[id];
            let moved = (self.layout.blocks[id].len + 4) * if state.on_host { 1 } else { 2 };
            state.uses.last().map_or(0, |next| ((moved as u64) << 24) / (next - self.now) as u64)
        };
        let stretches = space.stretches(wish.len, self.is_small(wish), usable);
        let allowed = stretches.filter(|(entries, _)| space.pages(entries) & wish.forbidden == 0);
        let (entries, regions) = allowed
            .min_by_key(|(_, regions)| regions.iter().filter_map(Region::block).map(loss).sum::<u64>())?;
        Some((entries, regions.iter().filter_map(Region::block).collect()))
    }
}
