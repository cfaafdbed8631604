//! `gradless train`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::progress::Bar;
use crate::{Evaluation, Outcome, Problem, TrainOptions, output};

/// Train a network on a file, and score it on rows that it has not seen
#[derive(Args)]
#[command(after_help = "\
Examples:
  gradless train penguins.csv --target species -o penguins.safetensors
  gradless train higgs.csv.gz --test test.csv.gz --hidden 32,32,32 --epochs 10 --json
  gradless train images.idx --labels labels.idx --hidden 128,128
  gradless train june.csv --init may.safetensors -o june.safetensors")]
pub struct Arguments {
    /// Save the model here
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: TrainOptions,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let options = &self.options;
        if let Some(path) = &self.output {
            output::check_destination(path, options.files())?;
        }
        let problem = Problem::read(options)?;
        output::print_notes(&problem.notes());
        let prepared = problem.prepare()?;
        output::print_notes(&prepared.preprocessing.account());
        let outcome = prepared.train(options, &mut Bar::new())?;
        outcome.evaluation.iter().for_each(|evaluation| output::print_notes(&evaluation.notes));
        if let Some(path) = &self.output {
            outcome.model.save(path)?;
        }
        let summary = summary(&outcome);
        if self.json { output::print_json(&summary) } else { output::print(&format!("{summary:#}")) }
    }
}

/// What `--json` prints. Keys may be added, but never renamed or removed.
fn summary(outcome: &Outcome) -> Value {
    let (model, evaluation) = (&outcome.model, outcome.evaluation.as_ref());
    let score = if model.classes().is_some() { "accuracy" } else { "r2" };
    let mut summary = json!({
        score: evaluation.map(Evaluation::score),
        "train_seconds": outcome.train_seconds(),
        "rows_seen": outcome.rows_seen,
        "weights_sha256": model.weights_sha256(),
        "saturations": outcome.counters.saturations,
        "epochs": model.recipe().epochs,
        "train_rows": model.recipe().rows,
        "test_rows": evaluation.map_or(0, Evaluation::rows),
        "widths": model.network().widths(),
    });
    if !outcome.lagrangians.is_empty() {
        summary["lagrangian"] = json!(outcome.lagrangians);
    }
    if let Some(device) = &outcome.counters.device {
        summary["cycles"] = device.cycles.into();
        summary["multipliers"] = device.multipliers.into();
        summary["utilisation"] =
            (device.multiplications as f64 / (device.multipliers as f64 * device.cycles as f64)).into();
        summary["cycle_breakdown"] = device.breakdown.iter().cloned().collect();
    }
    summary
}
