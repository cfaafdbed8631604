//! A loaded program.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use ndarray::{Array2, ArrayView2};

use super::Cpu;
use super::kernels::{Gather, Line, Memory, exact, pair};
use super::pace::Pace;
use super::plan::{Graph, Place, Plan};
use super::task::{Extent, LANES};
use super::team::{Team, spawn};
use crate::Result;
use crate::arith::scalar::from_real;
use crate::arith::word::quantise;
use crate::backend::{Counters, Machine, Table};
use crate::program::{MatrixId, Program, RoutineId, ScalarsId, Slot};

/// Cycles of work after which threads are worth starting.
const START: u64 = 4_000_000;

/// Whether a plan for threads is enough shorter than that for one to be tried.
fn pays(threaded: u64, alone: u64) -> bool {
    threaded * 8 < alone * 7
}

/// Who helps the caller's thread.
enum Crew {
    Nobody,
    /// Nobody for this many more cycles.
    After(u64),
    Planning(JoinHandle<Result<(Vec<Plan>, Memory)>>),
    Team(Team),
}

/// Every routine's plan, and the memory that they need.
fn plan(graph: &Graph, threads: usize, eager: bool) -> Result<(Vec<Plan>, Memory)> {
    let plans: Vec<_> =
        (0..graph.routines.len()).map(|routine| Plan::new(graph, routine, threads, eager)).collect();
    let memory = Memory::new(plans.iter().map(|plan| plan.lines).fold(graph.homes, usize::max))?;
    Ok((plans, memory))
}

pub struct State {
    cpu: Cpu,
    graph: Arc<Graph>,
    memory: Arc<Memory>,
    alone: Vec<Plan>,
    pace: Pace,
    /// When the first gather since the last run began. Gathers are slower where other threads have read.
    fed_since: Option<Instant>,
    crew: Crew,
    scratch: Vec<f32>,
    saturations: u64,
}

impl State {
    pub fn new(cpu: Cpu, program: &Program) -> Result<Self> {
        let graph = Arc::new(Graph::new(program));
        let (alone, memory) = plan(&graph, 1, false)?;
        graph.constants.iter().for_each(|&(line, constant)| memory.lines()[line].splat(constant));
        let mut state = Self {
            cpu,
            memory: Arc::new(memory),
            pace: Pace::new(alone.iter().map(|plan| plan.cycles)),
            alone,
            fed_since: None,
            crew: if cpu.threads == 1 { Crew::Nobody } else { Crew::After(START * u64::from(cpu.adaptive)) },
            scratch: vec![0.0; graph.widest],
            saturations: 0,
            graph,
        };
        state.recruit(0)?;
        Ok(state)
    }

    /// Moves toward a team. Its plans are made on the side, while runs go on alone.
    fn recruit(&mut self, cycles: u64) -> Result<()> {
        self.crew = match std::mem::replace(&mut self.crew, Crew::Nobody) {
            Crew::After(left) if left > cycles => Crew::After(left - cycles),
            Crew::After(_) => {
                let (graph, Cpu { threads, adaptive, .. }) = (self.graph.clone(), self.cpu);
                Crew::Planning(spawn(move || plan(&graph, threads, !adaptive))?)
            }
            Crew::Planning(planner) if planner.is_finished() || !self.cpu.adaptive => {
                let (plans, memory) = planner.join().unwrap_or_else(|panic| resume_unwind(panic))?;
                if self.cpu.adaptive
                    && !plans.iter().zip(&self.alone).any(|(plan, alone)| pays(plan.cycles, alone.cycles))
                {
                    return Ok(());
                }
                if memory.lines().len() > self.memory.lines().len() {
                    let homes = &self.memory.lines()[..self.graph.homes];
                    memory.lines().iter().zip(homes).for_each(|(line, old)| line.set(old.get()));
                    self.memory = Arc::new(memory);
                }
                Crew::Team(Team::start(self.cpu.instructions, self.memory.clone(), plans, &self.scratch)?)
            }
            unchanged => unchanged,
        };
        Ok(())
    }

    fn place(&self, slot: Slot) -> (&[Line], Extent) {
        let Place { first_line, extent } = self.graph.places[&slot];
        (&self.memory.lines()[first_line..], extent)
    }
}

