//! The checkpoint file: a signature, a version, the state in postcard's encoding, and a checksum.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gradless_core::backend::{Counters, Machine};
use gradless_core::network::{Activation, Layer, Network};
use gradless_core::program::{Program, Slot};
use gradless_core::train::Trained;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Identity;

const SIGNATURE: &[u8] = b"gradless checkpoint\n";
/// The format that this release writes. It must go on reading every earlier one.
const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub identity: Identity,
    /// The runs that have ended, in order.
    pub finished: Vec<Finished>,
    /// The run after those.
    pub unfinished: Option<Unfinished>,
    /// Whether the last of `finished` is the final run.
    pub is_complete: bool,
}

/// The bytes of a file that begins as a checkpoint does.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.by_ref().take(SIGNATURE.len() as u64).read_to_end(&mut bytes)?;
    ensure!(bytes == SIGNATURE, "this is not a checkpoint; give --checkpoint another name");
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Checkpoint {
    pub fn new(identity: Identity) -> Self {
        Self { identity, finished: Vec::new(), unfinished: None, is_complete: false }
    }

    /// Where a run that resumes from here begins.
    pub fn describe(&self) -> String {
        match &self.unfinished {
            Some(run) => format!("going on after step {} of run {}", run.done, self.finished.len() + 1),
            None if self.is_complete => "training had already ended".into(),
            None => "no checkpoint yet, so training starts from the beginning".into(),
        }
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = postcard::to_extend(self, [SIGNATURE, &VERSION.to_le_bytes()].concat())?;
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        Ok(bytes)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        const DAMAGED: &str = "the checkpoint is cut short or altered";
        let (content, checksum) = bytes.split_last_chunk().context(DAMAGED)?;
        let rest = content.strip_prefix(SIGNATURE).and_then(|rest| rest.split_first_chunk());
        let (version, body) =
            rest.map(|(version, body)| (u32::from_le_bytes(*version), body)).context(DAMAGED)?;
        ensure!(
            version <= VERSION,
            "the checkpoint has format {version}, and this release reads up to {VERSION}"
        );
        ensure!(u64::from_le_bytes(*checksum) == xxh3_64(content), DAMAGED);
        postcard::from_bytes(body).context(DAMAGED)
    }
}

/// The result of a run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Finished {
    /// Each layer's weights, row after row, and its biases.
    layers: Vec<(Vec<f64>, Vec<f64>)>,
    activation: Activation,
    epochs: usize,
    rows_seen: u64,
    saturations: u64,
}

impl Finished {
    pub fn of(trained: &Trained) -> Self {
        let flat = |layer: &Layer| (layer.weights.iter().copied().collect(), layer.bias.to_vec());
        Self {
            layers: trained.network.layers.iter().map(flat).collect(),
            activation: trained.network.activation.clone(),
            epochs: trained.epochs,
            rows_seen: trained.rows_seen,
            saturations: trained.counters.saturations,
        }
    }

    pub fn trained(&self) -> Result<Trained> {
        let layer = |(weights, bias): &(Vec<f64>, Vec<f64>)| {
            let shape = (weights.len() / bias.len().max(1), bias.len());
            Ok(Layer { weights: Array2::from_shape_vec(shape, weights.clone())?, bias: bias.clone().into() })
        };
        let layers = self.layers.iter().map(layer).collect::<Result<_>>()?;
        Ok(Trained {
            network: Network { layers, activation: self.activation.clone() },
            epochs: self.epochs,
            rows_seen: self.rows_seen,
            counters: Counters { saturations: self.saturations, device: None },
            lagrangians: Vec::new(),
        })
    }
}

/// A variable's values, in the narrower form that holds them exactly.
#[derive(Debug, Serialize, Deserialize)]
enum Values {
    Words(Vec<i16>),
    Reals(Vec<f64>),
}

impl Values {
    fn of<'a>(values: impl Iterator<Item = &'a f64> + Clone) -> Self {
        let word = |&value: &f64| Some(value as i16).filter(|&word| f64::from(word) == value);
        values
            .clone()
            .map(word)
            .collect::<Option<_>>()
            .map_or_else(|| Self::Reals(values.copied().collect()), Self::Words)
    }

    fn reals(&self) -> Vec<f64> {
        match self {
            Self::Words(words) => words.iter().map(|&word| word.into()).collect(),
            Self::Reals(reals) => reals.clone(),
        }
    }
}

/// A run part of the way through.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unfinished {
    /// Steps made.
    pub done: usize,
    pub saturations: u64,
    /// The release that made them, and a digest of the program whose variables these are.
    release: String,
    program: u64,
    variables: Vec<Values>,
}

fn digest(program: &Program) -> u64 {
    xxh3_64(format!("{program:?}").as_bytes())
}

impl Unfinished {
    pub fn read(done: usize, saturations: u64, program: &Program, machine: &mut dyn Machine) -> Result<Self> {
        let read = |slot| match slot {
            Slot::Matrix(id) => Ok(Values::of(machine.read(id)?.iter())),
            Slot::Scalars(id) => Ok(Values::of(machine.read_scalars(id)?.iter())),
        };
        let variables = program.variables().map(read).collect::<Result<_>>()?;
        Ok(Self {
            done,
            saturations,
            release: env!("CARGO_PKG_VERSION").into(),
            program: digest(program),
            variables,
        })
    }

    pub fn write(&self, program: &Program, machine: &mut dyn Machine) -> Result<()> {
        ensure!(
            self.program == digest(program),
            "gradless {} made it with another training step; finish the run with that release",
            self.release
        );
        for (slot, values) in program.variables().zip(&self.variables) {
            match slot {
                Slot::Matrix(id) => {
                    let shape = (program.matrix(id).rows, program.matrix(id).cols);
                    machine.write(id, ArrayView2::from_shape(shape, &values.reals())?)?
                }
                Slot::Scalars(id) => machine.write_scalars(id, &values.reals())?,
            }
        }
        Ok(())
    }
}
