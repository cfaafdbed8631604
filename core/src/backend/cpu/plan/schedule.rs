//! Deals a routine out to threads, in chains of tasks that are worth the cost of moving.
//!
//! It is list scheduling: the next chain is the one that can start soonest on some thread, with a
//! lead for those on which the most later work hangs.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use super::super::task::Task;
use super::Graph;

/// Cycles for news to pass between threads.
const LATENCY: u64 = 800;
/// Cycles for a line to pass between their caches, and back when its buffer is written again.
const TRANSFER: u64 = 16;
/// A chain of fewer cycles joins a neighbour.
const SHORTEST: u64 = 1500;
/// How many of the most urgent chains are weighed at each turn.
const WINDOW: usize = 32;

/// Who runs what.
pub struct Schedule {
    /// Each task's index and thread, in an order in which one thread could run them all.
    pub turns: Vec<(usize, usize)>,
    /// Roughly how long it takes.
    pub cycles: u64,
}

/// Whether the strips of one operation may go to different threads. That shares out more work, but
/// each of those threads must then fetch the whole of a product's other operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strips {
    Together,
    Apart,
}

/// Neighbouring tasks that one thread runs.
#[derive(Default)]
struct Chain {
    tasks: Range<usize>,
    /// Tasks of other chains that it follows, each after the first of its own that does.
    needs: Vec<(usize, usize)>,
    followers: Vec<usize>,
    /// Cycles from its start to the end of the routine, with threads to spare.
    urgency: u64,
}

/// A routine's tasks as a graph.
struct Tasks<'a> {
    all: &'a [Task],
    /// The cycles of all tasks before each, and then of all.
    elapsed: Vec<u64>,
    /// The earlier tasks that each must follow, as a range of `earlier`.
    follows: Vec<Range<usize>>,
    earlier: Vec<usize>,
}

impl<'a> Tasks<'a> {
    fn new(graph: &'a Graph, routine: usize) -> Self {
        let all = &graph.routines[routine][..];
        let mut tasks = Self { all, elapsed: vec![0], follows: Vec::new(), earlier: Vec::new() };
        let (mut writer, mut readers) =
            (vec![None; graph.values.len()], vec![Vec::new(); graph.values.len()]);
        for (index, task) in all.iter().enumerate() {
            let (first, operands) = (tasks.earlier.len(), &graph.operands[task.operands.clone()]);
            tasks.earlier.extend(operands.iter().chain([&task.out]).filter_map(|&value| writer[value]));
            let lasting = operands.iter().filter(|&&value| graph.values[value].home.is_some());
            lasting.for_each(|&value| readers[value].push(index));
            tasks.earlier.extend(readers[task.out].drain(..).filter(|&reader| reader != index));
            writer[task.out] = Some(index);
            tasks.follows.push(first..tasks.earlier.len());
            tasks.elapsed.push(tasks.elapsed[index] + task.cost());
        }
        tasks
    }

    fn before(&self, task: usize) -> &[usize] {
        &self.earlier[self.follows[task].clone()]
    }

    fn cycles(&self, tasks: Range<usize>) -> u64 {
        self.elapsed[tasks.end] - self.elapsed[tasks.start]
    }

    /// Cuts where a task does not build on those since the last cut, or would hold them up.
    fn stretches(&self, strips: Strips) -> Vec<Range<usize>> {
        let (mut stretches, mut ends) = (Vec::<Range<usize>>::new(), Vec::new());
        for (index, task) in self.all.iter().enumerate() {
            let ready = self.before(index).iter().map(|&earlier| ends[earlier]).max().unwrap_or(0);
            let goes_on = |last: &&mut Range<usize>| {
                let builds_on = self.before(index).iter().any(|earlier| last.contains(earlier))
                    && ready <= ends[index - 1];
                match strips {
                    Strips::Together => builds_on || task.strip > 0,
                    Strips::Apart => builds_on && self.all[index - 1].strip == task.strip,
                }
            };
            if let Some(last) = stretches.last_mut().filter(goes_on) {
                last.end += 1;
                ends.push(ends[index - 1] + task.cost());
            } else {
                stretches.push(index..index + 1);
                ends.push(ready + task.cost());
            }
        }
        stretches
    }

    /// Joins each short stretch to the next, or to the one before if it ends that.
    fn chains(&self, strips: Strips) -> Vec<Chain> {
        let mut last_use = vec![0; self.all.len()];
        (0..self.all.len()).for_each(|task| self.before(task).iter().for_each(|&used| last_use[used] = task));
        let mut chains: Vec<Chain> = Vec::new();
        for stretch in self.stretches(strips) {
            let is_short = |tasks: &Range<usize>| self.cycles(tasks.clone()) < SHORTEST;
            let is_end = stretch.clone().all(|task| last_use[task] < stretch.end);
            let is_followed = |last: &Range<usize>| last.clone().any(|task| last_use[task] >= last.end);
            match chains.last_mut().map(|chain| &mut chain.tasks) {
                Some(last) if is_short(last) && is_followed(last) || is_short(&stretch) && is_end => {
                    last.end = stretch.end
                }
                _ => chains.push(Chain { tasks: stretch, ..Chain::default() }),
            }
        }
        chains
    }
}

