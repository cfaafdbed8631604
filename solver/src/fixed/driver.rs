//! Drives the fixed-point LSMR core on any back end: words in, words out.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use gradless_core::Result;
use gradless_core::arith::word::MAX_DEPTH;
use gradless_core::backend::{Counters, Machine, Precision};
use gradless_core::lsmr::{Iteration, Resident, ResidentIds};
use gradless_core::program::{Builder, RoutineId};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::sparse::Cut;
use crate::matrix::{check_dense, largest};
use crate::system::System;
use crate::{Engine, Matrix, Sparse};

/// The word that the largest value becomes.
const PEAK: f64 = 32000.0;
/// Damping that the core adds, relative to `|A|`. It keeps the singular values that rounding makes
/// from swamping an answer. Refinement removes its bias, since the host's residual has no such term.
const GUARD: f64 = 5e-4;

/// What the core is given.
#[derive(Clone, Copy)]
pub enum Given {
    /// `b`, for `min |A x - b|`. Rows left out are zero.
    RightHandSide,
    /// `g`, for `A'A x = g`.
    Gradient,
}

/// One solve's answer.
pub struct Correction {
    pub x: Array2<f64>,
    pub iterations: usize,
    /// Each column's estimate.
    pub condition: Vec<f64>,
}

pub struct Core {
    machine: Box<dyn Machine>,
    ids: ResidentIds,
    iterations: [Iteration; 2],
    rows: usize,
    /// Where the matrix stays sparse: the program's pieces, and the words.
    sparse: Option<(Cut, Matrix)>,
    /// Words for each unit of the matrix.
    gain: f64,
    /// The damping that the core adds, in the matrix's units.
    guard: f64,
}

impl Core {
    /// Loads `system`, for `width` right-hand sides at a time.
    pub fn load(engine: Engine, system: &System, width: usize) -> Result<Self> {
        let (Engine::Cpu(backend) | Engine::Device(backend)) = engine else {
            unreachable!("not fixed point")
        };
        ensure!(backend.precision() == Precision::Fixed, "this engine takes a fixed-point back end");
        let (undamped, _) = system.without_damping();
        let (rows, cols) = undamped.dim();
        ensure!(
            rows.max(cols) <= MAX_DEPTH,
            "a {rows} x {cols} matrix; fixed point takes {MAX_DEPTH} a side"
        );
        let builder = Builder::new(Precision::Fixed);
        let resident = Resident::new(&builder, rows, cols);
        let (ids, iterations) =
            (resident.ids(), [resident.least_squares(width), resident.normal_equations(width)]);
        let mut program = builder.program();

        let stored: usize = undamped.blocks.iter().map(|(_, block)| block.stored()).sum();
        let stays_sparse = matches!(engine, Engine::Cpu(_)) && stored < rows * cols / 8;
        let sparse = stays_sparse.then(|| (Cut::new(&mut program, ids.a), Matrix::identity(0)));
        if !stays_sparse {
            check_dense("on this back end, A", rows, cols)?;
        }
        let machine = backend.load(&program)?;
        let mut core = Self { machine, ids, iterations, rows, sparse, gain: 1.0, guard: 0.0 };
        core.write(system)?;
        Ok(core)
    }

    /// Replaces the system by one with other weights.
    pub fn write(&mut self, system: &System) -> Result<()> {
        let (undamped, damp_squared) = system.without_damping();
        let most = undamped.entries().fold(0.0, |most: f64, (_, _, value)| most.max(value.abs()));
        // Beside a damping a thousand times larger, the matrix needs few bits.
        let gain = to_peak(most.max(damp_squared.sqrt() * 1e-3));
        let words = || undamped.entries().map(|(i, j, value)| (i, j, (value * gain).round()));
        let (rows, cols) = undamped.dim();
        if let Some((_, matrix)) = &mut self.sparse {
            *matrix = Matrix::Sparse(Sparse::of(rows, cols, words()));
        } else {
            let mut matrix = Array2::zeros((rows, cols));
            words().for_each(|(i, j, word)| matrix[[i, j]] = word);
            self.machine.write(self.ids.a, matrix.view())?;
        }
        let longest = self.ids.write_bounds(&mut *self.machine, (rows, cols), words())?;
        (self.gain, self.guard) = (gain, GUARD * longest / gain);
        let damp_squared = (damp_squared + self.guard * self.guard) * gain * gain;
        self.machine.write_scalars(self.ids.damp_squared, &[damp_squared])
    }

    fn run(&mut self, routine: RoutineId) -> Result<()> {
        match &self.sparse {
            Some((cut, words)) => cut.run(&mut *self.machine, routine, words),
            None => self.machine.run(routine),
        }
    }

    /// Iterates until every column's `|A'r|` is down to `share` of what it was, or `limit` times.
    pub fn solve(
        &mut self,
        given: Given,
        rhs: ArrayView2<f64>,
        share: f64,
        limit: usize,
    ) -> Result<Correction> {
        let gains = rhs.map_axis(Axis(0), |column| to_peak(largest(column)));
        let mut words = &rhs * &gains;
        let (iteration, worth) = match given {
            Given::RightHandSide => {
                let below = Array2::zeros((self.rows - rhs.nrows(), rhs.ncols()));
                words.append(Axis(0), below.view()).expect("equal widths");
                (self.iterations[0], self.gain)
            }
            Given::Gradient => (self.iterations[1], self.gain * self.gain),
        };
        self.machine.write(iteration.rhs, words.as_standard_layout().view())?;
        self.run(iteration.start)?;
        let mut iterations = 1;
        while iterations < limit && largest(&self.machine.read_scalars(iteration.progress)?) > share {
            // A read waits for the device, so they grow rarer as the solve grows longer.
            let more = iterations.div_ceil(16).min(limit - iterations);
            (0..more).try_for_each(|_| self.run(iteration.step))?;
            iterations += more;
        }
        let unit = Array1::from(self.machine.read_scalars(iteration.unit)?) * worth / gains;
        let x = self.machine.read(iteration.x)? * &unit;
        Ok(Correction { x, iterations, condition: self.machine.read_scalars(iteration.condition)? })
    }

    /// Whether some singular value is no more than rounding makes, and the iterations that it took
    /// to tell. One step of inverse iteration from a random vector brings such a value out.
    pub fn finds_null_space(&mut self, shape: (usize, usize), limit: usize) -> Result<(bool, usize)> {
        let noise = |at| BuildHasherDefault::<DefaultHasher>::new().hash_one(at) as i16;
        let probe = Array2::from_shape_fn(shape, |at| f64::from(noise(at)));
        let Correction { x, iterations, .. } = self.solve(Given::Gradient, probe.view(), 0.0, limit)?;
        let quotient = (&probe * &x).sum() / x.pow2().sum();
        Ok((quotient < (3.0 * self.guard).powi(2), iterations))
    }

    pub fn counters(&mut self) -> Result<Counters> {
        self.machine.counters()
    }
}

fn to_peak(largest: f64) -> f64 {
    if largest > 1e-300 { PEAK / largest } else { 1.0 }
}
