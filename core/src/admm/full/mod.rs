//! `admm-full`: Algorithm 1 of Alavi Foumani (2020), after Taylor et al. (2016).
//!
//! It works on all rows at once and keeps `x`, `z` and `lambda` for each. A sweep updates one block
//! at a time of the augmented Lagrangian
//!
//! ```text
//! loss(z_L) + <lambda, z_L - x_L-1 W_L> + beta sum |z_l - x_l-1 W_l|^2 + gamma sum |x_l - h(z_l)|^2
//! ```
//!
//! As in the paper, layers have no biases. Rows meet only in `A'B` products and column reductions.

mod balance;
mod constants;
mod direct;
mod floating;
mod lagrangian;
mod plan;
mod session;

pub use constants::{Constants, Solver};
pub use direct::Factorisation;
pub use lagrangian::Lagrangian;
pub use plan::{Block, Plan, Procedure};
pub use session::{Session, State};

use super::Loss;
use crate::Result;
use crate::backend::Backend;
use crate::error::{check_ranges, ensure};
use crate::train::{Keeper, Method, Observer, Progress, Rows, Settings, Shape, TileOrder, Trained};

/// Sweeps in a run of no given length.
const SWEEPS: usize = 50;

/// The full schedule on a back end. An epoch is one sweep.
#[derive(Clone, Copy)]
pub struct Full<'a> {
    /// Where it runs.
    pub backend: &'a dyn Backend,
    /// The network and the loss. The tile size plays no part.
    pub settings: &'a Settings,
    /// The schedule's constants.
    pub constants: Constants,
    /// What [`Solver::Direct`] solves with.
    pub factorisation: Option<Factorisation>,
}

impl Method for Full<'_> {
    fn settings(&self) -> &Settings {
        self.settings
    }

    /// By default, hinge for classes and squared error for numbers.
    fn loss(&self, shape: Shape) -> Result<Loss> {
        match self.settings.loss_for(shape)? {
            Loss::CrossEntropy => {
                ensure!(self.settings.loss.is_none(), "admm-full takes the hinge or the squared loss");
                Ok(Loss::Hinge)
            }
            loss => Ok(loss),
        }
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
        check_ranges(&[("epochs", epochs as f64, 1.0, TileOrder::MAX_EPOCHS as f64)])?;
        let (mut session, count) = (Session::start(self, rows)?, rows.shape().rows as u64);
        session.sweeps = keeper.restore(&session.plan.program, &mut *session.machine)?;
        let mut lagrangians = Vec::new();
        for done in session.sweeps + 1..=epochs {
            session.sweep()?;
            if done < epochs && done.is_multiple_of(self.constants.measure_every) {
                lagrangians.push(session.lagrangian()?);
            }
            keeper.reached(done, &session.plan.program, &mut *session.machine)?;
            let (rows_seen, network) = (done as u64 * count, &mut || session.network());
            observer.advanced(&mut Progress { done, total: epochs, rows_seen, network })?;
        }
        lagrangians.push(session.lagrangian()?);
        let (network, counters) = (session.network()?, session.machine.counters()?);
        Ok(Trained { network, epochs, rows_seen: epochs as u64 * count, counters, lagrangians })
    }

    fn epochs_to_try(&self, _rows: usize) -> Vec<usize> {
        vec![SWEEPS]
    }
}
