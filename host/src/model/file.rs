//! The model file: safetensors, with PyTorch's layout of weights and one entry of metadata.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use gradless_core::network::{Activation, Layer, MAX_WEIGHTS, Network};
use gradless_data::Preprocessing;
use ndarray::{Array1, Array2};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::{Model, Recipe};
use crate::output;

/// The format that this release writes. It must go on reading every earlier one.
const VERSION: u32 = 1;
/// The key of the metadata. With only one, equal models have equal files.
const KEY: &str = "gradless";
/// More than the largest network and the largest safetensors header together.
const MAX_BYTES: u64 = 8 * MAX_WEIGHTS as u64;

/// What every version's metadata holds.
#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    version: u32,
    /// The digest of `model`'s text, then of the tensors.
    sha256: String,
    #[serde(borrow)]
    model: &'a RawValue,
}

#[derive(Serialize, Deserialize)]
struct Description {
    widths: Vec<usize>,
    activation: Activation,
    preprocessing: Preprocessing,
    recipe: Recipe,
}

/// A tensor's name and shape.
type Slot = (String, Vec<usize>);

/// Each layer's weights, then its biases.
fn slots(widths: &[usize]) -> Vec<Slot> {
    let layer = |(index, pair): (usize, &[usize])| {
        [
            (format!("layers.{index}.weight"), vec![pair[1], pair[0]]),
            (format!("layers.{index}.bias"), vec![pair[1]]),
        ]
    };
    widths.windows(2).enumerate().flat_map(layer).collect()
}

fn to_bytes<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<u8> {
    values.into_iter().flat_map(|&value| (value as f32).to_le_bytes()).collect()
}

fn to_values(bytes: &[u8]) -> Vec<f64> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect()
}

fn digest(text: &str, tensors: &[impl AsRef<[u8]>]) -> String {
    format!("{:x}", tensors.iter().fold(Sha256::new_with_prefix(text), Sha256::chain_update).finalize())
}

impl Model {
    fn tensors(&self) -> Vec<Vec<u8>> {
        self.network
            .layers
            .iter()
            .flat_map(|layer| [to_bytes(layer.weights.t()), to_bytes(&layer.bias)])
            .collect()
    }

    /// The SHA-256 of each layer's weights and then biases, as the file stores them.
    pub fn weights_sha256(&self) -> String {
        digest("", &self.tensors())
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (widths, tensors) = (self.network.widths(), self.tensors());
        let views = slots(&widths)
            .into_iter()
            .zip(&tensors)
            .map(|((name, shape), bytes)| Ok((name, TensorView::new(Dtype::F32, shape, bytes)?)))
            .collect::<Result<Vec<_>>>()?;
        let model = serde_json::value::to_raw_value(&Description {
            widths,
            activation: self.network.activation.clone(),
            preprocessing: self.preprocessing.clone(),
            recipe: self.recipe.clone(),
        })?;
        let envelope = Envelope { version: VERSION, sha256: digest(model.get(), &tensors), model: &model };
        let metadata = HashMap::from([(KEY.into(), serde_json::to_string(&envelope)?)]);
        Ok(safetensors::serialize(views, Some(metadata))?)
    }

    /// Reads the contents of a file, and refuses them if they were cut short or altered.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        const DAMAGED: &str = "the model is damaged";
        let (_, header) = SafeTensors::read_metadata(bytes)
            .map_err(|_| anyhow!("it is not a model, or it was cut short or altered"))?;
        let text = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
        let text = text.context("it is a safetensors file, but not a gradless model")?;
        let Versioned { version } = serde_json::from_str(text).context(DAMAGED)?;
        ensure!(
            version == VERSION,
            "the model has format version {version}, and this gradless reads version {VERSION}; upgrade gradless"
        );
        let envelope: Envelope = serde_json::from_str(text).context(DAMAGED)?;
        let Description { widths, activation, preprocessing, recipe } =
            serde_json::from_str(envelope.model.get()).context(DAMAGED)?;

        let (file, slots) = (SafeTensors::deserialize(bytes).context(DAMAGED)?, slots(&widths));
        let tensor = |(name, shape): &Slot| {
            let view =
                file.tensor(name).ok().filter(|view| view.dtype() == Dtype::F32 && view.shape() == shape);
            Ok(view.with_context(|| format!("{DAMAGED}: {name} is missing or has another shape"))?.data())
        };
        let tensors = slots.iter().map(tensor).collect::<Result<Vec<_>>>()?;
        ensure!(
            file.len() == slots.len() && digest(envelope.model.get(), &tensors) == envelope.sha256,
            "{DAMAGED}: its checksum does not match"
        );
        let layer = |(pair, tensors): (&[usize], &[&[u8]])| {
            let weights = Array2::from_shape_vec((pair[1], pair[0]), to_values(tensors[0]))?;
            let weights = weights.t().as_standard_layout().into_owned();
            Ok(Layer { weights, bias: Array1::from(to_values(tensors[1])) })
        };
        let layers = widths.windows(2).zip(tensors.chunks(2)).map(layer).collect::<Result<_>>()?;
        Self::new(Network { layers, activation }, preprocessing, recipe).context(DAMAGED)
    }

    /// Writes its file. Whatever goes wrong, an existing file is either whole or wholly replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        output::write(path.as_ref(), self.to_bytes()?)
    }

    /// Reads a model's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let read = || {
            let mut bytes = Vec::new();
            File::open(&path)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
            Self::from_bytes(&bytes)
        };
        read().with_context(|| path.as_ref().display().to_string())
    }
}
