//! A back end whose machines work in step with those of the other ranks.

use std::sync::{Arc, Mutex};

use gradless_core::backend::{Backend, Counters, Machine, Precision, Table};
use gradless_core::program::{MatrixId, Program, RoutineId, ScalarsId, Slot};
use gradless_core::{Error, Result};
use ndarray::{Array2, ArrayView2, Axis, aview1, s};

use crate::Ranks;
use crate::partition::{Partition, Stage};
use crate::round::{Round, Workspace};

/// What a rank's machines have exchanged while they ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Collective calls.
    pub exchanges: u64,
    /// Bytes sent to other ranks.
    pub bytes_sent: u64,
}

/// One rank's back end. Each rank may have another kind, so long as all have one precision.
pub struct Shared {
    backend: Box<dyn Backend>,
    ranks: Arc<dyn Ranks>,
    traffic: Arc<Mutex<Traffic>>,
}

impl Shared {
    /// Shares the work of `backend` with the other `ranks`.
    pub fn new(backend: Box<dyn Backend>, ranks: Arc<dyn Ranks>) -> Self {
        Self { backend, ranks, traffic: Arc::default() }
    }

    /// What has been exchanged so far.
    pub fn traffic(&self) -> Traffic {
        *self.traffic.lock().expect("counting does not panic")
    }
}

impl Backend for Shared {
    fn precision(&self) -> Precision {
        self.backend.precision()
    }

    fn load(&self, program: &Program) -> Result<Box<dyn Machine>> {
        self.backend.load(program)
    }

    fn load_shared(&self, program: &Program, per_row: &[MatrixId]) -> Result<Box<dyn Machine>> {
        let share = self.ranks.share();
        if share.ranks == 1 {
            return self.backend.load_shared(program, per_row);
        }
        let per_row_counts: Vec<_> = per_row.iter().map(|&id| (id, program.matrix(id).rows)).collect();
        if let Some((_, rows)) = per_row_counts.iter().find(|(_, rows)| *rows < share.ranks) {
            let ranks = share.ranks;
            return Err(Error::Invalid(format!("{ranks} ranks cannot share a tile of {rows} rows")));
        }
        let Partition { program, routines, by_columns } = Partition::new(program, per_row, share);
        let plan = |stage: &Stage| (stage.routine, Round::new(&stage.transfers, share, self.precision()));
        Ok(Box::new(SharedMachine {
            machine: self.backend.load(&program)?,
            ranks: self.ranks.clone(),
            per_row: per_row_counts,
            by_columns,
            routines: routines.iter().map(|stages| stages.iter().map(plan).collect()).collect(),
            space: Workspace::default(),
            traffic: self.traffic.clone(),
        }))
    }
}

struct SharedMachine {
    machine: Box<dyn Machine>,
    ranks: Arc<dyn Ranks>,
    /// The matrices that are divided, and the rows that each has on all ranks together.
    per_row: Vec<(MatrixId, usize)>,
    /// The host reads and writes all the columns of these, on all ranks together.
    by_columns: Vec<Slot>,
    routines: Vec<Vec<(Option<RoutineId>, Round)>>,
    space: Workspace,
    traffic: Arc<Mutex<Traffic>>,
}

impl SharedMachine {
    /// The rows of every rank's `own`, one rank after another, for the ranks below `receivers`.
    fn stacked(&self, own: ArrayView2<f64>, receivers: usize) -> Array2<f64> {
        let (cols, own) = (own.ncols(), Vec::from_iter(own.iter().copied()));
        let all = self.ranks.gather(bytemuck::cast_slice(&own), receivers).concat();
        let values: Vec<f64> = all.chunks_exact(8).map(bytemuck::pod_read_unaligned).collect();
        Array2::from_shape_vec((values.len() / cols, cols), values).expect("whole rows")
    }
}

impl Machine for SharedMachine {
    /// Takes this rank's rows of a divided matrix, or picks them from all rows.
    fn write(&mut self, matrix: MatrixId, words: ArrayView2<f64>) -> Result<()> {
        let (share, (rows, cols)) = (self.ranks.share(), words.dim());
        let rows = if self.per_row.contains(&(matrix, rows)) { share.of(rows) } else { 0..rows };
        let cols = if self.by_columns.contains(&Slot::Matrix(matrix)) { share.of(cols) } else { 0..cols };
        self.machine.write(matrix, words.slice(s![rows, cols]))
    }

    fn gather(&mut self, matrix: MatrixId, table: Table, rows: &[u32]) -> Result<()> {
        self.machine.gather(matrix, table, rows)
    }

    fn write_scalars(&mut self, scalars: ScalarsId, values: &[f64]) -> Result<()> {
        let is_divided = self.by_columns.contains(&Slot::Scalars(scalars));
        let own = if is_divided { &values[self.ranks.share().of(values.len())] } else { values };
        self.machine.write_scalars(scalars, own)
    }

    fn run(&mut self, routine: RoutineId) -> Result<()> {
        let mut traffic = self.traffic.lock().expect("counting does not panic");
        for (routine, round) in &mut self.routines[routine.0] {
            routine.map_or(Ok(()), |routine| self.machine.run(routine))?;
            round.run(&mut *self.machine, &*self.ranks, &mut self.space)?;
            if let Some(bytes) = round.bytes_sent(self.ranks.share().rank) {
                traffic.exchanges += 1;
                traffic.bytes_sent += bytes;
            }
        }
        Ok(())
    }

    /// All ranks read a divided matrix together. Of data rows, rank 0 gets all and the others none.
    fn read(&mut self, matrix: MatrixId) -> Result<Array2<f64>> {
        let own = self.machine.read(matrix)?;
        Ok(if self.per_row.iter().any(|&(id, _)| id == matrix) {
            self.stacked(own.view(), 1)
        } else if self.by_columns.contains(&Slot::Matrix(matrix)) {
            self.stacked(own.t(), usize::MAX).reversed_axes()
        } else {
            own
        })
    }

    fn read_scalars(&mut self, scalars: ScalarsId) -> Result<Vec<f64>> {
        let own = self.machine.read_scalars(scalars)?;
        Ok(match self.by_columns.contains(&Slot::Scalars(scalars)) {
            true => self.stacked(aview1(&own).insert_axis(Axis(1)), usize::MAX).into_iter().collect(),
            false => own,
        })
    }

    /// All ranks ask together. Saturations are those of all; a device's counts are its own.
    fn counters(&mut self) -> Result<Counters> {
        let own = self.machine.counters()?;
        Ok(Counters { saturations: self.ranks.total(own.saturations + self.space.saturations), ..own })
    }
}
