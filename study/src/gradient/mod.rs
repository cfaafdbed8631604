//! The gradient methods, in `f32` on the processor, over one backward pass.
//!
//! They lower the mean loss of a tile's rows, plus `weight_decay |w|^2 / 2`.

mod batch;
mod constants;
mod hogwild;
mod layout;
mod loss;
mod pass;
mod product;
mod sparse;
mod svrg;
mod updates;

use aligned_vec::AVec;
use batch::Batch;
pub use constants::{Adam, Descent, Rule, Sgd, Svrg};
use gradless_core::train::{Method, Observer, Progress, Rows, Settings, TileOrder, Trained, ladder};
use gradless_core::{Error, Result};
use layout::Layout;
use loss::Criterion;
use pass::Objective;
use updates::Update;

/// A gradient method.
#[derive(Clone, Copy, Debug)]
pub struct Gradient<'a> {
    /// The network and the loss. The tile is the minibatch.
    pub settings: &'a Settings,
    /// The method and its constants.
    pub rule: Rule,
    /// The most threads to use. Only Hogwild's result depends on it.
    pub threads: usize,
    /// The [word length](crate::word_length) of products' operands, unless they stay floats.
    pub bits: Option<u32>,
}

/// A run under way.
struct Run<'a> {
    objective: Objective,
    parameters: AVec<f32>,
    descent: Descent,
    order: TileOrder,
    epochs: usize,
    threads: usize,
    rows_seen: u64,
    observer: &'a mut dyn Observer,
}

impl Run<'_> {
    /// Tells the observer that `done` of `total` steps are made, the last one on `rows`.
    fn advanced(&mut self, done: usize, total: usize, rows: usize) -> Result<()> {
        self.rows_seen += rows as u64;
        let network = &mut || self.objective.network(&self.parameters);
        self.observer.advanced(&mut Progress { done, total, rows_seen: self.rows_seen, network })
    }

    /// One step for each tile.
    fn stochastic(&mut self, rows: &mut dyn Rows, mut update: Update) -> Result<()> {
        let mut batch = Batch::new(&self.objective, self.order.tile_rows(), self.threads)?;
        let total = self.order.tiles_in(self.epochs)?;
        self.order.clone().visit(rows, 0..total, |index, data, tile| {
            let gradient = batch.over(&self.objective, &self.parameters, data, tile)?;
            update.apply(&mut self.parameters, gradient, self.descent.rate_at(index, total));
            self.advanced(index + 1, total, tile.len())
        })
    }

    /// One step for each pass over all rows.
    fn whole(&mut self, rows: &mut dyn Rows, mut update: Update) -> Result<()> {
        let mut batch = Batch::new(&self.objective, rows.shape().rows, self.threads)?;
        for index in 0..self.epochs {
            let gradient = batch.over_all(&self.objective, &self.parameters, rows)?;
            update.apply(&mut self.parameters, gradient, self.descent.rate_at(index, self.epochs));
            self.advanced(index + 1, self.epochs, rows.shape().rows)?;
        }
        Ok(())
    }
}

impl Method for Gradient<'_> {
    fn settings(&self) -> &Settings {
        self.settings
    }

    fn train(&self, rows: &mut dyn Rows, epochs: usize, observer: &mut dyn Observer) -> Result<Trained> {
        self.rule.check()?;
        if rows.share().ranks > 1 {
            return Err(Error::Invalid("the gradient methods run in one process".into()));
        }
        let (settings, shape, descent) = (self.settings, rows.shape(), self.rule.descent());
        let mut start = settings.first_network(shape)?;
        if settings.start.is_none() {
            start.layers.iter_mut().for_each(|layer| layer.weights *= descent.start_scale);
        }
        let criterion =
            Criterion::new(self.loss(shape)?, descent.smoothing, settings.class_weights.as_deref());
        let objective = Objective::new(Layout::new(&start.widths()), &start.activation, criterion, self.bits);
        let (parameters, order) =
            (objective.layout.flatten(&start), TileOrder::new(shape.rows, settings.tile, settings.seed));
        order.tiles_in(epochs)?;
        let (len, threads) = (parameters.len(), self.threads);
        let mut run = Run { objective, parameters, descent, order, epochs, threads, rows_seen: 0, observer };
        match self.rule {
            Rule::Gd(sgd) => run.whole(rows, Update::sgd(sgd, len))?,
            Rule::Sgd(sgd) => run.stochastic(rows, Update::sgd(sgd, len))?,
            Rule::Adam(adam) => run.stochastic(rows, Update::adam(adam, len))?,
            Rule::Svrg(svrg) => run.svrg(rows, svrg)?,
            Rule::Hogwild(_) => run.hogwild(rows, settings.seed)?,
        }
        let network = run.objective.network(&run.parameters)?;
        Ok(Trained {
            network,
            epochs,
            rows_seen: run.rows_seen,
            counters: Default::default(),
            lagrangians: Vec::new(),
        })
    }

    fn epochs_to_try(&self, rows: usize) -> Vec<usize> {
        match self.rule {
            // An epoch is one step, and costs what an epoch of tiles does.
            Rule::Gd(_) => ladder(rows, rows).into_iter().take(4).collect(),
            _ => ladder(rows, self.settings.tile),
        }
    }
}

fn diverged() -> Error {
    Error::Diverged("the weights grew without bound; lower --learning-rate".into())
}
