//! Chooses the order in which tasks get their memory and their cycles.
//!
//! `frugal` finds an order that needs little memory, `urgency` one that takes few cycles, and
//! `hasten` moves the first towards the second as far as memory allows.

mod frugal;
mod hasten;
mod urgency;

use std::cell::OnceCell;

pub(super) use frugal::Lead;

use super::layout::{ArrayId, BlockId, Layout, Memory, Purpose};
use super::task::{Access, Cycle, Task};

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
    /// The blocks with no home that each task touches.
    visitors: Vec<Vec<BlockId>>,
    /// The tasks that touch each such block.
    users: Vec<Vec<usize>>,
    /// Each task's start in a coarse schedule.
    starts: OnceCell<Vec<Cycle>>,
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
    pub fn new(layout: &'a Layout, tasks: &'a [Task], residents: &[ArrayId], feed: Cycle) -> Self {
        let mut has_home = vec![false; layout.arrays.len()];
        residents.iter().for_each(|&array| has_home[array] = true);
        let (mut visitors, mut users) = (vec![vec![]; tasks.len()], vec![vec![]; layout.blocks.len()]);
        let mut tails = vec![0; tasks.len()];
        for (index, task) in tasks.iter().enumerate() {
            for id in task.accesses.iter().map(|access| access.span.block) {
                let block = &layout.blocks[id];
                let is_visitor = block.window || !has_home[block.array];
                if is_visitor && !task.is_on_host() && !visitors[index].contains(&id) {
                    visitors[index].push(id);
                    users[id].push(index);
                }
                if block.memory == Memory::Lines && layout.arrays[block.array].purpose == Purpose::Input {
                    tails[index] = feed;
                }
            }
        }
        let (mut before, mut after) = (data_edges(layout, tasks), vec![vec![]; tasks.len()]);
        add_host_edges(layout, tasks, &mut before);
        for (later, edges) in before.iter_mut().enumerate() {
            edges.sort_unstable();
            edges.iter().for_each(|&(earlier, lag)| after[earlier].push((later, lag)));
        }
        Self { tasks, layout, before, after, tails, visitors, users, starts: OnceCell::new() }
    }

    /// An order that takes memory beyond the `budget` of entries only where it must.
    pub fn order(&self, lead: Lead, budget: [usize; 2]) -> Vec<usize> {
        let frugal = self.frugal_order(lead);
        // The host's work has no cycles to plan by.
        if self.tasks.iter().any(Task::is_on_host) {
            return frugal;
        }
        self.hasten(&frugal, self.starts.get_or_init(|| self.latest_starts()), budget)
    }
}

/// What each task waits for because both touch an entry that one of them writes.
fn data_edges(layout: &Layout, tasks: &[Task]) -> Edges {
    let mut before = vec![vec![]; tasks.len()];
    let mut writes = vec![Vec::<(usize, &Access)>::new(); layout.blocks.len()];
    let mut reads = writes.clone();
    for (index, task) in tasks.iter().enumerate() {
        for access in &task.accesses {
            let block = access.span.block;
            let read = if access.writes() { &reads[block][..] } else { &[] };
            let others = writes[block].iter().chain(read).filter(|(earlier, _)| *earlier != index);
            before[index].extend(others.filter_map(|&(earlier, other)| Some((earlier, lag(other, access)?))));
            (if access.writes() { &mut writes } else { &mut reads })[block].push((index, access));
        }
    }
    before
}

/// The host's tasks share its sums, so they keep their order. A window is read from the host's copy:
/// after the task that fetched that, and before the array changes.
fn add_host_edges(layout: &Layout, tasks: &[Task], before: &mut Edges) {
    let (mut last, mut viewers) = (None, vec![vec![]; layout.arrays.len()]);
    for (index, task) in tasks.iter().enumerate() {
        let mut earlier = Vec::from_iter(if task.is_on_host() { last.replace(index) } else { None });
        for access in &task.accesses {
            let block = &layout.blocks[access.span.block];
            if block.window {
                earlier.extend(last);
                viewers[block.array].push(index);
            } else if access.writes() {
                earlier.extend(&viewers[block.array]);
            }
        }
        before[index].extend(earlier.into_iter().map(|earlier| (earlier, 0)));
    }
}
