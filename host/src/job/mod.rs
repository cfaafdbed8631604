//! How a training run is carried out: by which processes, and with what checkpoints.
//! Neither changes a bit of its result.

mod checkpoint;
mod launch;

use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::{Result, ensure};
pub use checkpoint::CheckpointOptions;
use checkpoint::{Checkpointed, Identity};
use gradless_cluster::{Alone, Ranks, Shared, SharedRows};
use gradless_core::backend::Backend;
use gradless_core::train::{Method, Observer, Rows, Share, Trained, fit};
use gradless_data::{Preprocessing, Table, TrainingRows};
pub use launch::launch;
use xxhash_rust::xxh3::xxh3_64;

use crate::TrainOptions;

/// The processes of a run, and its checkpoints. By default there is one process, and none.
#[derive(Clone, Debug)]
pub struct Job {
    /// The processes that share the rows. Each must make the same calls with the same options.
    pub ranks: Arc<dyn Ranks>,
    /// Where the run keeps its state.
    pub checkpoint: CheckpointOptions,
}

impl Default for Job {
    fn default() -> Self {
        Self { ranks: Arc::new(Alone), checkpoint: CheckpointOptions::default() }
    }
}

impl Job {
    /// Whether this is the process that reports and saves.
    pub fn leads(&self) -> bool {
        self.ranks.share().rank == 0
    }

    /// This process's share of the training rows.
    pub(crate) fn rows<'a>(
        &self,
        preprocessing: &Preprocessing,
        table: &'a Table,
        tile: usize,
    ) -> Result<SharedRows<TrainingRows<'a>>> {
        let own = preprocessing.share_of_rows(table, self.ranks.share(), tile)?;
        if self.ranks.share() != Share::WHOLE {
            // Exact means and deviations make the preprocessing a fingerprint of the rows.
            let summary = serde_json::to_vec(&(preprocessing, own.shape().rows, own.class_counts()))?;
            let summaries = self.ranks.gather(&xxh3_64(&summary).to_le_bytes(), usize::MAX);
            if let Some(rank) = summaries.iter().position(|summary| *summary != summaries[0]) {
                anyhow::bail!(
                    "ranks 0 and {rank} read different rows; give every rank the same file and options"
                );
            }
        }
        Ok(SharedRows::new(own, self.ranks.clone()))
    }

    /// `backend`, in step with those of the other ranks.
    pub(crate) fn share(&self, backend: Box<dyn Backend>) -> Shared {
        Shared::new(backend, self.ranks.clone())
    }

    /// Trains as `options` say.
    pub(crate) fn fit(
        &self,
        method: &dyn Method,
        rows: &mut dyn Rows,
        options: &TrainOptions,
        observer: &mut dyn Observer,
    ) -> Result<Trained> {
        let (epochs, is_alone) = (options.epochs.map(NonZeroUsize::get), rows.share() == Share::WHOLE);
        if is_alone && self.checkpoint.file.is_none() {
            return Ok(fit(method, rows, epochs, observer)?);
        }
        let name = options.method.name.to_string();
        ensure!(
            matches!(&*name, "admm" | "admm-full"),
            "only admm and admm-full run on several ranks or keep checkpoints, not {name}"
        );
        let identity = Identity::of(options, method, rows.shape())?;
        identity.agree(&self.checkpoint, &*self.ranks)?;
        let Some(path) = &self.checkpoint.file else { return Ok(fit(method, rows, epochs, observer)?) };
        let method = Checkpointed::open(method, path, self, identity.with_rows(rows, &*self.ranks)?)?;
        let trained = fit(&method, rows, epochs, observer)?;
        method.finish()?;
        Ok(trained)
    }
}
