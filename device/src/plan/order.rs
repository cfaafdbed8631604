//! Chooses the order in which tasks get their memory and their cycles.
//!
//! It schedules a coarse model, of three units and no memory, forwards and backwards in turn
//! (Valls, Ballestín and Quintanilla's justification). A backward schedule starts every task as late
//! as it can, so its order puts urgent work first and keeps few values alive.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::layout::{Layout, Purpose};
use super::task::{Access, Cycle, Resource, Task};
use super::timeline::Timeline;

/// For each task, the tasks on one side of it, and the least distance between their starts.
type Edges = Vec<Vec<(usize, Cycle)>>;

/// A routine's dependences.
pub(super) struct Graph<'a> {
    tasks: &'a [Task],
    layout: &'a Layout,
    before: Edges,
    after: Edges,
    /// The cycles that must follow each task's end.
    tails: Vec<Cycle>,
}

/// The least distance between the starts of two tasks, if their accesses to one block meet.
fn lag(earlier: &Access, later: &Access) -> Option<Cycle> {
    let (one, other) = (earlier.span, later.span);
    let (first, past) =
        (one.offset.max(other.offset), (one.offset + one.reach()).min(other.offset + other.reach()));
    let at = |access: &Access, entry: usize| {
        access.pace.at(((entry - access.span.offset) % access.span.stride).min(access.span.rows - 1))
    };
    let lag = |entry| at(earlier, entry) + earlier.pace.linger + 1 - at(later, entry);
    (first < past).then(|| lag(first).max(lag(past - 1)))
}

impl<'a> Graph<'a> {
    /// `feed` is the time that the next run's inputs take to arrive, once this run has read its own.
    pub fn new(layout: &'a Layout, tasks: &'a [Task], feed: Cycle) -> Self {
        let (mut before, mut after): (Edges, Edges) = (vec![vec![]; tasks.len()], vec![vec![]; tasks.len()]);
        let mut writes = vec![Vec::<(usize, &Access)>::new(); layout.blocks.len()];
        let mut reads = writes.clone();
        let mut tails = vec![0; tasks.len()];
        for (index, task) in tasks.iter().enumerate() {
            for access in &task.accesses {
                let block = access.span.block;
                let read = if access.writes() { &reads[block][..] } else { &[] };
                for &(earlier, other) in writes[block].iter().chain(read) {
                    if let Some(lag) = lag(other, access).filter(|_| earlier != index) {
                        before[index].push((earlier, lag));
                        after[earlier].push((index, lag));
                    }
                }
                (if access.writes() { &mut writes } else { &mut reads })[block].push((index, access));
                let is_input = layout.arrays[layout.blocks[block].array].purpose == Purpose::Input;
                if is_input && access.span.memory == super::Memory::Lines {
                    tails[index] = feed;
                }
            }
        }
        Self { tasks, layout, before, after, tails }
    }

    /// Every task's start in the shortest backward schedule found.
    pub fn latest_starts(&self) -> Vec<Cycle> {
        let first = |starts: &[Cycle]| starts.iter().copied().min().unwrap_or(0);
        let justify = |starts: Vec<Cycle>| self.backwards(&self.forwards(&starts));
        let path = -first(&self.deadlines(0));
        let tries = [0, path / 2, path].map(|spread| justify(self.deadlines(spread)));
        justify(tries.into_iter().max_by_key(|starts| first(starts)).expect("there are tries"))
    }

    /// Each task's latest start if no unit were ever busy, and the routine's results fell due one
    /// after another over `spread` cycles. Early results then leave work for the units that would
    /// otherwise idle until the end.
    fn deadlines(&self, spread: Cycle) -> Vec<Cycle> {
        let count = self.tasks.len() as Cycle;
        let mut starts = vec![0; self.tasks.len()];
        for (index, task) in self.tasks.iter().enumerate().rev() {
            let early =
                if self.after[index].is_empty() { spread * (count - index as Cycle) / count } else { 0 };
            let by_later = self.after[index].iter().map(|&(later, lag)| starts[later] - lag);
            starts[index] = by_later.fold(-task.cycles() - early.max(self.tails[index]), Cycle::min);
        }
        starts
    }

    /// Starts every task as early as it can, in the order of `starts`.
    fn forwards(&self, starts: &[Cycle]) -> Vec<Cycle> {
        self.pack(starts, &self.before, &self.after, |_| 0, |_, _| 0)
    }

