//! A loaded program.

use std::sync::Arc;
use std::time::Instant;

use ndarray::{Array2, ArrayView2};

use super::Cpu;
use super::kernels::{Gather, Line, Memory, Tasks, exact, pair, splat, unpair};
use super::pace::Pace;
use super::plan::{Agenda, Graph, Place, Plan};
use super::task::{Extent, LANES};
use super::team::Team;
use crate::Result;
use crate::arith::scalar::from_real;
use crate::arith::word::quantise;
use crate::backend::{Counters, Machine, Table};
use crate::program::{MatrixId, Program, RoutineId, ScalarsId, Slot};

/// Cycles of work, for each task of the program, after which planning for threads is worth its time.
const PATIENCE: u64 = 1000;
/// And for starting them.
const START: u64 = 500_000;

pub struct State {
    cpu: Cpu,
    graph: Graph,
    memory: Arc<Memory>,
    alone: Vec<Plan>,
    paces: Vec<Pace>,
    team: Option<Team>,
    cycles_until_team: u64,
    scratch: Vec<f32>,
    saturations: u64,
}

impl State {
    pub fn new(cpu: Cpu, program: &Program) -> Result<Self> {
        let graph = Graph::new(program);
        let alone: Vec<_> =
            (0..graph.routines.len()).map(|routine| Plan::new(&graph, routine, 1, false)).collect();
        let memory = Memory::new(&[], alone.iter().map(|plan| plan.lines).fold(graph.homes, usize::max))?;
        graph.constants.iter().for_each(|&(line, constant)| splat(&memory.lines()[line..], constant));
        let tasks = graph.routines.iter().map(Vec::len).sum::<usize>() as u64;
        Ok(Self {
            cpu,
            memory: Arc::new(memory),
            paces: alone.iter().map(|plan| Pace::new(plan.cycles)).collect(),
            alone,
            team: None,
            cycles_until_team: if cpu.adaptive { START + PATIENCE * tasks } else { 0 },
            scratch: vec![0.0; graph.widest],
            saturations: 0,
            graph,
        })
    }

    fn start_team(&mut self) -> Result<Team> {
        let plan = |routine| Plan::new(&self.graph, routine, self.cpu.threads, !self.cpu.adaptive);
        let plans: Vec<_> = (0..self.alone.len()).map(plan).collect();
        let lines = plans.iter().map(|plan| plan.lines).max().unwrap_or(0);
        if lines > self.memory.lines().len() {
            self.memory = Arc::new(Memory::new(&self.memory.lines()[..self.graph.homes], lines)?);
        }
        Team::start(self.cpu.instructions, self.memory.clone(), plans, &self.scratch)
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
        let (matrix, extent) = self.place(Slot::Matrix(matrix));
        self.cpu.instructions.run(Gather { matrix, extent, words: table.words, rows });
        Ok(())
    }

    fn write_scalars(&mut self, scalars: ScalarsId, values: &[f64]) -> Result<()> {
        let (lines, extent) = self.place(Slot::Scalars(scalars));
        assert_eq!(values.len(), extent.cols);
        splat(lines, from_real(values[0]));
        for (lane, &value) in lines.iter().flat_map(|line| &line.0).zip(values) {
            lane.set(from_real(value).to_bits() as i32);
        }
        Ok(())
    }

    fn run(&mut self, RoutineId(routine): RoutineId) -> Result<()> {
        let cycles = self.alone[routine].cycles;
        self.cycles_until_team = self.cycles_until_team.saturating_sub(cycles);
        if self.cpu.threads > 1 && self.team.is_none() && self.cycles_until_team == 0 {
            self.team = Some(self.start_team()?);
        }
        let (pace, start) = (&mut self.paces[routine], Instant::now());
        let pays = |team: &&Team| {
            !self.cpu.adaptive || pace.wants_threads() && team.cycles(routine) * 8 < cycles * 7
        };
        if let Some(team) = self.team.as_ref().filter(pays) {
            team.run(routine, &mut self.scratch)?;
            pace.ran_threaded(start.elapsed().as_secs_f64());
        } else {
            let Agenda { tasks, operands, .. } = &self.alone[routine].agendas[0];
            let job = Tasks { memory: self.memory.lines(), tasks, operands, scratch: &mut self.scratch };
            self.saturations += self.cpu.instructions.run(job);
            pace.ran_alone(start.elapsed().as_secs_f64());
        }
        Ok(())
    }

    fn read(&mut self, matrix: MatrixId) -> Result<Array2<f64>> {
        let (lines, extent) = self.place(Slot::Matrix(matrix));
        Ok(Array2::from_shape_fn((extent.rows, extent.cols), |(row, column)| {
            unpair(lines[column / LANES * extent.pairs() + row / 2].0[column % LANES].get())[row % 2].into()
        }))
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
        Ok(())
    }

    fn counters(&mut self) -> Result<Counters> {
        let saturations = self.saturations + self.team.as_ref().map_or(0, Team::saturations);
        Ok(Counters { saturations, device: None })
    }
}
