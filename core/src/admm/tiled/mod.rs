//! `admm`, the default schedule: one sweep for each tile of rows.
//!
//! It is this project's variant of the published method. It keeps no state for a row and so has no
//! multiplier, it linearises cross-entropy, it sets the length of each weight update, and it measures
//! what changes slowly only on some tiles.

mod activations;
mod backward;
mod constants;
mod descent;
mod step;
mod weights;

pub use activations::ActivationUpdate;
pub use backward::backpropagate;
pub use constants::Constants;
pub use step::{Step, Sweep};
pub use weights::{Fit, WeightSolver, WeightUpdate};

use crate::Result;
use crate::arith::word::quantise;
use crate::backend::{Backend, Machine, Table};
use crate::dataset::{Dataset, Targets};
use crate::lsmr::RunningGram;
use crate::network::Network;
use crate::program::MatrixDecl;
use crate::train::{Keeper, Method, Observer, Progress, Rows, Settings, TileOrder, Trained, check_converged};

/// The tiled schedule on a back end.
pub struct Tiled<'a> {
    /// Where it runs.
    pub backend: &'a dyn Backend,
    /// The network and the loss.
    pub settings: &'a Settings,
    /// The schedule's constants.
    pub constants: Constants,
}

/// A loaded sweep, and what it takes to feed it.
struct Session {
    step: Step,
    machine: Box<dyn Machine>,
    class_targets: Vec<i16>,
    class_weights: Vec<i16>,
    labels: Vec<u32>,
}

impl Session {
    fn feed(&mut self, data: &Dataset, stable: bool, rows: &[u32], rate: f64) -> Result<()> {
        let Self { step, machine, .. } = self;
        machine.gather(step.inputs, Table { words: &data.inputs, stable }, rows)?;
        match &data.targets {
            Targets::Values { words, .. } => machine.gather(step.targets, Table { words, stable }, rows)?,
            Targets::Classes { labels, .. } => {
                self.labels.clear();
                self.labels.extend(rows.iter().map(|&row| u32::from(labels[row as usize])));
                machine.gather(
                    step.targets,
                    Table { words: &self.class_targets, stable: true },
                    &self.labels,
                )?;
                if let Some(weights) = step.row_weights {
                    machine.gather(
                        weights,
                        Table { words: &self.class_weights, stable: true },
                        &self.labels,
                    )?;
                }
            }
        }
        machine.write_scalars(step.rate, &[rate])
    }

    fn network(&mut self, like: &Network) -> Result<Network> {
        let layers =
            self.step.layers.iter().map(|ids| ids.read(&mut *self.machine)).collect::<Result<_>>()?;
        Ok(Network { layers, activation: like.activation.clone() })
    }
}

impl Tiled<'_> {
    fn load(&self, start: &Network, rows: &dyn Rows, order: &TileOrder, tiles: usize) -> Result<Session> {
        let (loss, classes) = (self.settings.loss_for(rows.shape())?, rows.shape().classes.unwrap_or(0));
        let weights = self.settings.class_weights.as_deref().unwrap_or_default();

        let sweep = Sweep {
            widths: &start.widths(),
            rows: order.tile_rows(),
            activation: &start.activation,
            loss,
            weighted: !weights.is_empty(),
            constants: self.constants.for_run(tiles),
        };
        let step = sweep.record(self.backend.precision());
        let per_row: Vec<_> = [step.inputs, step.targets].into_iter().chain(step.row_weights).collect();
        let mut machine = self.backend.load_shared(&step.program, &per_row)?;
        for (ids, layer) in step.layers.iter().zip(&start.layers) {
            ids.write(&mut *machine, layer)?;
        }
        if let Some(id) = step.folding {
            let MatrixDecl { rows, cols, .. } = step.program.matrix(id);
            machine.write(id, RunningGram::folding(rows, cols).view())?;
        }
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        let weight_word = |&weight: &f64| quantise((weight / heaviest * 32767.0).ceil());
        Ok(Session {
            step,
            machine,
            class_targets: loss.class_targets(classes, self.constants.smoothing),
            class_weights: weights.iter().map(weight_word).collect(),
            labels: Vec::with_capacity(order.tile_rows()),
        })
    }
}

impl Method for Tiled<'_> {
    fn settings(&self) -> &Settings {
        self.settings
    }

    fn train(&self, rows: &mut dyn Rows, epochs: usize, observer: &mut dyn Observer) -> Result<Trained> {
        self.train_with(rows, epochs, observer, &mut ())
    }

    fn train_with(
        &self,
        rows: &mut dyn Rows,
        epochs: usize,
        observer: &mut dyn Observer,
        keeper: &mut dyn Keeper,
    ) -> Result<Trained> {
        self.constants.check()?;
        let mut start = self.settings.first_network(rows.shape())?;
        if self.settings.start.is_none() {
            self.constants.shape_start(&mut start);
        }
        let mut order = TileOrder::new(rows.shape().rows, self.settings.tile, self.settings.seed);
        let total = order.tiles_in(epochs)?;
        let mut session = self.load(&start, rows, &order, total)?;
        let (stable, tile_rows) = (rows.is_resident(), order.tile_rows() as u64);
        let first = keeper.restore(&session.step.program, &mut *session.machine)?;
        order.visit(rows, first..total, |index, data, tile| {
            session.feed(data, stable, tile, 1.0 - index as f64 / total as f64)?;
            if self.constants.surveys_at(index) {
                session.machine.run(session.step.survey)?;
            }
            session.machine.run(session.step.routine)?;
            keeper.reached(index + 1, &session.step.program, &mut *session.machine)?;
            let (done, network) = (index + 1, &mut || session.network(&start));
            observer.advanced(&mut Progress { done, total, rows_seen: done as u64 * tile_rows, network })
        })?;
        let network = session.network(&start)?;
        check_converged(&network)?;
        Ok(Trained {
            network,
            epochs,
            rows_seen: total as u64 * tile_rows,
            counters: session.machine.counters()?,
            lagrangians: Vec::new(),
        })
    }
}
