//! A segment that is scheduled, and its encoding as slots.

use std::borrow::Cow;
use std::ops::Range;

use gradless_hdl::Config;
use gradless_hdl::isa::{Instruction, MAX_PAUSE, Slot};
use gradless_hdl::prelude::ToBits;

use super::space::{page_mask, pages};
use crate::plan::step::Segment;
use crate::plan::task::{Cycle, Resource, Role, Task};

/// A task with its addresses and its time.
#[derive(Clone, Debug)]
pub(super) struct Placed<'a> {
    pub task: Cow<'a, Task>,
    pub addresses: Vec<usize>,
    pub start: Cycle,
    /// How much later than it could be a reduction is collected.
    pub slip: Cycle,
}

impl Placed<'_> {
    /// Whether the vector unit reads a page that the host may be about to write.
    pub fn is_exclusive(&self, config: &Config, input_pages: u32) -> bool {
        let mut accesses = self.task.accesses.iter().zip(&self.addresses);
        self.task.unit() == Resource::Vector
            && accesses.any(|(access, &at)| {
                let read = || page_mask(pages(&(at..at + access.span.rows), config.page_lines));
                matches!(access.role, Role::A | Role::B) && read() & input_pages != 0
            })
    }
}

/// Tasks that the core runs with no word from the host.
#[derive(Clone, Debug, Default)]
pub(in crate::plan) struct Draft<'a> {
    pub(super) tasks: Vec<Placed<'a>>,
    /// From its first slot to its end.
    pub(super) cycles: Range<Cycle>,
    /// The last touch of an input.
    pub(super) held_until: Cycle,
    /// The pages that hold inputs, as a mask.
    pub(super) input_pages: u32,
    /// The cycles after that touch in which the host can write a word.
    pub room: u64,
    pub slots: usize,
    /// The cycles in which the matrix engine, the vector unit and the scalar unit work.
    pub busy: [u64; 3],
    pub multiplications: u64,
}

impl Draft<'_> {
    /// Its cycles.
    pub fn length(&self) -> u64 {
        (self.cycles.end - self.cycles.start) as u64
    }

    /// Those after its last touch of an input.
    pub fn released(&self) -> u64 {
        (self.cycles.end - self.held_until.max(self.cycles.start)) as u64
    }

    /// Encodes it.
    pub fn assemble(&self, config: &Config) -> Segment {
        let mut timed = Vec::with_capacity(self.slots);
        for placed in &self.tasks {
            for (time, mut instruction) in
                placed.task.instructions(config.width(), &placed.addresses, placed.slip)
            {
                if let Instruction::Vector(vector) = &mut instruction {
                    vector.exclusive = placed.is_exclusive(config, self.input_pages);
                }
                let slots = instruction.slots().into_iter().rev();
                timed.extend(slots.zip(0..).map(|(slot, before)| (placed.start + time - before, slot)));
            }
        }
        timed.sort_unstable_by_key(|&(time, _)| time);

        let (mut words, mut release) = (Vec::with_capacity(2 * timed.len()), 1);
        let nexts = timed.iter().skip(1).map(|&(time, _)| time).chain([self.cycles.end]);
        for (&(mut time, mut slot), next) in timed.iter().zip(nexts) {
            assert!(time < next, "two slots in cycle {time}");
            while time < next {
                let pause = MAX_PAUSE.min((next - time - 1) as usize);
                words.extend(Slot { pause: pause.to_bits(), ..slot }.words());
                release += usize::from(time <= self.held_until);
                (time, slot) = (time + 1 + pause as Cycle, Slot::default());
            }
        }
        Segment { address: 0, words, release }
    }
}