impl Machine for State {
    fn write(&mut self, matrix: MatrixId, words: ArrayView2<f64>) -> Result<()> {
        let (lines, extent) = self.place(Slot::Matrix(matrix));
        assert_eq!(words.dim(), (extent.rows, extent.cols));
        for (row, words) in words.outer_iter().enumerate() {
            for (column, &word) in words.iter().enumerate() {
                let lane = &lines[column / LANES * extent.pairs() + row / 2].0[column % LANES];
                let word = quantise(word);
                lane.set(if row % 2 == 0 { pair(word, 0) } else { lane.get() | pair(0, word) });
            }
        }
        Ok(())
    }

    fn gather(&mut self, matrix: MatrixId, table: Table, rows: &[u32]) -> Result<()> {
        self.fed_since.get_or_insert_with(Instant::now);
        let (matrix, extent) = self.place(Slot::Matrix(matrix));
        self.cpu.instructions.run(Gather { matrix, extent, words: table.words, rows });
        Ok(())
    }

    fn write_scalars(&mut self, scalars: ScalarsId, values: &[f64]) -> Result<()> {
        let (lines, extent) = self.place(Slot::Scalars(scalars));
        assert_eq!(values.len(), extent.cols);
        lines[0].splat(from_real(values[0]));
        for (lane, &value) in lines.iter().flat_map(|line| &line.0).zip(values) {
            lane.set(from_real(value).to_bits() as i32);
        }
        Ok(())
    }

    fn run(&mut self, RoutineId(routine): RoutineId) -> Result<()> {
        let cycles = self.alone[routine].cycles;
        let start = self.fed_since.take().unwrap_or_else(Instant::now);
        self.recruit(cycles)?;
        let pace = &mut self.pace;
        if let Crew::Team(team) = &self.crew
            && (!self.cpu.adaptive || pace.wants_threads() && pays(team.cycles(routine), cycles))
        {
            team.run(routine, &mut self.scratch)?;
            pace.ran_threaded(routine, start.elapsed().as_secs_f64());
        } else {
            let agenda = &self.alone[routine].agendas[0];
            for stint in &agenda.stints {
                self.saturations +=
                    self.cpu.instructions.run(agenda.job(stint, self.memory.lines(), &mut self.scratch));
            }
            pace.ran_alone(routine, start.elapsed().as_secs_f64());
        }
        Ok(())
    }

    fn read(&mut self, matrix: MatrixId) -> Result<Array2<f64>> {
        let (lines, extent) = self.place(Slot::Matrix(matrix));
        let mut words = vec![0.0; extent.rows * extent.cols];
        for (first, panel) in (0..extent.cols).step_by(LANES).zip(lines.chunks(extent.pairs())) {
            for (row, words) in words.chunks_exact_mut(extent.cols).enumerate() {
                let to_upper_half = if row % 2 == 0 { 16 } else { 0 };
                for (word, lane) in words[first..].iter_mut().zip(&panel[row / 2].0) {
                    *word = f64::from(lane.get() << to_upper_half >> 16);
                }
            }
        }
        Ok(Array2::from_shape_vec((extent.rows, extent.cols), words).expect("whole rows"))
    }

    fn read_scalars(&mut self, scalars: ScalarsId) -> Result<Vec<f64>> {
        let (lines, extent) = self.place(Slot::Scalars(scalars));
        Ok(lines.iter().flat_map(Line::scalars).take(extent.cols).map(f64::from).collect())
    }

    fn read_sums(&mut self, slot: Slot, sums: &mut [i64]) -> Result<()> {
        let (lines, extent) = self.place(slot);
        for (row, sums) in sums.chunks_mut(extent.cols).enumerate() {
            for (panel, sums) in sums.chunks_mut(LANES).enumerate() {
                sums.copy_from_slice(&exact(lines, panel * extent.rows + row)[..sums.len()]);
            }
        }
        if self.graph.upper_sums.contains(&slot) {
            for row in LANES..extent.rows {
                let (above, below) = sums.split_at_mut(row * extent.cols);
                let column = above.chunks_exact(extent.cols).map(|sums| sums[row]);
                below[..row / LANES * LANES].iter_mut().zip(column).for_each(|(sum, twin)| *sum = twin);
            }
        }
        Ok(())
    }

    fn counters(&mut self) -> Result<Counters> {
        let of_team = if let Crew::Team(team) = &self.crew { team.saturations() } else { 0 };
        Ok(Counters { saturations: self.saturations + of_team, device: None })
    }
}
