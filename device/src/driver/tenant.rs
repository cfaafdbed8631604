//! One loaded program: what of it is on the chip, and the commands that run it.

use std::ops::Range;

use gradless_core::Result;
use gradless_core::backend::{Counters, DeviceCounters, Table};
use gradless_core::program::{Program, RoutineId};
use gradless_hdl::isa::{Counter, Opcode};
use ndarray::{ArrayView2, ArrayViewMut2};

use super::port::{Counts, Port};
use super::store::Store;
use super::tables::Tables;
use crate::plan::{ArrayId, Cost, HostWork, Memory, Panel, Plan, Purpose, Segment, Step};

/// Commands are sent once this many words wait.
const QUEUE_WORDS: usize = 1 << 14;

/// Which copy of an array with a home is up to date.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Newest {
    Host,
    Chip,
    Both,
}

/// What the core holds of a tenant, besides its arrays.
struct Lodging {
    /// The counters when it moved in.
    counts: Counts,
    /// Its segments in program memory: their routine, step and slots.
    segments: Vec<(usize, usize, Range<usize>)>,
}

/// A plan and its variables. Writes wait on the host until a routine needs them.
pub(super) struct Tenant {
    pub plan: Plan,
    /// Until the first run, when the tables are known, it can be planned again.
    program: Option<Program>,
    pub store: Store,
    tables: Tables,
    newest: Vec<Newest>,
    lodging: Option<Lodging>,
    /// What the core counted in earlier stays.
    counts: Counts,
    multiplications: u64,
}

impl Tenant {
    pub fn new(plan: Plan, program: Program) -> Self {
        let newest = vec![Newest::Host; plan.arrays.len()];
        Self {
            plan,
            program: Some(program),
            store: Store::default(),
            tables: Tables::default(),
            newest,
            lodging: None,
            counts: Counts::default(),
            multiplications: 0,
        }
    }

    pub fn is_lodged(&self) -> bool {
        self.lodging.is_some()
    }

    /// Takes a core that no other tenant holds.
    pub fn move_in(&mut self, port: &mut Port) -> Result<()> {
        self.lodging = Some(Lodging { counts: port.counts()?, segments: Vec::new() });
        Ok(())
    }

    /// Brings everything back to the host.
    pub fn move_out(&mut self, port: &mut Port) -> Result<()> {
        self.fetch(port, 0..self.newest.len())?;
        self.counts = self.counts(port)?;
        self.newest.fill(Newest::Host);
        self.tables.move_out();
        self.lodging = None;
        Ok(())
    }

