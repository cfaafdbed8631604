//! Brings urgent tasks forward, where all the tasks that they pass still have their memory.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Graph;
use crate::plan::layout::{Block, BlockId, Memory};
use crate::plan::task::Cycle;

/// How far down the ready tasks one that fits is looked for.
const SEARCH: usize = 32;

/// The entries that are alive at each position of an order.
struct Profile<'g> {
    blocks: &'g [Block],
    /// The positions of the tasks that have yet to touch each block, rising.
    uses: Vec<Vec<usize>>,
    lives: Vec<Range<usize>>,
    held: [Vec<u32>; 2],
}

impl<'g> Profile<'g> {
    fn new(graph: &'g Graph, order: &[usize]) -> Self {
        let blocks = &graph.layout.blocks[..];
        let mut uses = vec![vec![]; blocks.len()];
        for (position, &task) in order.iter().enumerate() {
            graph.visitors[task].iter().for_each(|&id| uses[id].push(position));
        }
        let life = |uses: &Vec<usize>| uses.last().map_or(0..0, |&last| uses[0]..last + 1);
        let lives: Vec<_> = uses.iter().map(life).collect();
        let mut held = [0, 1].map(|_| vec![0; order.len()]);
        for (block, life) in blocks.iter().zip(&lives) {
            held[block.memory as usize][life.clone()].iter_mut().for_each(|held| *held += block.len as u32);
        }
        Self { blocks, uses, lives, held }
    }

    /// Whether a block can be alive from `now` on.
    fn admits(&self, id: BlockId, now: usize, budget: [usize; 2]) -> bool {
        let (memory, len) = (self.blocks[id].memory as usize, self.blocks[id].len);
        let passed = &self.held[memory][now.min(self.lives[id].start)..self.lives[id].start];
        passed.iter().max().is_none_or(|&most| most as usize + len <= budget[memory])
    }

    /// Notes that the task at `position` touches a block `now` instead.
    fn touch(&mut self, id: BlockId, position: usize, now: usize) {
        let (Block { memory, len, .. }, old) = (&self.blocks[id], self.lives[id].clone());
        self.uses[id].retain(|&other| other != position);
        let new = now.min(old.start)..self.uses[id].last().map_or(now, |last| last + 1);
        let held = &mut self.held[*memory as usize];
        held[new.start..old.start].iter_mut().for_each(|held| *held += *len as u32);
        held[new.end..old.end].iter_mut().for_each(|held| *held -= *len as u32);
        self.lives[id] = new;
    }
}

impl Graph<'_> {
    /// The most lines that `order` has alive at once.
    pub fn peak_lines(&self, order: &[usize]) -> usize {
        Profile::new(self, order).held[Memory::Lines as usize].iter().max().map_or(0, |&most| most as usize)
    }

    /// The tasks by their `starts`, except where that would bring either memory over its `budget` of
    /// entries, now or later. There `frugal` decides.
    pub(super) fn hasten(&self, frugal: &[usize], starts: &[Cycle], budget: [usize; 2]) -> Vec<usize> {
        let count = frugal.len();
        let (mut profile, mut positions) = (Profile::new(self, frugal), vec![0; count]);
        frugal.iter().enumerate().for_each(|(position, &task)| positions[task] = position);
        let mut waiting: Vec<usize> = self.before.iter().map(Vec::len).collect();
        let mut ready: BTreeSet<_> =
            (0..count).filter(|&task| waiting[task] == 0).map(|task| (starts[task], task)).collect();

        let (mut order, mut done, mut now) = (Vec::with_capacity(count), vec![false; count], 0);
        while now < count {
            let fits = |&task: &usize| self.visitors[task].iter().all(|&id| profile.admits(id, now, budget));
            let task = ready.iter().take(SEARCH).map(|&(_, task)| task).find(fits).unwrap_or(frugal[now]);
            ready.remove(&(starts[task], task));
            self.visitors[task].iter().for_each(|&id| profile.touch(id, positions[task], now));
            for &(later, _) in &self.after[task] {
                waiting[later] -= 1;
                if waiting[later] == 0 {
                    ready.insert((starts[later], later));
                }
            }
            order.push(task);
            done[positions[task]] = true;
            now += done[now..].iter().take_while(|&&done| done).count();
        }
        order
    }
}
