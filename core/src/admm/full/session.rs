//! A loaded plan: its Gaussian start, its sweeps, and what can be read from it.

use std::ops::Range;

use ndarray::{Array1, Array2};
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

use super::balance::balance;
use super::floating::{FloatingIds, one_for};
use super::{Block, Constants, Factorisation, Full, Lagrangian, Plan, Procedure, Solver};
use crate::arith::word::{MAX_DEPTH, quantise};
use crate::backend::{Machine, Precision, Table};
use crate::dataset::{Dataset, ONE, Targets};
use crate::error::ensure;
use crate::network::{Activation, Layer, MAX_WIDTH, Network};
use crate::train::{Method, Rows};
use crate::{Error, Result};

/// The most words of per-row state.
const MAX_STATE: usize = 1 << 32;
/// Standard deviations that a format of the Gaussian start holds.
const SPREAD: f64 = 8.0;
/// Made-up rows on which the network is balanced.
const PROBE_ROWS: usize = 32;

/// A run of the full schedule.
pub struct Session {
    /// The machine, whose variables are all the state there is but `sweeps`.
    pub machine: Box<dyn Machine>,
    /// Sweeps made.
    pub sweeps: usize,
    /// What it runs.
    pub plan: Plan,
    constants: Constants,
    activation: Activation,
    precision: Precision,
    factorisation: Option<Factorisation>,
}

/// Every variable, as real numbers. Layer `l` takes `x[l]` to `z[l]`.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The inputs, then each hidden layer's activations.
    pub x: Vec<Array2<f64>>,
    /// Each layer's outputs.
    pub z: Vec<Array2<f64>>,
    /// Each layer's weights.
    pub weights: Vec<Array2<f64>>,
    /// The multiplier.
    pub lambda: Array2<f64>,
}

/// Standard normal numbers that depend only on the seed, the matrix and the row.
fn gaussians(seed: u64, matrix: usize, row: usize) -> impl Iterator<Item = f64> {
    let stream = (matrix as u64) << 32 | row as u64;
    Pcg64Mcg::seed_from_u64(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ stream).sample_iter(StandardNormal)
}

fn gaussian_matrix(seed: u64, matrix: usize, shape: (usize, usize)) -> Array2<f64> {
    Array1::from_iter(gaussians(seed, matrix, 0).take(shape.0 * shape.1))
        .into_shape_with_order(shape)
        .expect("as many as the shape holds")
}

impl Session {
    /// Loads this process's share of the rows, and draws the start.
    pub fn start(full: &Full, rows: &mut dyn Rows) -> Result<Self> {
        let Full { backend, settings, constants, factorisation } = *full;
        let shape = rows.shape();
        constants.check()?;
        ensure!(
            settings.start.is_none(),
            "admm-full starts from Gaussian noise and cannot go on from a model"
        );
        ensure!(settings.class_weights.is_none(), "admm-full takes no class weights");
        ensure!(
            constants.solver == Solver::Lsmr || factorisation.is_some(),
            "the direct solver needs a factorisation"
        );
        ensure!(shape.rows <= MAX_DEPTH, "{} rows; admm-full takes at most {MAX_DEPTH}", shape.rows);
        ensure!(shape.inputs <= MAX_WIDTH, "{} inputs; admm-full takes at most {MAX_WIDTH}", shape.inputs);
        let (loss, widths) = (full.loss(shape)?, settings.first_network(shape)?.widths());
        let share = rows.share().of(shape.rows);
        let words = share.len() * 2 * widths.iter().sum::<usize>();
        ensure!(
            words <= MAX_STATE,
            "admm-full would keep {words} numbers for these rows; the limit is {MAX_STATE}"
        );

        let (activation, precision) = (settings.activation.clone(), backend.precision());
        let plan = Plan::record(&widths, shape.rows, &activation, loss, constants, precision);
        let machine = backend.load_shared(&plan.program, &plan.per_row)?;
        let mut session = Self { machine, sweeps: 0, plan, constants, activation, precision, factorisation };
        let mut numbers: Vec<u32> = share.clone().map(|row| row as u32).collect();
        let data = rows.fetch(&mut numbers)?;
        session.load_rows(data, &numbers, &loss.class_targets(shape.classes.unwrap_or(0), 0.0))?;
        session.randomise(&widths, settings.seed, share)?;
        Ok(session)
    }