    /// The host's copy of an array, all of which is about to be written.
    pub fn overwrite(&mut self, array: ArrayId) -> ArrayViewMut2<'_, i16> {
        self.newest[array] = Newest::Host;
        self.tables.overwrite(array);
        self.store.words(&self.plan, array)
    }

    pub fn gather(&mut self, array: ArrayId, table: Table, rows: &[u32]) {
        let cols = self.plan.arrays[array].cols;
        let words =
            ArrayView2::from_shape((table.words.len() / cols, cols), table.words).expect("whole rows");
        for (mut to, &row) in self.overwrite(array).rows_mut().into_iter().zip(rows) {
            to.assign(&words.row(row as usize));
        }
        // A variable is filled too seldom to be worth the room.
        if table.stable && self.plan.arrays[array].purpose == Purpose::Input {
            self.tables.gather(&self.plan, array, words, rows);
        }
    }

    /// Sends the tables that fit. Before the first run it makes room for as many as it can, where
    /// that pays on a link that takes so many cycles for a byte.
    pub fn send_tables(&mut self, port: &mut Port, cycles_per_byte: f64) {
        if let Some(program) = self.program.take() {
            let sizes = self.tables.sizes();
            let mut choices = (0..sizes.len())
                .map(|left_out| &sizes[left_out..])
                .take_while(|sizes| !self.plan.holds(sizes));
            if let Some(plan) =
                choices.find_map(|sizes| self.plan.with_room_for(&program, sizes, cycles_per_byte))
            {
                self.newest = vec![Newest::Host; plan.arrays.len()];
                self.plan = plan;
            }
        }
        self.tables.send(&self.plan, &mut port.queue);
    }

    /// What a routine will cost, given the rows that are gathered on the chip instead of sent.
    pub fn next_cost(&self, routine: RoutineId) -> Cost {
        self.plan.cost_gathering(routine, self.tables.gathered())
    }

    /// Brings the host's copies of `arrays` up to date.
    pub fn fetch(&mut self, port: &mut Port, arrays: Range<ArrayId>) -> Result<()> {
        let mut asked = Vec::new();
        for array in arrays.clone().filter(|&array| self.newest[array] == Newest::Chip) {
            port.queue.extend(self.plan.homes[array].iter().flat_map(Panel::read_command));
            asked.extend(&self.plan.homes[array]);
        }
        collect(port, &self.plan, &mut self.store, &mut asked)?;
        self.newest[arrays]
            .iter_mut()
            .filter(|newest| **newest == Newest::Chip)
            .for_each(|n| *n = Newest::Both);
        Ok(())
    }

    /// Updates the homes that a routine uses. Fed inputs go first: only they need not wait for the
    /// routine that is running.
    fn supply(&mut self, port: &mut Port, routine: usize) {
        let Self { plan, store, tables, newest, .. } = self;
        let mut waiting = Vec::new();
        for &array in &plan.routines[routine].uses {
            if newest[array] != Newest::Host || plan.homes[array].is_empty() {
                continue;
            }
            newest[array] = Newest::Both;
            if tables.copy(plan, array, &mut waiting) {
                continue;
            }
            for panel in &plan.homes[array] {
                let feeds = plan.arrays[array].purpose == Purpose::Input && panel.memory == Memory::Lines;
                let commands = if feeds { &mut port.queue } else { &mut waiting };
                commands.extend(if feeds { panel.command(Opcode::Feed) } else { panel.write_command() });
                panel.pack(store.words(plan, array).view(), commands);
            }
        }
        port.queue.append(&mut waiting);
    }

    pub fn run(&mut self, port: &mut Port, routine: usize) -> Result<()> {
        self.supply(port, routine);
        let Self { plan, store, lodging: Some(lodging), .. } = self else { unreachable!("it moved in") };
        // Replies are collected only once they are needed, since each wait costs a round trip.
        let mut asked: Vec<&Panel> = Vec::new();
        for (index, step) in plan.routines[routine].steps.iter().enumerate() {
            match step {
                Step::Load(panel) => {
                    if asked.iter().any(|other| other.overlaps(panel)) {
                        collect(port, plan, store, &mut asked)?;
                    }
                    port.queue.extend(panel.write_command());
                    panel.pack(store.words(plan, panel.array).view(), &mut port.queue);
                }
                Step::Store(panel) => {
                    port.queue.extend(panel.read_command());
                    asked.push(panel);
                }
                Step::Run(segment) => lodging.start(port, (routine, index), segment),
                Step::Host(HostWork::Fetch) => {}
                Step::Host(work) => {
                    collect(port, plan, store, &mut asked)?;
                    store.work(plan, *work);
                }
                Step::Forget(array) => store.forget(*array),
            }
            if port.queue.len() >= QUEUE_WORDS {
                port.send()?;
            }
        }
        collect(port, plan, store, &mut asked)?;
        for &array in plan.routines[routine].changes.iter().filter(|&&array| !plan.homes[array].is_empty()) {
            self.newest[array] = Newest::Chip;
        }
        self.multiplications += plan.routines[routine].cost.multiplications;
        port.send()
    }

    fn counts(&self, port: &mut Port) -> Result<Counts> {
        let Some(lodging) = &self.lodging else { return Ok(self.counts) };
        let now = port.counts()?;
        Ok(std::array::from_fn(|index| {
            self.counts[index] + now[index].wrapping_sub(lodging.counts[index]) % (1 << 48)
        }))
    }

    /// The first four parts of the breakdown add up to the cycles.
    pub fn counters(&self, port: &mut Port) -> Result<Counters> {
        let counts = self.counts(port)?;
        let [cycles, running, matrix, vector, scalar, saturations] = [
            Counter::Cycles,
            Counter::Running,
            Counter::Matrix,
            Counter::Vector,
            Counter::Scalar,
            Counter::Saturations,
        ]
        .map(|counter| counts[counter as usize]);
        let (multipliers, multiplications) = (self.plan.config.lanes as u64, self.multiplications);
        let useful = multiplications / multipliers;
        let breakdown = [
            ("array_multiplying", useful),
            ("array_padding", matrix.saturating_sub(useful)),
            ("array_waiting", running.saturating_sub(matrix)),
            ("transfers", cycles.saturating_sub(running)),
            ("vector_busy", vector),
            ("scalar_busy", scalar),
        ];
        let breakdown = breakdown.map(|(name, cycles)| (name.to_owned(), cycles)).into();
        Ok(Counters {
            saturations: saturations + self.store.saturations,
            device: Some(DeviceCounters { cycles, multipliers, multiplications, breakdown }),
        })
    }
}

impl Lodging {
    /// Runs a segment, which is sent first unless it is still there.
    fn start(&mut self, port: &mut Port, (routine, step): (usize, usize), segment: &Segment) {
        if !self.segments.iter().any(|held| (held.0, held.1) == (routine, step)) {
            let slots = segment.slots();
            self.segments.retain(|(_, _, held)| held.end <= slots.start || slots.end <= held.start);
            self.segments.push((routine, step, slots));
            segment.write(&mut port.queue);
        }
        port.queue.extend(segment.run());
    }
}

/// Receives the panels that were asked for.
fn collect(port: &mut Port, plan: &Plan, store: &mut Store, asked: &mut Vec<&Panel>) -> Result<()> {
    for panel in asked.drain(..) {
        panel.unpack(&port.receive(panel.words())?, store.words(plan, panel.array));
    }
    Ok(())
}
