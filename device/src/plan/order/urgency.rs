//! How urgent each task is.
//!
//! A coarse model, of three units and no memory, is scheduled forwards and backwards in turn (Valls,
//! Ballestín and Quintanilla's justification). A backward schedule starts every task as late as it
//! can, so its order puts urgent work first and keeps few values alive.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Edges, Graph};
use crate::plan::task::{Cycle, Resource};
use crate::plan::timeline::Timeline;

impl Graph<'_> {
    /// Every task's start in the shortest backward schedule found.
    pub(super) fn latest_starts(&self) -> Vec<Cycle> {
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
}