    fn load_rows(&mut self, data: &Dataset, places: &[u32], class_targets: &[i16]) -> Result<()> {
        let Self { machine, plan, .. } = self;
        let table = |words| Table { words, stable: false };
        machine.gather(plan.x[0].words, table(&data.inputs), places)?;
        machine.write_scalars(plan.x[0].one, &[ONE])?;
        match &data.targets {
            Targets::Values { words, .. } => machine.gather(plan.targets, table(words), places),
            Targets::Classes { labels, .. } => {
                let labels: Vec<u32> = places.iter().map(|&row| labels[row as usize].into()).collect();
                machine.gather(plan.targets, table(class_targets), &labels)
            }
        }
    }

    /// The paper draws `x` too, but the first sweep overwrites it unread.
    fn randomise(&mut self, widths: &[usize], seed: u64, share: Range<usize>) -> Result<()> {
        let deviation = self.constants.deviation;
        let in_order: Vec<u32> = (0..share.len() as u32).collect();
        for (l, pair) in widths.windows(2).enumerate() {
            let weights = gaussian_matrix(seed, 2 * l, (pair[0], pair[1])) * deviation;
            self.plan.weights[l].write(&mut *self.machine, &weights)?;
            // The first activation update measures `h(z) W` of the layer before at this exponent.
            let product =
                (deviation + self.activation.value(0.0).abs()) * self.activation.steepest().max(1.0);
            let one = one_for(SPREAD * deviation * (1.0 + product * (pair[0] as f64).sqrt()));
            let mut words = Vec::with_capacity(share.len() * pair[1]);
            for row in share.clone() {
                words.extend(
                    gaussians(seed, 2 * l + 1, row).take(pair[1]).map(|z| quantise(z * deviation * one)),
                );
            }
            self.machine.gather(self.plan.z[l].words, Table { words: &words, stable: false }, &in_order)?;
            self.machine.write_scalars(self.plan.z[l].one, &[one])?;
        }
        Ok(())
    }

    /// Runs one procedure of [`Plan::procedures`].
    pub fn run(&mut self, procedure: Procedure) -> Result<()> {
        if let Some((solve, factorisation)) = procedure.host.zip(self.factorisation) {
            solve.run(&mut *self.machine, self.precision, factorisation)?;
        }
        procedure.routine.map_or(Ok(()), |routine| self.machine.run(routine))
    }

    /// Runs them all, but for the multiplier's during the warm-up.
    pub fn sweep(&mut self) -> Result<()> {
        for procedure in self.plan.procedures.clone() {
            if procedure.block != Block::Multiplier || self.sweeps >= self.constants.warm_up {
                self.run(procedure)?;
            }
        }
        self.sweeps += 1;
        Ok(())
    }

    /// Measures the Lagrangian, after at least one sweep.
    pub fn lagrangian(&mut self) -> Result<Lagrangian> {
        self.plan.terms.measure(&mut *self.machine, &self.constants, self.sweeps)
    }

    /// Reads every variable.
    pub fn state(&mut self) -> Result<State> {
        let Self { machine, plan, .. } = self;
        let mut read =
            |all: &[FloatingIds]| all.iter().map(|ids| ids.read(&mut **machine)).collect::<Result<_>>();
        let (x, z, weights) = (read(&plan.x)?, read(&plan.z)?, read(&plan.weights)?);
        Ok(State { x, z, weights, lambda: machine.read(plan.lambda)? / ONE })
    }

    /// The network that the weights define, with its layers' scales evened out.
    pub fn network(&mut self) -> Result<Network> {
        let layers = self.plan.weights.iter().map(|ids| {
            let weights = ids.read(&mut *self.machine)?;
            Ok(Layer { bias: Array1::zeros(weights.ncols()), weights })
        });
        let mut network =
            Network { layers: layers.collect::<Result<_>>()?, activation: self.activation.clone() };
        let probe = gaussian_matrix(0, 0, (PROBE_ROWS, network.widths()[0]));
        balance(&mut network, probe);
        network.check().map_err(|fault| Error::Diverged(fault.to_string()))?;
        Ok(network)
    }
}
