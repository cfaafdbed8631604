//! When a resource is taken.

use std::ops::Range;

use super::task::Cycle;

/// Disjoint stretches of cycles, in order.
#[derive(Clone, Debug, Default)]
pub(super) struct Timeline(Vec<Range<Cycle>>);

impl Timeline {
    /// How many cycles later `wanted` is free for the first time.
    pub fn delay(&self, wanted: Range<Cycle>) -> Cycle {
        let mut delay = 0;
        for taken in &self.0[self.0.partition_point(|taken| taken.end <= wanted.start)..] {
            if taken.start >= wanted.end + delay {
                break;
            }
            delay = taken.end - wanted.start;
        }
        delay
    }

    /// Takes `cycles`, some of which may be taken already.
    pub fn take(&mut self, cycles: Range<Cycle>) {
        let first = self.0.partition_point(|taken| taken.end < cycles.start);
        let past = self.0.partition_point(|taken| taken.start <= cycles.end);
        let join =
            |all: Range<Cycle>, taken: &Range<Cycle>| all.start.min(taken.start)..all.end.max(taken.end);
        let joined = self.0[first..past].iter().fold(cycles, join);
        self.0.splice(first..past, [joined]);
    }

    /// How many cycles are taken from `start` on.
    pub fn taken_from(&self, start: Cycle) -> Cycle {
        self.0.iter().map(|taken| (taken.end - taken.start.max(start)).max(0)).sum()
    }
}

/// `cycles`, moved later.
pub(super) fn shifted(cycles: &Range<Cycle>, by: Cycle) -> Range<Cycle> {
    cycles.start + by..cycles.end + by
}
