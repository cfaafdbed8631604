//! Chooses where on the chip a block goes.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use super::Placer;
use super::space::{Holder, Region, pages};
use crate::plan::layout::{Block, BlockId, Memory, Span};
use crate::plan::task::{Cycle, Task};

/// What it costs to end a segment for the sake of a transfer.
const INTERRUPTION: Cycle = 100;
/// How many stretches are tried for clearing.
const COMPACTIONS: usize = 8;
const LINES: usize = Memory::Lines as usize;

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
    /// Takes free entries if there are any or if moving blocks makes some, and otherwise those of the
    /// blocks needed last.
    pub(super) fn allocate(&mut self, wish: &Wish, holder: Holder) -> Option<Range<usize>> {
        let entries = match self.best_free(wish).or_else(|| self.compact(wish)) {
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

    /// The stretches that would do if their blocks were gone, with the total `loss` of those blocks.
    fn taken<'s>(
        &'s self,
        wish: &'s Wish,
        loss: impl Fn(BlockId) -> u64 + Copy,
    ) -> impl Iterator<Item = (u64, Range<usize>, &'s [Region])> {
        let space = &self.spaces[wish.memory as usize];
        let in_hand = |id| wish.task.is_some_and(|task| task.accesses.iter().any(|a| a.span.block == id));
        let usable = move |holder| match holder {
            Holder::Free(_) => true,
            Holder::Block(id) => !in_hand(id),
            Holder::Fixed => false,
        };
        let stretches = space.stretches(wish.len, self.is_small(wish), usable);
        let allowed = stretches.filter(|(entries, _)| space.pages(entries) & wish.forbidden == 0);
        allowed.map(move |(entries, regions)| (blocks(regions).map(loss).sum(), entries, regions))
    }

    fn best_taken(&self, wish: &Wish) -> Option<(Range<usize>, Vec<BlockId>)> {
        // The entries to move, weighed by how soon they are missed.
        let loss = |id: BlockId| {
            let state = &self.blocks[id];
            let moved = (self.layout.blocks[id].len + 4) * if state.on_host { 1 } else { 2 };
            state.uses.last().map_or(0, |next| ((moved as u64) << 24) / (next - self.now) as u64)
        };
        let (_, entries, regions) = self.taken(wish, loss).min_by_key(|(loss, ..)| *loss)?;
        Some((entries, blocks(regions).collect()))
    }

    /// Clears a stretch by copying its blocks into gaps, which costs a cycle a line and no transfer.
    fn compact(&mut self, wish: &Wish) -> Option<Range<usize>> {
        if wish.memory != Memory::Lines || self.spaces[LINES].free() < wish.len {
            return None;
        }
        let stretches = self.taken(wish, |id| self.layout.blocks[id].len as u64 + 32);
        let mut stretches: Vec<(_, _, Vec<_>)> =
            stretches.map(|(lines, entries, regions)| (lines, entries, blocks(regions).collect())).collect();
        stretches.sort_by_key(|(lines, ..)| *lines);
        for (_, entries, mut movers) in stretches.into_iter().take(COMPACTIONS) {
            movers.sort_by_key(|&id| Reverse(self.layout.blocks[id].len));
            let before = self.spaces[LINES].clone();
            let gaps: Option<Vec<_>> = movers.iter().map(|&id| self.reserve_gap(id, &entries)).collect();
            let Some(gaps) = gaps else {
                self.spaces[LINES] = before;
                continue;
            };
            movers.into_iter().zip(gaps).for_each(|(id, address)| self.relocate(id, address));
            return Some(entries);
        }
        None
    }

    /// Finds a block a second place, on neither its own pages nor those of `cleared`.
    fn reserve_gap(&mut self, id: BlockId, cleared: &Range<usize>) -> Option<usize> {
        let forbidden = self.spaces[LINES].pages(cleared) | self.spaces[LINES].pages(&self.entries(id)?);
        let gap = self.best_free(&Wish { forbidden, ..Wish::of(&self.layout.blocks[id], id) })?;
        self.spaces[LINES].assign(gap.clone(), Holder::Block(id));
        Some(gap.start)
    }

    fn relocate(&mut self, id: BlockId, to: usize) {
        let from = self.entries(id).expect("the block is on chip");
        let lines = Span { rows: from.len(), panels: 1, ..self.layout.all_of(id) };
        self.add(Cow::Owned(Task::copy(lines, lines)), vec![to, from.start], Cycle::MIN);
        self.release(Memory::Lines, from);
        self.blocks[id].address = Some(to);
    }
}

fn blocks(regions: &[Region]) -> impl Iterator<Item = BlockId> {
    regions.iter().filter_map(Region::block)
}