    /// Starts every task as late as it can, in the reverse order of their ends.
    fn backwards(&self, starts: &[Cycle]) -> Vec<Cycle> {
        let cycles = |index: usize| self.tasks[index].cycles();
        let mirror = |times: &[Cycle]| -> Vec<Cycle> {
            times.iter().enumerate().map(|(index, time)| -time - cycles(index)).collect()
        };
        let longer = |task, other| cycles(other) - cycles(task);
        mirror(&self.pack(&mirror(starts), &self.after, &self.before, |task| self.tails[task], longer))
    }

    fn pack(
        &self,
        keys: &[Cycle],
        waits_for: &Edges,
        frees: &Edges,
        earliest: impl Fn(usize) -> Cycle,
        extra_lag: impl Fn(usize, usize) -> Cycle,
    ) -> Vec<Cycle> {
        let mut waiting: Vec<usize> = waits_for.iter().map(Vec::len).collect();
        let entry = |task: usize| Reverse((keys[task], task));
        let mut ready: BinaryHeap<_> =
            (0..keys.len()).filter(|&task| waiting[task] == 0).map(entry).collect();
        let mut units = vec![Timeline::default(); Resource::COUNT];
        let mut starts = vec![0; keys.len()];
        while let Some(Reverse((_, task))) = ready.pop() {
            let bounds =
                waits_for[task].iter().map(|&(other, lag)| starts[other] + lag + extra_lag(task, other));
            let (from, cycles) = (bounds.fold(earliest(task), Cycle::max), self.tasks[task].cycles());
            let unit = &mut units[self.tasks[task].unit() as usize];
            starts[task] = from + unit.delay(from..from + cycles);
            unit.take(starts[task]..starts[task] + cycles);
            for &(other, _) in &frees[task] {
                waiting[other] -= 1;
                if waiting[other] == 0 {
                    ready.push(entry(other));
                }
            }
        }
        starts
    }

    /// The tasks by their `starts`, except that the program's own order takes over while a task
    /// would bring the temporaries in either memory over its `budget` of entries.
    pub fn order(&self, starts: &[Cycle], budget: [usize; 2]) -> Vec<usize> {
        /// How far down the ready tasks one that fits is looked for.
        const SEARCH: usize = 32;
        let (layout, tasks) = (self.layout, self.tasks);
        let temporaries = |task: usize| {
            let blocks = tasks[task].accesses.iter().map(|access| access.span.block);
            blocks.filter(|&block| !layout.arrays[layout.blocks[block].array].persists())
        };
        let mut uses = vec![0; layout.blocks.len()];
        (0..tasks.len()).flat_map(temporaries).for_each(|block| uses[block] += 1);
        let mut waiting: Vec<usize> = self.before.iter().map(Vec::len).collect();
        let mut ready: BTreeSet<_> =
            (0..tasks.len()).filter(|&task| waiting[task] == 0).map(|task| (starts[task], task)).collect();
        let (mut alive, mut held) = (vec![false; uses.len()], [0; 2]);
        let (mut done, mut oldest) = (vec![false; tasks.len()], 0);

        let mut order = Vec::with_capacity(tasks.len());
        while oldest < tasks.len() {
            let fits = |task: &usize| {
                let mut born = temporaries(*task).filter(|&block| !alive[block]).map(|id| &layout.blocks[id]);
                born.all(|block| held[block.memory as usize] + block.len <= budget[block.memory as usize])
            };
            let task = ready.iter().take(SEARCH).map(|&(_, task)| task).find(fits).unwrap_or(oldest);
            ready.remove(&(starts[task], task));
            for id in temporaries(task) {
                let (held, len) = (&mut held[layout.blocks[id].memory as usize], layout.blocks[id].len);
                *held += if std::mem::replace(&mut alive[id], true) { 0 } else { len };
                uses[id] -= 1;
                *held -= if uses[id] == 0 { len } else { 0 };
            }
            for &(later, _) in &self.after[task] {
                waiting[later] -= 1;
                if waiting[later] == 0 {
                    ready.insert((starts[later], later));
                }
            }
            order.push(task);
            done[task] = true;
            oldest += done[oldest..].iter().take_while(|&&done| done).count();
        }
        order
    }
}
