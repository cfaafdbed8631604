//! Turns a [`Program`] into the accelerator's instructions, each with its addresses and its cycle.
//!
//! `lower` cuts operations into tasks on blocks, `order` ranks the tasks, and `place` finds each its
//! memory and its time. `search` runs them, and needs no device.

mod layout;
mod lower;
mod order;
mod place;
mod search;
mod step;
mod task;
mod timeline;

use gradless_core::program::{Program, RoutineId, Slot};
use gradless_core::{Error, Result};
use gradless_hdl::Config;
use gradless_hdl::isa::timing::LAUNCH;
pub use layout::Memory;
pub(crate) use layout::{Array, ArrayId, Purpose, pieces};
pub use step::Panel;
pub(crate) use step::{HostWork, Segment, Step, join, split};

/// What a command costs beyond its payload, when the host is never late.
const COMMAND_CYCLES: u64 = 7;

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
    /// Lines that no routine uses.
    pub(crate) spare_lines: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Routine {
    pub steps: Vec<Step>,
    /// The variables, inputs and constants that it touches.
    pub uses: Vec<ArrayId>,
    /// Those of them that it writes.
    pub changes: Vec<ArrayId>,
    pub multiplications: u64,
    busy: [u64; 3],
}

/// What one of many runs of a routine costs, its inputs included, with a host that is never late.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Clock cycles.
    pub cycles: u64,
    /// Those in which the core runs instructions. This figure is exact.
    pub running: u64,
    /// Those in which the matrix engine, the vector unit and the scalar unit work.
    pub busy: [u64; 3],
    /// The array's multiplications, padding excluded.
    pub multiplications: u64,
    /// Bytes to the core.
    pub bytes_sent: u64,
    /// Bytes from the core.
    pub bytes_received: u64,
    /// Slots of program memory.
    pub slots: usize,
    /// Whether all matrices stay on the chip, so that only inputs are sent.
    pub data_resident: bool,
    /// Whether the instructions stay there too.
    pub program_resident: bool,
}

impl Cost {
    /// The seconds that a core at this clock computes, and that a link of this rate carries bytes.
    pub fn seconds_apart(&self, clock_mhz: u32, bytes_per_second: f64) -> (f64, f64) {
        let bytes = self.bytes_sent + self.bytes_received;
        (self.cycles as f64 / (f64::from(clock_mhz) * 1e6), bytes as f64 / bytes_per_second)
    }

    /// The seconds of a run, with no round trip counted. Only inputs travel while the core computes.
    pub fn seconds(&self, clock_mhz: u32, bytes_per_second: f64) -> f64 {
        let (core, link) = self.seconds_apart(clock_mhz, bytes_per_second);
        let running = core * self.running as f64 / self.cycles as f64;
        core.max(if self.data_resident && self.program_resident { link } else { running + link })
    }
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

    /// How many lines of matrix memory no routine uses. The driver keeps rows there.
    pub fn spare_lines(&self) -> usize {
        self.spare_lines.len()
    }

    fn segments(steps: &[Step]) -> impl Iterator<Item = &Segment> {
        steps.iter().filter_map(|step| if let Step::Run(segment) = step { Some(segment) } else { None })
    }

    fn slots(&self) -> usize {
        self.routines.iter().flat_map(|routine| Self::segments(&routine.steps)).map(|s| s.slots().len()).sum()
    }

    /// What a routine costs.
    pub fn cost(&self, routine: RoutineId) -> Cost {
        let Routine { ref steps, ref uses, multiplications, busy, .. } = self.routines[routine.0];
        let program_resident = self.slots() <= self.config.slots;
        let mut cost =
            Cost { busy, multiplications, data_resident: true, program_resident, ..Cost::default() };
        let (mut commands, mut sent, mut received, mut room) = (0, 0, 0, 0);
        for step in steps {
            match step {
                Step::Run(segment) => {
                    cost.running += segment.cycles + LAUNCH as u64;
                    cost.slots += segment.slots().len();
                    commands += if program_resident { 1 } else { 2 };
                    sent += if program_resident { 0 } else { segment.words.len() as u64 };
                    room = segment.room;
                    continue;
                }
                Step::Load(panel) => sent += panel.words() as u64,
                Step::Store(panel) => received += panel.words() as u64,
                Step::Host(_) | Step::Forget(_) => continue,
            }
            (commands, room, cost.data_resident) = (commands + 1, 0, false);
        }
        let inputs = uses.iter().filter(|&&array| self.arrays[array].purpose == Purpose::Input);
        let mut feed = 0;
        for panel in inputs.flat_map(|&array| &self.homes[array]) {
            (commands, sent) = (commands + 1, sent + panel.words() as u64);
            feed += if panel.memory == Memory::Lines { panel.words() as u64 + COMMAND_CYCLES } else { 0 };
        }
        cost.cycles = cost.running + commands * COMMAND_CYCLES + sent + received - feed.min(room);
        Cost { bytes_sent: 4 * (sent + 2 * commands), bytes_received: 4 * received, ..cost }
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
