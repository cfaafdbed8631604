//! What all training methods share: settings, rows, their order, and when to stop.

mod keeper;
mod order;
mod rows;
mod settings;
mod stopping;

pub use keeper::Keeper;
pub use order::TileOrder;
pub use rows::{Rows, Shape, Share};
pub use settings::{MAX_TILE, Settings};
pub use stopping::{Trial, fit, ladder};

use crate::admm::Loss;
use crate::admm::full::Lagrangian;
use crate::backend::Counters;
use crate::network::{Network, Weight};
use crate::{Error, Result};

/// A way to train.
pub trait Method {
    /// The network and the loss.
    fn settings(&self) -> &Settings;

    /// What it lowers on rows of this shape.
    fn loss(&self, shape: Shape) -> Result<Loss> {
        self.settings().loss_for(shape)
    }

    /// Trains for `epochs` passes over `rows`.
    fn train(&self, rows: &mut dyn Rows, epochs: usize, observer: &mut dyn Observer) -> Result<Trained>;

    /// Like [`Method::train`], from where `keeper` left off.
    fn train_with(
        &self,
        _rows: &mut dyn Rows,
        _epochs: usize,
        _observer: &mut dyn Observer,
        _keeper: &mut dyn Keeper,
    ) -> Result<Trained> {
        Err(Error::Invalid("only admm and admm-full keep checkpoints".into()))
    }

    /// The run lengths that [`fit`] tries when it is given none, shortest first.
    fn epochs_to_try(&self, rows: usize) -> Vec<usize> {
        stopping::ladder(rows, self.settings().tile)
    }
}

/// The outcome of training.
#[derive(Clone, Debug, PartialEq)]
pub struct Trained {
    /// The network.
    pub network: Network,
    /// The length of the run that made it.
    pub epochs: usize,
    /// Rows that went through training, in trial runs too.
    pub rows_seen: u64,
    /// What the back end counted, in trial runs too.
    pub counters: Counters,
    /// The augmented Lagrangian over the run, from a method that has one.
    pub lagrangians: Vec<Lagrangian>,
}

/// How far a run has come.
pub struct Progress<'a> {
    /// Steps made.
    pub done: usize,
    /// Steps in the run.
    pub total: usize,
    /// Rows in those made.
    pub rows_seen: u64,
    /// Fetches the network as it is now. On a device this waits for the work in flight.
    pub network: &'a mut dyn FnMut() -> Result<Network>,
}

/// Watches training. An error from it ends the run.
pub trait Observer {
    /// A run of `epochs` begins: a trial without the validation rows, or the final one on all rows.
    fn started(&mut self, _epochs: usize, _is_trial: bool) {}

    /// A step was made. This is called very often.
    fn advanced(&mut self, _progress: &mut Progress) -> Result<()> {
        Ok(())
    }

    /// A trial run was scored.
    fn tried(&mut self, _trial: Trial) {}
}

/// Watches nothing.
impl Observer for () {}

/// Refuses a network of which more than one weight in a hundred has run out of [`Weight`]'s range.
pub fn check_converged(network: &Network) -> Result<()> {
    let limit: f64 = Weight::MAX.to_num();
    for (index, layer) in network.layers.iter().enumerate() {
        let (escaped, all) =
            (layer.weights.iter().filter(|weight| weight.abs() >= limit).count(), layer.weights.len());
        let fault = if !layer.values().all(f64::is_finite) {
            "some weights are not finite".to_owned()
        } else if escaped > 1 + all / 100 {
            format!("{escaped} of {all} weights reached ±8")
        } else {
            continue;
        };
        return Err(Error::Diverged(format!("in layer {}, {fault}; take smaller steps", index + 1)));
    }
    Ok(())
}
