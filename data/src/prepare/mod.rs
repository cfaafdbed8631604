//! Learns from training rows how to turn cells into fixed-point words, and does so.

mod account;
mod bind;
mod encode;
mod fit;
mod goal;
mod images;
mod kernels;
mod levels;
mod passing;
mod scale;
mod stream;
mod survey;
mod sweep;
mod targets;
mod typing;

pub use goal::Goal;
pub(crate) use goal::TARGET_NAMES;
pub(crate) use levels::{Levels, Lookup, loosely};
pub use stream::TrainingRows;
pub use targets::{Examples, Truth};

use crate::Task;
use crate::error::{Result, bail, quote};
use crate::limits::{MAX_CLASSES, MAX_COLUMNS};
use gradless_core::dataset::ONE;
use serde::{Deserialize, Serialize};

/// The largest word that an input can be: 16 times its column's scale.
pub const CLIP: f64 = 16.0 * ONE;

/// Everything needed to turn a file's rows into a network's inputs, and its outputs into answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preprocessing {
    /// Every column of the training file, in order. The network's inputs follow this order.
    pub columns: Vec<Column>,
    /// What the network's outputs mean.
    pub target: Target,
    /// Whether the columns' names came from a header.
    pub named: bool,
}

/// A column of the training file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name in the header, or else its number from 1.
    pub name: String,
    /// What is done with it.
    pub treatment: Treatment,
}

/// How a column's cells become inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Treatment {
    /// One input: `(x - centre) * gain` in `f64`, clamped to ±[`CLIP`] and rounded with ties to
    /// even. `x` is first rounded to `f32` if its magnitude is from 1e-30 up to 65,536. A missing
    /// cell gives 0.
    Number {
        /// The number that becomes 0.
        centre: f64,
        /// Words for each unit of the column.
        gain: f64,
        /// Whether one more input follows, which is 1 for a missing cell and otherwise 0.
        missing_flag: bool,
    },
    /// One input for each value: 1 if the cell has it, otherwise 0.
    Categories {
        /// The values that have an input.
        values: Vec<String>,
        /// Whether one more input follows, which is 1 for a missing cell and otherwise 0.
        missing_flag: bool,
    },
    /// No input: the column is predicted.
    Target,
    /// No input.
    LeftOut(Reason),
}

impl Treatment {
    /// How many inputs the column gives.
    pub fn width(&self) -> usize {
        match self {
            Self::Number { missing_flag, .. } => 1 + usize::from(*missing_flag),
            Self::Categories { values, missing_flag } => values.len() + usize::from(*missing_flag),
            Self::Target | Self::LeftOut(_) => 0,
        }
    }
}

/// Why a column is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The user asked for it.
    Ignored,
    /// Every cell is missing.
    Empty,
    /// Every cell is the same.
    Constant,
    /// It numbers the rows.
    Identifier,
    /// It holds text that seldom repeats.
    FreeText,
    /// It is an index that a LIBSVM file never gives a value.
    Unused,
    /// Training with a penalty left it without a weight.
    Pruned,
}

/// What a network's outputs mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// One output for each class.
    Classes {
        /// The column's name.
        name: String,
        /// The labels: numbers in order of value, then text in order of bytes.
        classes: Vec<String>,
    },
    /// One output for each target column.
    Values(Vec<Scaled>),
}

/// A regression target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaled {
    /// The column's name.
    pub name: String,
    /// The value that an output of 0 stands for.
    pub centre: f64,
    /// The change in value that an output of 1 stands for.
    pub scale: f64,
}

impl Scaled {
    /// The value that an output word stands for.
    pub fn value(&self, word: f64) -> f64 {
        self.centre + self.scale * word / ONE
    }
}

impl Target {
    /// The names of the target columns.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Classes { name, .. } => vec![name],
            Self::Values(targets) => targets.iter().map(|target| target.name.as_str()).collect(),
        }
    }

    /// Whether the outputs are classes or numbers.
    pub fn task(&self) -> Task {
        match self {
            Self::Classes { .. } => Task::Classify,
            Self::Values(_) => Task::Regress,
        }
    }
}

impl Preprocessing {
    /// How many inputs the network has.
    pub fn width(&self) -> usize {
        self.columns.iter().map(|column| column.treatment.width()).sum()
    }

    /// How many outputs the network has.
    pub fn outputs(&self) -> usize {
        match &self.target {
            Target::Classes { classes, .. } => classes.len(),
            Target::Values(targets) => targets.len(),
        }
    }

    /// Checks what [`Self::fit`] guarantees, for a value that was loaded from a file.
    pub fn validate(&self) -> Result<()> {
        if !(1..=MAX_COLUMNS).contains(&self.width()) {
            bail!("the columns give {} inputs, and the limit is 1 to {MAX_COLUMNS}", self.width());
        }
        if !(1..=MAX_CLASSES).contains(&self.outputs()) {
            bail!("the target has {} outputs, and the limit is 1 to {MAX_CLASSES}", self.outputs());
        }
        let (mut names, mut targets) = (foldhash::HashSet::default(), Vec::new());
        for Column { name, treatment } in &self.columns {
            match treatment {
                _ if !names.insert(name) => bail!("column {} is listed twice", quote(name)),
                Treatment::Number { centre, gain, .. } if !(centre.is_finite() && gain.is_finite()) => {
                    bail!("the scaling of column {} is not finite", quote(name));
                }
                Treatment::Target => targets.push(name.as_str()),
                _ => {}
            }
        }
        let mut predicted = self.target.names();
        predicted.sort_unstable();
        targets.sort_unstable();
        let is_sound =
            |target: &Scaled| target.centre.is_finite() && target.scale.is_finite() && target.scale > 0.0;
        if predicted != targets
            || matches!(&self.target, Target::Values(values) if !values.iter().all(is_sound))
        {
            bail!("the target does not match the columns, or its scaling is not finite");
        }
        Ok(())
    }
}
