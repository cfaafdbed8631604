//! Gives each scheduled task its buffers, and finds who waits for whom.

use super::super::task::{Kernel, Task};
use super::agenda::Agenda;
use super::buffers::{Buffers, Mark};
use super::graph::{Content, Graph};
use super::schedule::Schedule;

/// Estimates can be this far out, so a buffer that another thread used rests for as long.
const MARGIN: u64 = 30_000;

/// A routine, ready to run.
#[derive(Debug)]
pub struct Plan {
    pub agendas: Vec<Agenda>,
    /// The memory that it needs.
    pub lines: usize,
    /// Roughly how long it takes.
    pub cycles: u64,
}

#[derive(Clone, Default)]
struct Thread {
    tasks: Vec<Task>,
    /// The lines at which their operands start.
    operands: Vec<usize>,
    clock: u64,
    /// The tasks of each other thread that it has waited for.
    seen: Vec<usize>,
    /// Before which of its tasks it waits, and for what.
    waits: Vec<(usize, Mark)>,
    /// The counts of its own tasks that others wait for.
    awaited: Vec<usize>,
}

impl Thread {
    fn finish(self) -> Agenda {
        let mut cuts = self.awaited;
        cuts.extend(self.waits.iter().map(|&(before, _)| before).chain([0, self.tasks.len()]));
        cuts.sort_unstable();
        cuts.dedup();
        let mut waits = self.waits.into_iter().peekable();
        let mut agenda = Agenda::new(self.operands);
        for cut in cuts.windows(2) {
            let waits = std::iter::from_fn(|| waits.next_if(|&(before, _)| before == cut[0]));
            let waits = waits.map(|(_, mark)| (mark.thread, mark.count)).collect();
            agenda.add_stint(waits, &self.tasks[cut[0]..cut[1]], cut[1]);
        }
        agenda
    }
}

struct Assignment<'a> {
    graph: &'a Graph,
    threads: Vec<Thread>,
    buffers: Buffers,
    buffer_of: Vec<usize>,
    reads_left: Vec<usize>,
    eager: bool,
}

impl Plan {
    /// An `eager` plan uses its threads whatever that costs.
    pub fn new(graph: &Graph, routine: usize, threads: usize, eager: bool) -> Self {
        let tasks = &graph.routines[routine];
        let mut buffers = Buffers::starting_at(graph.homes);
        let buffer_of = graph
            .values
            .iter()
            .map(|value| value.home.map_or(usize::MAX, |home| buffers.add(home, value.lines)));
        let mut assignment = Assignment {
            graph,
            threads: vec![Thread { seen: vec![0; threads], ..Thread::default() }; threads],
            buffer_of: buffer_of.collect(),
            buffers,
            reads_left: vec![0; graph.values.len()],
            eager,
        };
        for &value in tasks.iter().flat_map(|task| &graph.operands[task.operands.clone()]) {
            assignment.reads_left[value] += 1;
        }
        let Schedule { turns, cycles } = Schedule::new(graph, routine, threads, eager);
        turns.into_iter().for_each(|(task, thread)| assignment.place(&tasks[task], thread));
        Self {
            lines: assignment.buffers.end,
            cycles,
            agendas: assignment.threads.into_iter().map(Thread::finish).collect(),
        }
    }
}

impl Assignment<'_> {
    /// The buffer for a temporary: that of an operand which dies here, if the kernel allows it.
    fn buffer_for(&mut self, task: &Task, thread: usize, start: u64) -> usize {
        let (operands, lines) =
            (&self.graph.operands[task.operands.clone()], self.graph.values[task.out].lines);
        let in_place = matches!(task.kernel, Kernel::Map { .. } | Kernel::Select);
        let dying = operands.iter().find(|&&value| {
            let buffer = &self.buffers.all[self.buffer_of[value]];
            let is_words = self.graph.values[value].content == Content::Words;
            in_place && is_words && self.dies(value) && buffer.lines == lines && buffer.is_private_to(thread)
        });
        match dying {
            Some(&value) => self.buffer_of[value],
            None => self.buffers.take(
                lines,
                thread,
                if self.eager { u64::MAX } else { start.saturating_sub(MARGIN) },
            ),
        }
    }

    fn dies(&self, value: usize) -> bool {
        self.reads_left[value] == 0 && self.graph.values[value].home.is_none()
    }

    fn place(&mut self, task: &Task, thread: usize) {
        let operands = &self.graph.operands[task.operands.clone()];
        let written = operands.iter().filter_map(|&value| self.buffers.all[self.buffer_of[value]].writer);
        let start = written.map(|writer| writer.end).fold(self.threads[thread].clock, u64::max);
        let before = self.threads[thread].tasks.len();
        let mark = Mark { thread, count: before + 1, end: start + task.cost() };
        operands.iter().for_each(|&value| self.reads_left[value] -= 1);
        if self.graph.values[task.out].home.is_none() {
            self.buffer_of[task.out] = self.buffer_for(task, thread, start);
        }
        let out = self.buffer_of[task.out];

        let writers = operands.iter().filter_map(|&value| self.buffers.all[self.buffer_of[value]].writer);
        for earlier in writers.chain(self.buffers.all[out].users()) {
            if earlier.thread != thread && earlier.count > self.threads[thread].seen[earlier.thread] {
                self.threads[thread].seen[earlier.thread] = earlier.count;
                self.threads[thread].waits.push((before, earlier));
                self.threads[earlier.thread].awaited.push(earlier.count);
            }
        }

        self.threads[thread].clock = mark.end;
        let agenda = &mut self.threads[thread];
        let first = agenda.operands.len();
        for (&value, offset) in operands.iter().zip(&self.graph.offsets[task.operands.clone()]) {
            let buffer = &mut self.buffers.all[self.buffer_of[value]];
            buffer.readers.retain(|reader| reader.thread != thread);
            buffer.readers.push(mark);
            agenda.operands.push(buffer.first_line + offset);
        }
        let buffer = &mut self.buffers.all[out];
        buffer.writer = Some(mark);
        buffer.readers.clear();
        agenda.tasks.push(Task { out: buffer.first_line, operands: first..agenda.operands.len(), ..*task });

        for &value in operands {
            // An operand may be named twice, and is freed once.
            if self.dies(value) && ![out, usize::MAX].contains(&self.buffer_of[value]) {
                self.buffers.free(std::mem::replace(&mut self.buffer_of[value], usize::MAX), thread);
            }
        }
    }
}
