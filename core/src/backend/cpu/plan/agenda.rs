//! One thread's part of a routine, in the form that the kernels run.

use std::ops::Range;

use super::super::kernels::{Line, Tasks};
use super::super::task::{Kernel, ScalarStep, Task};

/// Tasks that run without a pause. The thread then publishes how far it has come.
#[derive(Clone, Debug)]
pub struct Stint {
    /// Other threads, each with how far it must have come first.
    pub waits: Vec<(usize, usize)>,
    pub tasks: Range<usize>,
    /// How far the thread has come after it.
    pub progress: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Agenda {
    pub stints: Vec<Stint>,
    tasks: Vec<Task>,
    operands: Vec<usize>,
    steps: Vec<ScalarStep>,
}

impl Agenda {
    /// An empty one, for tasks whose operands start at these lines.
    pub(super) fn new(operands: Vec<usize>) -> Self {
        Self { operands, ..Self::default() }
    }

    /// Adds a stint, in which neighbouring scalar operations become one task.
    pub(super) fn add_stint(&mut self, waits: Vec<(usize, usize)>, tasks: &[Task], progress: usize) {
        let first = self.tasks.len();
        for task in tasks {
            let Kernel::Scalar { op, by_column } = task.kernel else {
                self.tasks.push(task.clone());
                continue;
            };
            let (sides, start) = (&self.operands[task.operands.clone()], self.steps.len());
            self.steps.extend((0..task.extent.panels()).map(|panel| {
                let side = |index: usize| sides[index] + if by_column[index] { panel } else { 0 };
                let lines = [task.out + panel, side(0), side(1)].map(|line| line as u32);
                ScalarStep { op, single: task.extent.cols == 1, lines }
            }));
            match self.tasks[first..].last_mut() {
                Some(Task { kernel: Kernel::Scalars, operands, .. }) => operands.end = self.steps.len(),
                _ => self.tasks.push(Task {
                    kernel: Kernel::Scalars,
                    operands: start..self.steps.len(),
                    ..*task
                }),
            }
        }
        self.stints.push(Stint { waits, tasks: first..self.tasks.len(), progress });
    }

    /// The work of one of its stints.
    pub fn job<'a>(&'a self, stint: &Stint, memory: &'a [Line], scratch: &'a mut [f32]) -> Tasks<'a> {
        Tasks {
            memory,
            tasks: &self.tasks[stint.tasks.clone()],
            operands: &self.operands,
            steps: &self.steps,
            scratch,
        }
    }
}
