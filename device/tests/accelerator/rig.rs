//! A Verilated core and its model, given the same commands.

use crate::model::Model;
use crate::random::{CROWD, Random};
use crate::schedule::{Footprint, Place, Schedule};
use gradless_hdl::isa::timing::LAUNCH;
use gradless_hdl::isa::{Counter, IDENTITY_WORDS, Instruction, Opcode};
use gradless_hdl::verilog::Design;
use gradless_hdl::{Accelerator, Config};
use gradless_sim::Streams;
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// An array half as tall as it is wide, with pages as deep as the longest sum.
pub const SMALL: Config = Config { lanes: 8, pages: 5, page_lines: 4096, scalars: 1024, slots: 1024 };
pub static SMALL_DESIGN: LazyLock<Design> = LazyLock::new(|| design(&SMALL));

/// The first difference between the core and the model.
pub type Verdict = Result<(), String>;

pub fn design(config: &Config) -> Design {
    Accelerator::design(config, "gradless_core")
}

pub fn payload(lines: &[Vec<i16>]) -> Vec<u32> {
    let word = |pair: &[i16]| u32::from(pair[0] as u16) | u32::from(pair[1] as u16) << 16;
    lines.concat().chunks(2).map(word).collect()
}

fn same<T: PartialEq + std::fmt::Debug>(core: T, model: T, what: impl Fn() -> String) -> Verdict {
    (core == model)
        .then_some(())
        .ok_or_else(|| format!("{}: {core:x?} in the core, {model:x?} in the model", what()))
}

pub struct Rig {
    pub config: Config,
    pub core: Streams,
    pub model: Model,
    pub random: Random,
}

impl Rig {
    /// Both streams stall at random.
    pub fn new(config: Config, design: &Design, seed: u64) -> Self {
        let core = gradless_sim::Model::new(design, None).and_then(Streams::new);
        let mut core = core.unwrap_or_else(|error| panic!("{error}")).with_stalls(seed, 0.2);
        core.patience = 1_000_000;
        Self { config, core, model: Model::new(config), random: Random::new(config, seed) }
    }

    pub fn small(seed: u64) -> Self {
        Self::new(SMALL, &SMALL_DESIGN, seed)
    }

    pub fn send(&mut self, opcode: Opcode, address: usize, words: &[u32], per_entry: usize) {
        self.core.send(&[&opcode.command(address, words.len(), per_entry - 1), words].concat()).unwrap();
    }

    pub fn ask(&mut self, opcode: Opcode, address: usize, count: usize, per_entry: usize) -> Vec<u32> {
        self.core.send(&opcode.command(address, count, per_entry - 1)).unwrap();
        self.core.receive(count).unwrap()
    }

    /// `opcode` is `WriteLines` or `Feed`.
    pub fn write_lines(&mut self, opcode: Opcode, address: usize, lines: Vec<Vec<i16>>) {
        self.send(opcode, address, &payload(&lines), self.config.width() / 2);
        self.model.lines.splice(address..address + lines.len(), lines);
    }

    pub fn write_scalars(&mut self, address: usize, scalars: &[f32]) {
        self.send(Opcode::WriteScalars, address, &scalars.iter().map(|x| x.to_bits()).collect::<Vec<_>>(), 1);
        self.model.scalars[address..][..scalars.len()].copy_from_slice(scalars);
    }

    pub fn scramble_lines(&mut self, address: usize, count: usize) {
        let lines = self.random.lines(count);
        self.write_lines(Opcode::WriteLines, address, lines);
    }

    pub fn counters(&mut self) -> Vec<u64> {
        let words = self.ask(Opcode::Status, IDENTITY_WORDS, 2 * Counter::ALL.len(), 1);
        words.chunks(2).map(|pair| u64::from(pair[0]) | u64::from(pair[1]) << 32).collect()
    }

    /// Starts `program`, which releases its inputs at once.
    pub fn start(&mut self, program: &[Instruction]) -> Schedule {
        self.start_holding(program, 0)
    }

    pub fn start_holding(&mut self, program: &[Instruction], held_slots: usize) -> Schedule {
        let schedule = Schedule::new(&self.config, program);
        let address = self.random.below(self.config.slots - schedule.slots.len());
        let words: Vec<u32> = schedule.slots.iter().flat_map(|slot| slot.words()).collect();
        self.send(Opcode::WriteProgram, address, &words, 2);
        self.core.send(&Opcode::Run.command(address, schedule.slots.len(), held_slots)).unwrap();
        program.iter().for_each(|instruction| self.model.execute(instruction));
        schedule
    }

    pub fn compare_lines(&mut self, address: usize, count: usize) -> Verdict {
        let pairs = self.config.width() / 2;
        let words = self.ask(Opcode::ReadLines, address, count * pairs, pairs);
        (address..).zip(words.chunks(pairs)).try_for_each(|(line, words)| {
            same(words, &payload(&self.model.lines[line..=line]), || format!("line {line}"))
        })
    }

    pub fn compare_scalars(&mut self, address: usize, count: usize) -> Verdict {
        (address..).zip(self.ask(Opcode::ReadScalars, address, count, 1)).try_for_each(|(at, bits)| {
            same(bits, self.model.scalars[at].to_bits(), || format!("scalar {at}"))
        })
    }

    /// Runs `program` and compares the counters.
    pub fn run(&mut self, program: &[Instruction]) -> Verdict {
        let (before, saturations) = (self.counters(), self.model.saturations);
        let schedule = self.start(program);
        let after = self.counters();
        let gained = |counter: Counter| (after[counter as usize] - before[counter as usize]) as usize;
        let busy = [Counter::Matrix, Counter::Vector, Counter::Scalar].map(gained);
        same(busy, schedule.busy, || "busy cycles".into())?;
        same(gained(Counter::Running), schedule.cycles + LAUNCH, || "cycles".into())?;
        same(gained(Counter::Saturations) as u64, self.model.saturations - saturations, || {
            "saturations".into()
        })
    }

    /// Runs a random program on random data, and compares all that it touches and the lines beside.
    pub fn random_round(&mut self, length: usize) -> Verdict {
        let program = self.random.program(length);
        let mut lines = BTreeSet::new();
        for event in program.iter().flat_map(|instruction| Footprint::of(&self.config, instruction).events) {
            if let Place::Line(line) = event.place {
                lines.extend(line.saturating_sub(1)..self.config.lines().min(line + 2));
            }
        }
        let lines: Vec<usize> = lines.into_iter().collect();
        let runs = || lines.chunk_by(|line, next| line + 1 == *next);
        runs().for_each(|run| self.scramble_lines(run[0], run.len()));
        let scalars: Vec<f32> = (0..6 * CROWD).map(|_| self.random.scalar()).collect();
        self.write_scalars(0, &scalars);

        let counted = self.run(&program);
        self.compare_scalars(0, scalars.len())
            .and(runs().try_for_each(|run| self.compare_lines(run[0], run.len())))
            .and(counted)
            .map_err(|difference| format!("{difference}, after {program:?}"))
    }
}
