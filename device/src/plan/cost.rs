//! What a routine costs, worked out from its plan.

use gradless_hdl::isa::timing::LAUNCH;

use super::layout::Memory;
use super::place::Move;
use super::step::{Panel, Step};

/// What a command costs beyond its payload.
const COMMAND_CYCLES: u64 = 7;

/// One of many runs of a routine, its inputs included, with a host that is never late.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Clock cycles.
    pub cycles: u64,
    /// Those in which the core runs instructions. This figure is exact.
    pub running: u64,
    /// Those of them in which it takes nothing from the link.
    pub deaf: u64,
    /// Those in which the matrix engine, the vector unit and the scalar unit work.
    pub busy: [u64; 3],
    /// The array's multiplications, padding excluded.
    pub multiplications: u64,
    /// Bytes to the core.
    pub bytes_sent: u64,
    /// Bytes from the core.
    pub bytes_received: u64,
    /// Slots of program memory that its instructions fill.
    pub slots: usize,
    /// Whether all matrices stay on the chip, so that only inputs are sent.
    pub data_resident: bool,
    /// Whether the instructions stay there too.
    pub program_resident: bool,
}

impl Cost {
    /// `inputs` are the homes that the host writes before each run. The first `staying` segments are
    /// on the chip already.
    pub(super) fn of<'p>(moves: &[Move], inputs: impl Iterator<Item = &'p Panel>, staying: usize) -> Self {
        let program_resident = moves.iter().filter_map(Move::slots).count() <= staying;
        let mut stays = (0..).map(|segment| segment < staying);
        let mut cost = Self { data_resident: true, program_resident, ..Self::default() };
        let (mut commands, mut sent, mut received) = (0, 0, 0);
        // Only a last segment overlaps the next run's inputs.
        let mut last = None;
        for step in moves {
            last = None;
            match step {
                Move::Run(draft) => {
                    cost.running += draft.length() + LAUNCH as u64;
                    cost.slots += draft.slots;
                    cost.multiplications += draft.multiplications;
                    cost.busy = std::array::from_fn(|unit| cost.busy[unit] + draft.busy[unit]);
                    commands += 1;
                    if stays.next() == Some(false) {
                        (commands, sent) = (commands + 1, sent + 2 * draft.slots as u64);
                    }
                    last = Some(draft);
                }
                Move::Step(Step::Load(panel)) => {
                    (commands, sent) = (commands + 1, sent + panel.words() as u64)
                }
                Move::Step(Step::Store(panel)) => {
                    (commands, received) = (commands + 1, received + panel.words() as u64)
                }
                Move::Step(_) => {}
            }
            cost.data_resident &= last.is_some();
        }
        let mut fed = 0;
        for panel in inputs {
            (commands, sent) = (commands + 1, sent + panel.words() as u64);
            fed += if panel.memory == Memory::Lines { panel.words() as u64 + COMMAND_CYCLES } else { 0 };
        }
        let hidden = last.map_or(0, |draft| fed.min(draft.room));
        Self {
            cycles: cost.running + commands * COMMAND_CYCLES + sent + received - hidden,
            deaf: cost.running - last.filter(|_| program_resident).map_or(0, |draft| draft.released()),
            bytes_sent: 4 * (sent + 2 * commands),
            bytes_received: 4 * received,
            ..cost
        }
    }

    /// The seconds that a core at this clock computes, and that a link of this rate carries bytes.
    pub fn seconds_apart(&self, clock_mhz: u32, bytes_per_second: f64) -> (f64, f64) {
        let bytes = self.bytes_sent + self.bytes_received;
        (self.cycles as f64 / (f64::from(clock_mhz) * 1e6), bytes as f64 / bytes_per_second)
    }

    /// The seconds of a run, where the link fills a buffer of so many bytes while the core takes
    /// none. It leaves out the link's round trips.
    pub fn seconds(&self, clock_mhz: u32, bytes_per_second: f64, buffer_bytes: usize) -> f64 {
        let (core, link) = self.seconds_apart(clock_mhz, bytes_per_second);
        let deaf = self.deaf as f64 / (f64::from(clock_mhz) * 1e6);
        core.max(link + (deaf - buffer_bytes as f64 / bytes_per_second).max(0.0))
    }
}
