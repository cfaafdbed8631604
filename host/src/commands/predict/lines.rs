//! Predictions as lines of CSV.

use anyhow::Result;
use gradless_core::dataset::ONE;
use gradless_data::{Scaled, Target};

use crate::model::{Link, best_class};
use crate::{Model, output};

/// Turns rows of outputs into text.
pub enum Lines<'a> {
    Classes {
        names: &'a [String],
        /// Each label as a cell.
        cells: Vec<Vec<u8>>,
        link: Option<Link>,
    },
    /// Each target, and the power of ten that it is rounded to.
    Values(Vec<(&'a Scaled, f64)>),
}

/// A line of CSV, with its line end.
fn record(cells: impl IntoIterator<Item = String>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells).expect("memory takes any bytes");
    writer.into_inner().expect("memory takes any bytes")
}

impl<'a> Lines<'a> {
    pub fn new(model: &'a Model, probabilities: bool) -> Result<Self> {
        let link = probabilities.then(|| model.link()).transpose()?;
        Ok(match &model.preprocessing().target {
            Target::Classes { classes, .. } => {
                let cell = |label: &String| {
                    let mut line = record([output::inert(label).into()]);
                    line.pop();
                    line
                };
                Self::Classes { names: classes, cells: classes.iter().map(cell).collect(), link }
            }
            Target::Values(targets) => {
                // Two digits finer than an output's step.
                let places = |target: &Scaled| (2.0 - (target.scale / ONE).log10().floor()).clamp(0.0, 300.0);
                Self::Values(targets.iter().map(|target| (target, 10f64.powf(places(target)))).collect())
            }
        })
    }

    pub fn header(&self) -> Vec<u8> {
        let alone = std::iter::once("prediction".to_owned());
        match self {
            Self::Classes { names, link: Some(_), .. } => {
                record(alone.chain(names.iter().map(|name| format!("probability_{name}"))))
            }
            Self::Values(targets) if targets.len() > 1 => {
                record(targets.iter().map(|(target, _)| format!("prediction_{}", target.name)))
            }
            _ => record(alone),
        }
    }

    /// Adds a line to `text` for each row of `outputs`, which it spoils.
    pub fn push(&self, outputs: &mut [f64], text: &mut Vec<u8>) {
        let width = match self {
            Self::Classes { cells, .. } => cells.len(),
            Self::Values(targets) => targets.len(),
        };
        outputs.chunks_exact_mut(width).for_each(|row| self.push_row(row, text));
    }

    fn push_row(&self, outputs: &mut [f64], text: &mut Vec<u8>) {
        let mut digits = zmij::Buffer::new();
        let mut cell = |bytes: &[u8]| {
            text.extend_from_slice(bytes);
            text.push(b',');
        };
        match self {
            Self::Classes { cells, link, .. } => {
                cell(&cells[best_class(outputs)]);
                if let Some(link) = link {
                    link.apply(outputs);
                    outputs.iter().for_each(|&share| cell(digits.format(share as f32).as_bytes()));
                }
            }
            Self::Values(targets) => {
                for ((target, power), output) in targets.iter().zip(outputs) {
                    let value = ((target.centre + target.scale * *output) * power).round() / power;
                    cell(digits.format(value + 0.0).as_bytes());
                }
            }
        }
        text.pop();
        text.push(b'\n');
    }
}