struct Dealer<'a> {
    graph: &'a Graph,
    tasks: &'a Tasks<'a>,
    chains: Vec<Chain>,
    chain_of: Vec<usize>,
    starts: Vec<u64>,
    clocks: Vec<u64>,
    /// A bit for each thread whose cache holds a task's result.
    holders: Vec<u32>,
}

impl<'a> Dealer<'a> {
    fn new(graph: &'a Graph, tasks: &'a Tasks, threads: usize, strips: Strips) -> Self {
        let mut chains = tasks.chains(strips);
        let chain_of: Vec<_> =
            chains.iter().enumerate().flat_map(|(id, chain)| chain.tasks.clone().map(move |_| id)).collect();
        let mut needed_by = vec![usize::MAX; chain_of.len()];
        for id in (0..chains.len()).rev() {
            let own = chains[id].tasks.clone();
            let urgency = chains[id].urgency.max(tasks.cycles(own.clone()));
            chains[id].urgency = urgency;
            for task in own.clone() {
                for &earlier in tasks.before(task) {
                    if earlier < own.start && std::mem::replace(&mut needed_by[earlier], id) != id {
                        chains[id].needs.push((task, earlier));
                        let other = &mut chains[chain_of[earlier]];
                        let lead = tasks.cycles(other.tasks.start..earlier + 1);
                        other.urgency = other.urgency.max(lead + urgency - tasks.cycles(own.start..task));
                        other.followers.push(id);
                    }
                }
            }
        }
        let (starts, holders) = (vec![0; chains.len()], vec![0; chain_of.len()]);
        Self { graph, tasks, chains, chain_of, starts, clocks: vec![0; threads], holders }
    }

    /// When `thread` could run a chain through without a pause, and the cycles that fetching adds.
    fn start_on(&self, id: usize, thread: usize) -> (u64, u64) {
        let (chain, mut start, mut fetching) = (&self.chains[id], self.clocks[thread], 0);
        for &(own, earlier) in &chain.needs {
            if self.holders[earlier] >> thread & 1 == 0 {
                let other = self.chain_of[earlier];
                let done =
                    self.starts[other] + self.tasks.cycles(self.chains[other].tasks.start..earlier + 1);
                start = start.max((done + LATENCY).saturating_sub(self.tasks.cycles(chain.tasks.start..own)));
                fetching +=
                    LATENCY / 4 + self.graph.values[self.tasks.all[earlier].out].lines as u64 * TRANSFER;
            }
        }
        (start, fetching)
    }

    fn give(&mut self, id: usize, thread: usize) {
        let ((start, fetching), chain) = (self.start_on(id, thread), &self.chains[id]);
        self.starts[id] = start + fetching;
        self.clocks[thread] = start + fetching + self.tasks.cycles(chain.tasks.clone());
        let used = chain.tasks.clone().chain(chain.needs.iter().map(|&(_, earlier)| earlier));
        used.for_each(|task| self.holders[task] |= 1 << thread);
    }

    fn deal(mut self) -> Schedule {
        let threads = self.clocks.len();
        let mut waiting: Vec<_> = self.chains.iter().map(|chain| chain.needs.len()).collect();
        let entry = |dealer: &Self, id: usize| (Reverse(dealer.chains[id].urgency), id);
        let mut ready: BTreeSet<_> =
            (0..waiting.len()).filter(|&id| waiting[id] == 0).map(|id| entry(&self, id)).collect();
        let mut turns = Vec::with_capacity(self.chain_of.len());
        loop {
            let choices =
                ready.iter().take(WINDOW).flat_map(|&(_, id)| (0..threads).map(move |thread| (id, thread)));
            let lateness = |&(id, thread): &(usize, usize)| {
                let (start, fetching) = self.start_on(id, thread);
                (start + fetching) as i64 - (self.chains[id].urgency / 2) as i64
            };
            let Some((id, thread)) = choices.min_by_key(lateness) else { break };
            ready.remove(&entry(&self, id));
            self.give(id, thread);
            turns.extend(self.chains[id].tasks.clone().map(|task| (task, thread)));
            for &follower in &self.chains[id].followers {
                waiting[follower] -= 1;
                if waiting[follower] == 0 {
                    ready.insert(entry(&self, follower));
                }
            }
        }
        Schedule { turns, cycles: self.clocks.into_iter().max().unwrap_or(0) }
    }
}

impl Schedule {
    /// An `eager` schedule uses its threads whatever that costs.
    pub fn new(graph: &Graph, routine: usize, threads: usize, eager: bool) -> Self {
        let all = &graph.routines[routine];
        if threads == 1 || eager {
            let turns = (0..all.len()).map(|task| (task, task % threads)).collect();
            return Self { turns, cycles: all.iter().map(Task::cost).sum() };
        }
        let tasks = Tasks::new(graph, routine);
        let [together, apart] = [Strips::Together, Strips::Apart]
            .map(|strips| Dealer::new(graph, &tasks, threads, strips).deal());
        if together.cycles <= apart.cycles { together } else { apart }
    }
}
