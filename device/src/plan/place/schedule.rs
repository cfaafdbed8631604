//! Gives each task its cycle.
//!
//! The core has no interlock, so this is what keeps it correct: a task starts at the first cycle at
//! which every entry that it touches is safe and every resource that it claims is free. It may fill
//! a gap before tasks that were added earlier.

use std::borrow::Cow;
use std::ops::Range;

use gradless_hdl::Config;
use gradless_hdl::isa::MAX_PAUSE;
use gradless_hdl::isa::timing::{COLLECTS, REDUCED, TALLY};

use super::draft::{Draft, Placed};
use super::space::{page_mask, pages};
use crate::plan::layout::Memory;
use crate::plan::task::{Access, Cycle, Resource, Task};
use crate::plan::timeline::{Timeline, shifted};

/// More than any instruction comes before its task's start.
const LEAD: Cycle = 64;
const NEVER: Cycle = Cycle::MIN / 2;

/// The last cycles in which an entry was written, and was read or written.
#[derive(Clone, Copy)]
struct Stamp {
    written: Cycle,
    touched: Cycle,
}

/// The open segment. Its clock goes on from the segment before.
pub(super) struct Schedule<'a> {
    config: Config,
    stamps: [Vec<Stamp>; 2],
    /// Each [`Resource`], then each page's port on the matrix side, then on the vector side.
    timelines: Vec<Timeline>,
    /// When the vector unit keeps the host from writing.
    blocked: Timeline,
    draft: Draft<'a>,
    /// The lines that hold inputs.
    inputs: Vec<Range<usize>>,
    /// No cycle of the open segment comes before this one.
    pub opened: Cycle,
}

/// The entries of an access, panel by panel.
fn runs(access: &Access, address: usize) -> impl Iterator<Item = Range<usize>> {
    let span = access.span;
    (0..span.panels)
        .map(move |panel| address + panel * span.stride..address + panel * span.stride + span.rows)
}

impl<'a> Schedule<'a> {
    pub fn new(config: &Config) -> Self {
        let stamps = |len| vec![Stamp { written: NEVER, touched: NEVER }; len];
        Self {
            config: *config,
            stamps: [stamps(config.lines()), stamps(config.scalars)],
            timelines: vec![Timeline::default(); Resource::COUNT + 2 * config.pages],
            blocked: Timeline::default(),
            draft: Draft::default(),
            inputs: Vec::new(),
            opened: 0,
        }
    }

    /// Says that the host writes these lines while a segment runs.
    pub fn add_input(&mut self, lines: Range<usize>) {
        self.draft.input_pages |= page_mask(pages(&lines, self.config.page_lines));
        self.inputs.push(lines);
    }

    /// The pages that hold inputs, as a mask.
    pub fn input_pages(&self) -> u32 {
        self.draft.input_pages
    }

    /// The last cycle in which any of `entries` was touched.
    pub fn touched(&self, memory: Memory, entries: Range<usize>) -> Cycle {
        self.stamps[memory as usize][entries].iter().map(|stamp| stamp.touched).fold(NEVER, Cycle::max)
    }

    /// The last cycle in which any of `entries` was written.
    pub fn written(&self, memory: Memory, entries: Range<usize>) -> Cycle {
        self.stamps[memory as usize][entries].iter().map(|stamp| stamp.written).fold(NEVER, Cycle::max)
    }

    /// Whether any task has touched a line.
    pub fn was_used(&self, line: usize) -> bool {
        self.stamps[Memory::Lines as usize][line].touched != NEVER
    }

    fn port(&self, task: &Task, page: usize) -> usize {
        Resource::COUNT + usize::from(task.unit() == Resource::Vector) * self.config.pages + page
    }

    /// How long an access of a task that starts at `start` would wait for a page's port.
    pub fn port_delay(&self, task: &Task, access: &Access, page: usize, start: Cycle) -> Cycle {
        self.timelines[self.port(task, page)].delay(shifted(&access.cycles(), start))
    }

    /// The timelines that a task takes, and when.
    fn claims(&self, task: &Task, addresses: &[Option<usize>]) -> Vec<(usize, Range<Cycle>)> {
        let mut claims: Vec<_> =
            task.claims.iter().map(|(what, when)| (*what as usize, when.clone())).collect();
        for (access, &address) in task.accesses.iter().zip(addresses) {
            if let (Memory::Lines, Some(at)) = (access.span.memory, address) {
                let pages = pages(&(at..at + access.span.reach()), self.config.page_lines);
                claims.extend(pages.map(|page| (self.port(task, page), access.cycles())));
            }
        }
        claims
    }

    fn first_fit(&self, claims: &[(usize, Range<Cycle>)], mut start: Cycle) -> Cycle {
        let delay =
            |start, (timeline, cycles): &(usize, _)| self.timelines[*timeline].delay(shifted(cycles, start));
        while let Some(delay) = claims.iter().map(|claim| delay(start, claim)).find(|&delay| delay > 0) {
            start += delay;
        }
        start
    }

