//! What to train, and on which files.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gradless_core::admm::Loss;
use gradless_core::network::Activation;
use gradless_core::train::Settings;
use gradless_data::DataOptions;

use super::ClassWeights;
use crate::Job;
use crate::backend::BackendOptions;
use crate::method::MethodOptions;

/// The share of rows that is held out when there is no test file.
const HOLDOUT: f64 = 0.2;

/// The options of `gradless train` that decide the model and its score.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct TrainOptions {
    /// Training rows: a table, LIBSVM, .npy or IDX file, plain or gzipped, or - for standard input
    pub data: PathBuf,
    /// Rows to score the model on
    #[arg(long, value_name = "FILE", conflicts_with = "holdout")]
    pub test: Option<PathBuf>,
    /// Share of DATA to score on and not train on; 0 trains on every row
    #[arg(long, value_name = "SHARE", default_value_t = HOLDOUT)]
    pub holdout: f64,
    /// Neurons in each hidden layer, or "none" for a linear model [default: 32,32]
    #[arg(long, value_name = "N,N")]
    pub hidden: Option<Hidden>,
    /// The hidden layers' activation [default: relu]
    #[arg(long, value_name = "NAME", value_parser = activations())]
    pub activation: Option<Activation>,
    /// What training lowers [default: cross-entropy for classes, squared for numbers]
    #[arg(long, value_name = "NAME", value_parser = losses())]
    pub loss: Option<Loss>,
    /// How much each class counts: "balanced", or LABEL=WEIGHT,... with 1 for the other classes
    #[arg(long, value_name = "WEIGHTS", allow_hyphen_values = true)]
    pub class_weights: Option<ClassWeights>,
    /// Passes over the rows [default: what does best on a validation split]
    #[arg(long, value_name = "N")]
    pub epochs: Option<NonZeroUsize>,
    /// The most rows in a step
    #[arg(long, value_name = "ROWS", default_value_t = Settings::default().tile)]
    pub tile: usize,
    /// Decides the first weights, the order of rows and the splits
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// Go on from this model, keeping its layers, columns, scaling and classes
    #[arg(long, value_name = "MODEL")]
    #[arg(conflicts_with_all = ["ignore", "categorical", "numeric"])]
    pub init: Option<PathBuf>,
    /// The method and its constants.
    #[command(flatten)]
    pub method: MethodOptions,
    /// Where it runs.
    #[command(flatten)]
    pub backend: BackendOptions,
    /// How to read the files, and what to do with their columns.
    #[command(flatten)]
    pub columns: DataOptions,
    /// The ranks that share the run, and its checkpoints.
    #[arg(skip)]
    pub job: Job,
}

impl TrainOptions {
    /// The command's defaults, for the rows in `data`.
    pub fn new(data: impl Into<PathBuf>) -> Self {
        let Settings { tile, seed, .. } = Settings::default();
        Self {
            data: data.into(),
            test: None,
            holdout: HOLDOUT,
            hidden: None,
            activation: None,
            loss: None,
            class_weights: None,
            epochs: None,
            tile,
            seed,
            init: None,
            method: MethodOptions::default(),
            backend: BackendOptions::default(),
            columns: DataOptions::default(),
            job: Job::default(),
        }
    }

    /// The files of rows that training reads.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let others = [&self.test, &self.columns.read.labels, &self.columns.test_labels];
        others.into_iter().flatten().chain([&self.data]).map(PathBuf::as_path)
    }
}

fn activations() -> impl TypedValueParser<Value = Activation> {
    PossibleValuesParser::new(Activation::NAMES).try_map(|name| Activation::named(&name))
}

fn losses() -> impl TypedValueParser<Value = Loss> {
    PossibleValuesParser::new(["cross-entropy", "hinge", "squared"])
        .try_map(|name| serde_json::from_value::<Loss>(name.into()))
}

/// The neurons in each hidden layer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hidden(pub Vec<usize>);

impl Default for Hidden {
    fn default() -> Self {
        Self(Settings::default().hidden)
    }
}

impl FromStr for Hidden {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if matches!(text, "none" | "0" | "") {
            return Ok(Self(Vec::new()));
        }
        let list = text.trim_matches(['(', ')', '[', ']', ',', ' ']);
        let widths: Result<_, _> = list.split(',').map(|width| width.trim().parse()).collect();
        widths.map(Self).map_err(|_| "expected widths such as 32,32, or none")
    }
}

impl fmt::Display for Hidden {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let widths: Vec<_> = self.0.iter().map(usize::to_string).collect();
        formatter.pad(&if widths.is_empty() { "none".into() } else { widths.join(",") })
    }
}
