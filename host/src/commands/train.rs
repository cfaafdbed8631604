//! `gradless train`.

use std::path::{PathBuf, absolute};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::progress::Bar;
use crate::job::launch;
use crate::report::{Recorder, significant};
use crate::{CheckpointOptions, Evaluation, Job, Outcome, Problem, TrainOptions, output};

/// Train a network on a file, and score it on rows that it has not seen
#[derive(Args)]
#[command(after_help = "\
Examples:
  gradless train penguins.csv --target species -o penguins.safetensors
  gradless train higgs.csv.gz --test test.csv.gz --hidden 32,32,32 --epochs 10 --json
  gradless train images.idx --labels labels.idx --hidden 128,128 --report run.html
  gradless train june.csv --init may.safetensors -o june.safetensors")]
pub struct Arguments {
    /// Save the model here
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Write a page with the learning curve, the errors, each layer's range and the time taken
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: TrainOptions,
    #[command(flatten)]
    checkpoint: CheckpointOptions,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let job = Job { checkpoint: self.checkpoint.clone(), ..Job::default() };
        launch(TrainOptions { job, ..self.options.clone() }, |options| match options.job.leads() {
            true => self.lead(options),
            false => crate::train(options).map(drop),
        })
    }

    /// Trains, reports and saves. Of several ranks, only the first does this.
    fn lead(&self, options: &TrainOptions) -> Result<()> {
        self.check_destinations()?;
        let problem = Problem::read(options)?;
        output::print_notes(&problem.notes());
        let prepared = problem.prepare()?;
        output::print_notes(&prepared.preprocessing.account());

        let mut bar = Bar::new();
        let (outcome, report) = if let Some(path) = &self.report {
            let mut recorder = Recorder::new(&prepared, options.backend.on_host(), &mut bar)?;
            let mut outcome = prepared.train(options, &mut recorder)?;
            outcome.fitting -= recorder.spent;
            let title = options.data.file_name().unwrap_or_default().to_string_lossy();
            let page = recorder.page(&format!("gradless: {title}"), &problem, &outcome);
            (outcome, Some((path, page)))
        } else {
            (prepared.train(options, &mut bar)?, None)
        };
        drop(bar);
        outcome.evaluation.iter().for_each(|evaluation| output::print_notes(&evaluation.notes));
        if let Some(path) = &self.output {
            outcome.model.save(path)?;
        }
        if let Some((path, page)) = report {
            page?.save(path)?;
        }
        if self.json {
            output::print_json(&summary(&outcome, problem.reading))
        } else {
            output::print(&self.account(&outcome))
        }
    }

    /// The model may replace the one that it goes on from, but no other file of the run.
    fn check_destinations(&self) -> Result<()> {
        let (options, mut taken) = (&self.options, Vec::new());
        let paths = [&self.output, &self.report, &self.checkpoint.file, &options.backend.trace];
        for (place, path) in paths.into_iter().enumerate() {
            let Some(path) = path else { continue };
            output::check_destination(
                path,
                options.files().chain(options.init.as_deref().filter(|_| place > 0)),
            )?;
            ensure!(!taken.contains(&absolute(path)?), "two outputs name the same file, {}", path.display());
            taken.push(absolute(path)?);
        }
        Ok(())
    }

    /// The result, for a person to read.
    fn account(&self, outcome: &Outcome) -> String {
        let (model, seconds) = (&outcome.model, significant(outcome.train_seconds(), 3));
        let mut lines = vec![format!("trained a {model} in {seconds} s")];
        lines.extend(outcome.lagrangians.last().map(ToString::to_string));
        lines.extend(outcome.cycles_in_words());
        if let Some(device) = &outcome.counters.device {
            let line = |(name, cycles): &(String, u64)| {
                format!("  {:>5.1}%  {name}", 100.0 * *cycles as f64 / device.cycles as f64)
            };
            lines.extend(device.breakdown.iter().map(line));
        }
        if let Some(evaluation) = &outcome.evaluation {
            let measure = if model.classes().is_some() { "accuracy" } else { "R2" };
            let rows = if self.options.test.is_some() {
                "test rows"
            } else {
                "held-out rows (--holdout 0 trains on all)"
            };
            lines.push(format!("{measure} {:.4} on {} {rows}", evaluation.score(), evaluation.rows()));
        }
        lines.push(format!(
            "weights_sha256 {}; saturations {}",
            model.weights_sha256(),
            outcome.counters.saturations
        ));
        lines.push(match &self.output {
            Some(path) => format!("saved {}", path.display()),
            None => "not saved; -o MODEL saves the model".into(),
        });
        lines.join("\n")
    }
}

/// What `--json` prints. Keys may be added, but never renamed or removed.
fn summary(outcome: &Outcome, reading: Duration) -> Value {
    let (model, evaluation) = (&outcome.model, outcome.evaluation.as_ref());
    let score = if model.classes().is_some() { "accuracy" } else { "r2" };
    let mut summary = json!({
        score: evaluation.map(Evaluation::score),
        "train_seconds": outcome.train_seconds(),
        "prepare_seconds": outcome.preparing.as_secs_f64(),
        "read_seconds": reading.as_secs_f64(),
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
    if outcome.traffic.exchanges > 0 {
        summary["exchanges"] = outcome.traffic.exchanges.into();
        summary["bytes_sent"] = outcome.traffic.bytes_sent.into();
    }
    if let Some(device) = &outcome.counters.device {
        summary["cycles"] = device.cycles.into();
        summary["multipliers"] = device.multipliers.into();
        summary["utilisation"] = outcome.utilisation().into();
        summary["cycle_breakdown"] = device.breakdown.iter().cloned().collect();
    }
    summary
}
