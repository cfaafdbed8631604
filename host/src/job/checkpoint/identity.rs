//! All that decides a run's weights, which a checkpoint and every rank must have in common.

use anyhow::{Result, bail};
use gradless_cluster::Ranks;
use gradless_core::dataset::Targets;
use gradless_core::train::{Method, Rows, Shape};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::CheckpointOptions;
use crate::TrainOptions;
use crate::backend::BackendName;

/// Rows that are hashed at a time.
const PORTION: usize = 1 << 14;

/// Names and values, in the order in which a difference is best reported.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity(Vec<(String, String)>);

impl Identity {
    /// The options and the size of the data.
    pub fn of(options: &TrainOptions, method: &dyn Method, shape: Shape) -> Result<Self> {
        let settings = method.settings();
        let digest_of_start = settings.start.as_ref().map(|network| {
            let values: Vec<f64> = network.layers.iter().flat_map(|layer| layer.values()).collect();
            format!("{:016x}", xxh3_64(bytemuck::cast_slice(&values)))
        });
        let choices = json!({
            "--method": options.method.name.to_string(),
            "--backend": if options.backend.backend == BackendName::Float { "float" } else { "cpu, sim or board" },
            "--init": digest_of_start,
            "--hidden": options.hidden.clone().unwrap_or_default().to_string(),
            "--activation": settings.activation.name(),
            "--loss": settings.loss,
            "--epochs": options.epochs,
            "--tile": settings.tile,
            "--seed": settings.seed,
        });
        let data = json!({
            "training rows": shape.rows,
            "inputs": shape.inputs,
            "outputs": shape.outputs,
            "--class-weights": settings.class_weights,
        });
        let mut entries = Vec::new();
        for (prefix, group) in [("", choices), ("--", options.method.all_constants()?), ("", data)] {
            for (name, value) in group.as_object().into_iter().flatten() {
                let value = match value {
                    Value::String(text) => text.clone(),
                    Value::Null => "unset".into(),
                    other => other.to_string(),
                };
                entries.push((format!("{prefix}{name}"), value));
            }
        }
        Ok(Self(entries))
    }

    /// Adds a digest of the encoded rows. It is a sum over rows, so each rank hashes its own.
    pub fn with_rows(mut self, rows: &mut dyn Rows, ranks: &dyn Ranks) -> Result<Self> {
        let (own, portion, mut digest) =
            (rows.share().of(rows.shape().rows), rows.capacity().clamp(1, PORTION), 0u64);
        for first in own.clone().step_by(portion) {
            let mut places: Vec<_> = (first..own.end).take(portion).map(|row| row as u32).collect();
            let data = rows.fetch(&mut places)?;
            let (targets, width): (&[u8], _) = match &data.targets {
                Targets::Classes { labels, .. } => (bytemuck::cast_slice(labels), 1),
                Targets::Values { words, width } => (bytemuck::cast_slice(words), *width),
            };
            for (row, place) in (first as u64..).zip(places) {
                let parts = [(bytemuck::cast_slice(&data.inputs), 2 * data.width), (targets, 2 * width)];
                let hash = |seed, (bytes, length): (&[u8], usize)| {
                    xxh3_64_with_seed(&bytes[place as usize * length..][..length], seed)
                };
                digest = digest.wrapping_add(parts.into_iter().fold(row, hash));
            }
        }
        self.0.push(("other data, of digest".into(), format!("{:016x}", ranks.total(digest))));
        Ok(self)
    }

    /// The first thing that this has and `other` lacks, as in "--seed 1, not 2".
    pub fn difference(&self, other: &Self) -> Option<String> {
        self.0.iter().find(|entry| !other.0.contains(entry)).map(|(name, value)| {
            let instead = other.0.iter().find(|(other, _)| other == name).map_or("unset", |(_, value)| value);
            match name.starts_with("--") || name.contains(',') {
                true => format!("{name} {value}, not {instead}"),
                false => format!("{value} {name}, not {instead}"),
            }
        })
    }

    /// Refuses ranks that would not stay in step.
    pub fn agree(&self, checkpoint: &CheckpointOptions, ranks: &dyn Ranks) -> Result<()> {
        let mut own = self.clone();
        own.0.push(("--version".into(), env!("CARGO_PKG_VERSION").into()));
        own.0.push(("--checkpoint".into(), checkpoint.file.as_ref().map_or("unset", |_| "FILE").into()));
        own.0.push(("--resume".into(), if checkpoint.resume { "set" } else { "unset" }.into()));
        let all = ranks.gather(&serde_json::to_vec(&own)?, usize::MAX);
        let first: Self = serde_json::from_slice(&all[0])?;
        for (rank, other) in all.iter().enumerate() {
            if let Some(difference) = serde_json::from_slice::<Self>(other)?.difference(&first) {
                bail!("rank {rank} differs from rank 0: it has {difference}");
            }
        }
        Ok(())
    }
}
