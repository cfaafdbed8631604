//! Walks through a routine's tasks, bringing each one's operands on chip and scheduling it.
//!
//! A block with a home stays there. The rest of memory is a cache of the host's copies: a block
//! that must make room goes to the host, and comes back when it is needed.

mod allocate;
mod draft;
mod schedule;
mod space;

use std::borrow::Cow;
use std::ops::Range;

use gradless_hdl::Config;

use super::layout::{BlockId, Layout, Memory, Purpose, Span, pieces};
use super::lower::Lowered;
use super::slots::segment_room;
use super::step::{Panel, Step};
use super::task::{Cycle, Task, Work};
use allocate::Wish;
use draft::Draft;
use schedule::Schedule;
use space::{Holder, Space};

/// The most neighbours of a block whose pages it avoids.
const MAX_NEIGHBOURS: usize = 128;

/// A step, or a segment that will become one.
pub(super) enum Move<'a> {
    Step(Step),
    Run(Draft<'a>),
}

impl Move<'_> {
    /// The slots of a segment.
    pub fn slots(&self) -> Option<usize> {
        if let Self::Run(draft) = self { Some(draft.slots) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
struct BlockState {
    address: Option<usize>,
    at_home: bool,
    /// The host's copy is up to date.
    on_host: bool,
    /// The positions in the order of the tasks that have yet to use it, the next one last.
    uses: Vec<usize>,
}

/// The state of the chip as the plan unfolds. A method that gives `None` found no room.
pub(super) struct Placer<'a> {
    config: &'a Config,
    layout: &'a Layout,
    /// The blocks that each block meets in an instruction, and the lines that they meet over.
    neighbours: &'a [Vec<(BlockId, usize)>],
    blocks: Vec<BlockState>,
    spaces: [Space; 2],
    schedule: Schedule<'a>,
    /// Everything that comes before the open segment.
    moves: Vec<Move<'a>>,
    /// The position of the task in hand.
    now: usize,
    /// The slots of all tasks, and those of the closed segments.
    total_slots: usize,
    used_slots: usize,
}

/// Which blocks should not share a page.
pub(super) fn neighbours(lowered: &Lowered) -> Vec<Vec<(BlockId, usize)>> {
    let mut neighbours = vec![Vec::new(); lowered.layout.blocks.len()];
    for task in lowered.routines.iter().flatten().filter(|task| !task.is_on_host()) {
        for access in &task.accesses {
            let own: &mut Vec<_> = &mut neighbours[access.span.block];
            let others = task.accesses.iter().filter(|other| access.excludes(other));
            let room = MAX_NEIGHBOURS - own.len();
            own.extend(others.map(|other| (other.span.block, other.span.rows)).take(room));
        }
    }
    neighbours
}

impl<'a> Placer<'a> {
    pub fn new(
        config: &'a Config,
        layout: &'a Layout,
        neighbours: &'a [Vec<(BlockId, usize)>],
        total_slots: usize,
    ) -> Self {
        Self {
            config,
            layout,
            neighbours,
            blocks: vec![BlockState::default(); layout.blocks.len()],
            spaces: [
                Space::new(config.lines(), config.page_lines),
                Space::new(config.scalars, config.scalars),
            ],
            schedule: Schedule::new(config),
            moves: Vec::new(),
            now: 0,
            total_slots,
            used_slots: 0,
        }
    }

    /// Gives a block a home, and says where its panels lie.
    pub fn settle(&mut self, id: BlockId) -> Option<impl Iterator<Item = Panel> + use<'a>> {
        let block = &self.layout.blocks[id];
        let entries = self.allocate(&Wish::of(block, id), Holder::Fixed)?;
        self.blocks[id] = BlockState { address: Some(entries.start), at_home: true, ..Default::default() };
        if block.memory == Memory::Lines && self.layout.arrays[block.array].purpose == Purpose::Input {
            self.schedule.add_input(entries.clone());
        }
        Some(Panel::all_of(block, entries.start, self.layout.width))
    }

    /// Keeps lines from every routine, on pages that hold no input.
    pub fn set_aside(&mut self, lines: usize) -> Option<()> {
        let (memory, forbidden) = (Memory::Lines, self.schedule.input_pages());
        pieces(0..lines, self.config.page_lines / 16).try_for_each(|piece| {
            let wish = Wish { memory, len: piece.len(), block: None, forbidden, task: None, start: None };
            self.allocate(&wish, Holder::Fixed).map(drop)
        })
    }

    /// The lines that no routine so far has used, that are no block's home, and from which an input
    /// can be copied.
    pub fn spare_lines(&self) -> Vec<usize> {
        let mut spare: Vec<bool> =
            (0..self.config.lines()).map(|line| !self.schedule.was_used(line)).collect();
        let homes = (0..self.blocks.len()).filter(|&id| self.layout.blocks[id].memory == Memory::Lines);
        homes.filter_map(|id| self.entries(id)).for_each(|lines| spare[lines].fill(false));
        let beside_input =
            |line: usize| self.schedule.input_pages() >> (line / self.config.page_lines) & 1 == 1;
        (0..spare.len()).filter(|&line| spare[line] && !beside_input(line)).collect()
    }

    /// Places a routine's tasks in the given order. It ends with only the homes on chip.
    pub fn routine(&mut self, tasks: &'a [Task], order: &[usize]) -> Option<Vec<Move<'a>>> {
        let layout = self.layout;
        let mut last_use = vec![None; layout.arrays.len()];
        for (position, &index) in order.iter().enumerate().rev() {
            for access in &tasks[index].accesses {
                self.blocks[access.span.block].uses.push(position);
                last_use[layout.blocks[access.span.block].array].get_or_insert(position);
            }
        }
        for (state, block) in self.blocks.iter_mut().zip(&layout.blocks) {
            state.on_host = !state.at_home && (block.window || layout.arrays[block.array].persists());
        }

        for (position, &index) in order.iter().enumerate() {
            self.now = position;
            let task = &tasks[index];
            match task.work {
                Work::Host(work) => self.on_host(task, Step::Host(work)),
                _ => self.on_chip(task)?,
            }
            for access in &task.accesses {
                self.retire(access.span.block);
            }
            for id in task.accesses.iter().map(|access| access.span.block) {
                let array = layout.blocks[id].array;
                let is_over = last_use[array].take_if(|last| *last == position).is_some();
                let was_stored = || layout.arrays[array].blocks.clone().any(|id| self.blocks[id].on_host);
                if is_over && !layout.arrays[array].persists() && was_stored() {
                    self.moves.push(Move::Step(Step::Forget(array)));
                }
            }
        }
        self.close();
        self.evict_all();
        Some(std::mem::take(&mut self.moves))
    }

    fn on_host(&mut self, task: &Task, step: Step) {
        let blocks =
            |writes| task.accesses.iter().filter(move |a| a.writes() == writes).map(|a| a.span.block);
        blocks(false).for_each(|id| self.flush(id));
        self.moves.push(Move::Step(step));
        for id in blocks(true) {
            self.blocks[id].on_host = true;
            if self.blocks[id].address.is_some() {
                self.load(id);
            }
        }
    }

    fn on_chip(&mut self, task: &'a Task) -> Option<()> {
        let mut copies = Vec::new();
        let (addresses, from) = self.gather(task, &mut copies).or_else(|| {
            // What was on chip already lay too awkwardly.
            copies.drain(..).for_each(|lines| self.release(Memory::Lines, lines));
            self.evict_all();
            self.gather(task, &mut copies)
        })?;
        self.add(Cow::Borrowed(task), addresses, from);
        copies.into_iter().for_each(|lines| self.release(Memory::Lines, lines));
        self.blocks[task.accesses[0].span.block].on_host = false;
        Some(())
    }

    fn add(&mut self, task: Cow<'a, Task>, addresses: Vec<usize>, from: Cycle) {
        if !self.schedule.has_room(&task, segment_room(self.config.slots, self.total_slots, self.used_slots))
        {
            self.close();
        }
        self.schedule.add(task, addresses, from);
    }

    /// Finds each access an address, on a page that the task's other ports leave free, and gives a
    /// cycle before which the task cannot start. `copies` gains the lines borrowed for it.
    fn gather(&mut self, task: &Task, copies: &mut Vec<Range<usize>>) -> Option<(Vec<usize>, Cycle)> {
        let mut addresses = vec![None; task.accesses.len()];
        // Only an operand can step aside, so an output that is on chip, or must be fetched to be read,
        // chooses first. A new one chooses last, once the start is known.
        let out = task.accesses[0].span.block;
        let reads_out = task.keeps() || task.accesses[1..].iter().any(|access| access.span.block == out);
        let mut turns: Vec<usize> = (0..addresses.len()).collect();
        turns.sort_by_key(|&index| {
            let is_absent = self.blocks[task.accesses[index].span.block].address.is_none();
            if index > 0 { 1 + u8::from(is_absent) } else { 3 * u8::from(is_absent && !reads_out) }
        });
        let mut from = Cycle::MIN;
        for index in turns {
            let access = &task.accesses[index];
            let (span, block) = (access.span, &self.layout.blocks[access.span.block]);
            let rivals = task.accesses.iter().zip(&addresses).filter(|(other, _)| access.excludes(other));
            let pages =
                |at: usize, span: Span| self.spaces[span.memory as usize].pages(&(at..at + span.reach()));
            let forbidden = rivals.fold(0, |all, (other, at)| all | at.map_or(0, |at| pages(at, other.span)));

            let address = if let Some(address) = self.blocks[span.block].address {
                let address = address + span.offset;
                if pages(address, span) & forbidden == 0 {
                    address
                } else {
                    assert!(!access.writes(), "an output shares a page with an operand");
                    copies.push(self.copy_aside(span, address, forbidden, task)?);
                    copies.last()?.start
                }
            } else {
                let overwrites = access.writes() && span.rows == block.len && !reads_out;
                let loads = self.blocks[span.block].on_host && !overwrites;
                let mut wish = Wish { forbidden, task: Some(task), ..Wish::of(block, span.block) };
                if !loads {
                    from = self.schedule.earliest(task, &addresses, from);
                    wish.start = Some(from);
                }
                let address = self.allocate(&wish, Holder::Block(span.block))?.start;
                self.blocks[span.block].address = Some(address);
                if loads {
                    self.load(span.block);
                }
                address + span.offset
            };
            addresses[index] = Some(address);
        }
        Some((addresses.into_iter().flatten().collect(), from))
    }

    /// Copies an operand to pages that are not `forbidden`.
    fn copy_aside(
        &mut self,
        span: Span,
        address: usize,
        forbidden: u32,
        task: &Task,
    ) -> Option<Range<usize>> {
        let len = Some(span.reach()).filter(|&len| len <= self.layout.height)?;
        let lines = Span { rows: len, panels: 1, ..span };
        let copy = Task::copy(lines, lines);
        let forbidden = forbidden | self.spaces[Memory::Lines as usize].pages(&(address..address + len));
        let start = self.schedule.earliest(&copy, &[None, Some(address)], Cycle::MIN);
        let wish =
            Wish { memory: Memory::Lines, len, block: None, forbidden, task: Some(task), start: Some(start) };
        let aside = self.allocate(&wish, Holder::Fixed)?;
        self.add(Cow::Owned(copy), vec![aside.start, address], start);
        Some(aside)
    }

    /// Notes a use, and frees a block that is neither needed again nor owed to the host.
    fn retire(&mut self, id: BlockId) {
        let state = &mut self.blocks[id];
        state.uses.pop();
        let is_owed = !state.on_host && self.layout.arrays[self.layout.blocks[id].array].persists();
        if state.uses.is_empty() && !state.at_home && !is_owed {
            self.drop_block(id);
        }
    }

    fn entries(&self, id: BlockId) -> Option<Range<usize>> {
        self.blocks[id].address.map(|address| address..address + self.layout.blocks[id].len)
    }

    fn release(&mut self, memory: Memory, entries: Range<usize>) {
        let since = self.schedule.touched(memory, entries.clone());
        self.spaces[memory as usize].assign(entries, Holder::Free(since));
    }

    fn drop_block(&mut self, id: BlockId) {
        if let Some(entries) = self.entries(id) {
            self.release(self.layout.blocks[id].memory, entries);
            self.blocks[id].address = None;
        }
    }

    fn evict(&mut self, id: BlockId) {
        self.flush(id);
        self.drop_block(id);
    }

    fn evict_all(&mut self) {
        let cached: Vec<_> = self.spaces.iter().flat_map(Space::blocks).collect();
        cached.into_iter().for_each(|id| self.evict(id));
        self.close();
    }

    /// Brings the host's copy of a block up to date.
    fn flush(&mut self, id: BlockId) {
        if let Some(entries) = self.entries(id).filter(|_| !self.blocks[id].on_host) {
            let written = self.schedule.written(self.layout.blocks[id].memory, entries.clone());
            self.transfer(id, entries.start, written, Step::Store);
            self.blocks[id].on_host = true;
        }
    }

    fn load(&mut self, id: BlockId) {
        let entries = self.entries(id).expect("the block has an address");
        let touched = self.schedule.touched(self.layout.blocks[id].memory, entries.clone());
        self.transfer(id, entries.start, touched, Step::Load);
    }

    /// A transfer goes before the open segment, unless it must follow a cycle of that.
    fn transfer(&mut self, id: BlockId, address: usize, after: Cycle, step: fn(Panel) -> Step) {
        if after >= self.schedule.opened {
            self.close();
        }
        let panels = Panel::all_of(&self.layout.blocks[id], address, self.layout.width);
        self.moves.extend(panels.map(step).map(Move::Step));
    }

    fn close(&mut self) {
        if let Some(draft) = self.schedule.close() {
            self.used_slots += draft.slots;
            self.moves.push(Move::Run(draft));
            self.spaces.iter_mut().for_each(Space::coalesce);
        }
    }
}