    /// The first start from `start` on that suits a task's units and its accesses with an address.
    pub fn earliest(&self, task: &Task, addresses: &[Option<usize>], start: Cycle) -> Cycle {
        let mut start = start.max(self.opened + LEAD);
        for (access, &address) in task.accesses.iter().zip(addresses) {
            for run in address.into_iter().flat_map(|address| runs(access, address)) {
                for (row, stamp) in self.stamps[access.span.memory as usize][run].iter().enumerate() {
                    let safe = if access.writes() { stamp.touched } else { stamp.written } + 1;
                    start = start.max(safe - access.pace.at(row));
                }
            }
        }
        self.first_fit(&self.claims(task, addresses), start)
    }

    /// Delays a reduction until its results can wait in their registers for the scalar unit, and
    /// takes both. Gives its start and the collection's slip.
    fn fit_collection(
        &mut self,
        task: &Task,
        claims: &[(usize, Range<Cycle>)],
        mut start: Cycle,
    ) -> (Cycle, Cycle) {
        let (rows, count) = (task.cycles(), task.accesses[0].span.rows as Cycle);
        let collect = [(Resource::Scalar as usize, 0..count), (Resource::Dispatcher as usize, 0..1)];
        loop {
            let soonest = start + Task::collects_after(rows as usize) as Cycle;
            let collected = self.first_fit(&collect, soonest);
            let held = start + REDUCED as Cycle + rows..collected + COLLECTS as Cycle + count;
            if self.timelines[Resource::Reduced as usize].delay(held.clone()) == 0 {
                self.timelines[Resource::Reduced as usize].take(held);
                collect.iter().for_each(|(what, when)| self.timelines[*what].take(shifted(when, collected)));
                return (start, collected - soonest);
            }
            let shortest = held.start..soonest + COLLECTS as Cycle + count;
            start = self
                .first_fit(claims, start + self.timelines[Resource::Reduced as usize].delay(shortest).max(1));
        }
    }

    /// Whether the open segment can take a task and stay within `slots`.
    pub fn has_room(&self, task: &Task, slots: usize) -> bool {
        // A pause that outlasts its field takes another slot.
        let pauses =
            (self.draft.cycles.end.max(self.opened) - self.opened + task.cycles()) as usize / MAX_PAUSE + 2;
        self.draft.slots + task.slots() + pauses <= slots
    }

    /// Adds a task that can start no earlier than `from`.
    pub fn add(&mut self, task: Cow<'a, Task>, addresses: Vec<usize>, from: Cycle) {
        let known: Vec<_> = addresses.iter().copied().map(Some).collect();
        let (start, claims) = (self.earliest(&task, &known, from), self.claims(&task, &known));
        let (start, slip) =
            if task.reduces() { self.fit_collection(&task, &claims, start) } else { (start, 0) };
        claims.iter().for_each(|(timeline, cycles)| self.timelines[*timeline].take(shifted(cycles, start)));

        let draft = &mut self.draft;
        if draft.tasks.is_empty() {
            (draft.cycles, draft.held_until) = (start..start, NEVER);
        }
        for (_, cycles) in &claims {
            draft.cycles =
                draft.cycles.start.min(start + cycles.start)..draft.cycles.end.max(start + cycles.end);
        }
        for (access, &address) in task.accesses.iter().zip(&addresses) {
            let origin = start + access.pace.linger + if access.writes() { slip } else { 0 };
            for run in runs(access, address) {
                for (row, stamp) in self.stamps[access.span.memory as usize][run].iter_mut().enumerate() {
                    stamp.touched = stamp.touched.max(origin + access.pace.at(row));
                    if access.writes() {
                        stamp.written = stamp.touched;
                    }
                }
            }
            let last = origin + access.pace.at(access.span.rows - 1);
            draft.cycles.end = draft.cycles.end.max(last + 1 + TALLY as Cycle);
            if access.span.memory == Memory::Lines && self.inputs.iter().any(|lines| lines.contains(&address))
            {
                draft.held_until = draft.held_until.max(last);
            }
        }

        draft.slots += task.slots();
        draft.multiplications += task.multiplications;
        draft.busy[task.unit() as usize] += task.cycles() as u64;
        if task.reduces() {
            draft.busy[Resource::Scalar as usize] += task.accesses[0].span.rows as u64;
        }
        let placed = Placed { task, addresses, start, slip };
        if placed.is_exclusive(&self.config, draft.input_pages) {
            self.blocked.take(start..start + placed.task.cycles());
        }
        if placed.task.unit() == Resource::Vector && !placed.task.reduces() {
            self.blocked.take(shifted(&placed.task.accesses[0].cycles(), start));
        }
        draft.tasks.push(placed);
    }

    /// Ends the open segment, unless it is empty.
    pub fn close(&mut self) -> Option<Draft<'a>> {
        if self.draft.tasks.is_empty() {
            return None;
        }
        let next = Draft { input_pages: self.draft.input_pages, ..Draft::default() };
        let mut draft = std::mem::replace(&mut self.draft, next);
        draft.room = draft.released() - std::mem::take(&mut self.blocked).taken_from(draft.held_until) as u64;
        self.timelines.fill(Timeline::default());
        self.opened = draft.cycles.end;
        Some(draft)
    }
}
