//! Turns a [`Program`] into the accelerator's instructions, each with its addresses and its cycle.
//!
//! `lower` cuts operations into tasks on blocks, `order` ranks the tasks, and `place` finds each its
//! memory and its time. `search` runs them, and needs no device.

mod cost;
mod layout;
mod lower;
mod order;
mod place;
mod search;
mod slots;
mod step;
mod tables;
mod task;
mod timeline;

pub use cost::Cost;
use gradless_core::program::{Program, RoutineId, Slot};
use gradless_core::{Error, Result};
use gradless_hdl::Config;
pub use layout::Memory;
pub(crate) use layout::{Array, ArrayId, Purpose, pieces};
pub use step::Panel;
pub(crate) use step::{HostWork, Segment, Step, join, split};
pub use tables::TableSize;

/// A program as one configuration of the core runs it.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) config: Config,
    /// How many of the arrays are the program's matrices. Its scalars follow.
    matrices: usize,
    pub(crate) arrays: Vec<Array>,
    /// Where each array stays on the chip. With no panel, the host keeps it.
    pub(crate) homes: Vec<Vec<Panel>>,
    pub(crate) routines: Vec<Routine>,
    /// Lines that no routine uses, on pages that hold no input.
    pub(crate) spare_lines: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Routine {
    pub steps: Vec<Step>,
    /// The variables, inputs and constants that it touches.
    pub uses: Vec<ArrayId>,
    /// Those of them that it writes.
    pub changes: Vec<ArrayId>,
    pub cost: Cost,
    /// The same without the feeding of its inputs.
    pub unfed: Cost,
}

impl Plan {
    /// Plans `program` for a core.
    pub fn new(program: &Program, config: &Config) -> Result<Self> {
        search::plan(program, config)
    }

    pub(crate) fn array(&self, slot: Slot) -> ArrayId {
        lower::array_of(self.matrices, slot)
    }

    /// Where a variable or an input stays on the chip. There is no panel if the host keeps it, or if
    /// no routine uses it.
    pub fn panels(&self, slot: Slot) -> &[Panel] {
        &self.homes[self.array(slot)]
    }

    fn segments(steps: &[Step]) -> impl Iterator<Item = &Segment> {
        steps.iter().filter_map(|step| if let Step::Run(segment) = step { Some(segment) } else { None })
    }

    fn slots(&self) -> usize {
        self.routines.iter().flat_map(|routine| Self::segments(&routine.steps)).map(|s| s.slots().len()).sum()
    }

    fn costs(&self) -> impl Iterator<Item = Cost> {
        self.routines.iter().map(|routine| routine.cost)
    }

    /// What a routine costs.
    pub fn cost(&self, routine: RoutineId) -> Cost {
        self.routines[routine.0].cost
    }

    /// What a run that costs `cost` comes to when `routine` runs just before it, on the same inputs.
    pub fn cost_after(&self, routine: RoutineId, cost: Cost) -> Cost {
        let first = self.routines[routine.0].unfed;
        Cost {
            cycles: first.cycles + cost.cycles,
            running: first.running + cost.running,
            deaf: first.running + cost.deaf,
            busy: std::array::from_fn(|unit| first.busy[unit] + cost.busy[unit]),
            multiplications: first.multiplications + cost.multiplications,
            bytes_sent: first.bytes_sent + cost.bytes_sent,
            bytes_received: first.bytes_received + cost.bytes_received,
            slots: first.slots + cost.slots,
            data_resident: first.data_resident && cost.data_resident,
            program_resident: first.program_resident && cost.program_resident,
        }
    }

    /// The commands that ready a core to run this plan with no driver: they write its instructions
    /// and constants. Variables start undefined. It is an error if the plan does not fit the core.
    pub fn setup_commands(&self) -> Result<Vec<u32>> {
        let mut steps = self.routines.iter().flat_map(|routine| &routine.steps);
        if self.slots() > self.config.slots || !steps.all(|step| matches!(step, Step::Run(_))) {
            return Err(Error::Invalid(format!(
                "the program does not fit the memories of {:?}",
                self.config
            )));
        }
        let mut commands = Vec::new();
        for routine in &self.routines {
            Self::segments(&routine.steps).for_each(|segment| segment.write(&mut commands));
        }
        for panel in self.homes.iter().flatten() {
            if let Purpose::Constant(words) = &self.arrays[panel.array].purpose {
                commands.extend(panel.write_command());
                panel.pack(words.view(), &mut commands);
            }
        }
        Ok(commands)
    }

    /// The commands that run a routine, after [`Plan::setup_commands`].
    pub fn run_commands(&self, routine: RoutineId) -> Vec<u32> {
        Self::segments(&self.routines[routine.0].steps).flat_map(Segment::run).collect()
    }
}
