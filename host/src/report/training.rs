//! The page of `train --report`.

use std::cmp::Reverse;
use std::iter::once;

use anyhow::Result;
use gradless_core::arith::word::{at_rail, quantise};
use gradless_core::dataset::ONE;
use gradless_core::network::{Network, Predictor};

use super::tables::{self, Grid, cells};
use super::{Axis, Chart, Page, Recorder, significant};
use crate::{ClassScores, Evaluation, Model, Outcome, Problem, Scores};

/// The most classes in a confusion matrix, targets with a plot, and dots in a plot.
const MOST_CLASSES: usize = 40;
const MOST_TARGETS: usize = 6;
const MOST_DOTS: usize = 2000;

impl Recorder<'_> {
    /// The report of the run that it followed.
    pub fn page(&self, title: &str, problem: &Problem, outcome: &Outcome) -> Result<Page> {
        let (mut page, model) = (Page::new(title), &outcome.model);
        page.text(&model.to_string());
        let on_training_rows;
        let evaluation = if let Some(evaluation) = &outcome.evaluation {
            page.heading("Score on held-out rows");
            evaluation
        } else {
            page.heading("Score on training rows").text("No rows were held out, so this flatters the model.");
            on_training_rows = self.curves[0].sample.evaluate(model.network(), &*self.backend)?;
            &on_training_rows
        };
        let scores = evaluation.scores();
        page.table(&tables::headline(evaluation.rows(), &scores));
        self.learning(&mut page, model)?;
        match &scores {
            Scores::Classes(scores) => confusion(&mut page, scores),
            Scores::Values(_) => residuals(&mut page, model, evaluation)?,
        }
        page.table(&tables::details(&scores));
        self.layers(&mut page, outcome)?;
        costs(&mut page, problem, outcome);
        provenance(&mut page, problem, outcome);
        Ok(page)
    }

    fn learning(&self, page: &mut Page, model: &Model) -> Result<()> {
        let is_classifier = model.classes().is_some();
        let mut chart =
            Chart::new(Axis::linear("epochs"), Axis::linear(if is_classifier { "accuracy" } else { "R2" }));
        for curve in &self.curves {
            chart = chart.line(curve.name, curve.points.iter().copied());
        }
        let sizes: Vec<_> =
            self.curves.iter().map(|curve| format!("{} {}", curve.sample.rows, curve.name)).collect();
        page.heading("Learning curve")
            .figure(&chart.svg()?)
            .text(&format!("Scored on {}.", sizes.join(" and ")));
        if !self.trials.is_empty() {
            let rows = self.trials.iter().map(|trial| cells![trial.epochs, significant(trial.error, 4)]);
            page.text("The number of epochs is the one whose trial run did best on a validation split.")
                .table(&once(cells!["epochs", "validation error"]).chain(rows).collect::<Grid>());
        }
        Ok(())
    }

    fn layers(&self, page: &mut Page, outcome: &Outcome) -> Result<()> {
        let (Network { layers, activation }, sample) = (outcome.model.network(), &self.curves[0].sample);
        let mut rows =
            vec![cells!["layer", "inputs × neurons", "weights", "values", "saturated", "idle neurons"]];
        for (index, layer) in layers.iter().enumerate() {
            let so_far = Network { layers: layers[..=index].to_vec(), activation: activation.clone() };
            let values = Predictor::new(&*self.backend, &so_far, sample.rows)?.outputs(&sample.inputs)?;
            let saturated = values.iter().filter(|&&value| at_rail(quantise(value * ONE))).count();
            let is_idle =
                |(low, high)| index + 1 < layers.len() && activation.value(low) == activation.value(high);
            let idle = values.columns().into_iter().map(extremes).filter(|&ends| is_idle(ends)).count();
            let [weights, range] =
                [&layer.weights, &values].map(extremes).map(|(low, high)| format!("{low:.2} to {high:.2}"));
            let (inputs, neurons) = layer.weights.dim();
            rows.push(cells![index + 1, format!("{inputs} × {neurons}"), weights, range, saturated, idle]);
        }
        page.heading("Layers").table(&rows).text(&format!(
            "Values are taken before the activation, on {} training rows. An idle neuron gives the same output for \
             all of them. In fixed point, weights saturate at ±8 and values at ±64. Training counted {} saturations.",
            sample.rows, outcome.counters.saturations
        ));
        Ok(())
    }
}

fn extremes<'a>(values: impl IntoIterator<Item = &'a f64>) -> (f64, f64) {
    values.into_iter().fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)))
}

fn confusion(page: &mut Page, ClassScores { classes, confusion, .. }: &ClassScores) {
    if classes.len() <= MOST_CLASSES {
        page.heading("Confusion matrix").text("A row is the true class, and a column the predicted one.");
        page.matrix(classes, confusion);
        return;
    }
    let pairs = (0..classes.len()).flat_map(|truth| (0..classes.len()).map(move |guess| (truth, guess)));
    let mut errors: Vec<_> =
        pairs.filter(|&(truth, guess)| truth != guess && confusion[truth][guess] > 0).collect();
    errors.sort_by_key(|&(truth, guess)| Reverse(confusion[truth][guess]));
    let rows = errors
        .into_iter()
        .map(|(truth, guess)| cells![classes[truth], classes[guess], confusion[truth][guess]]);
    let rows = once(cells!["true class", "predicted", "rows"]).chain(rows.take(MOST_CLASSES));
    page.heading("Commonest confusions").table(&rows.collect::<Grid>());
}

fn residuals(page: &mut Page, model: &Model, evaluation: &Evaluation) -> Result<()> {
    page.heading("Residuals");
    for (index, name) in model.preprocessing().target.names().into_iter().enumerate().take(MOST_TARGETS) {
        let pairs = evaluation.pairs(index).step_by(evaluation.rows().div_ceil(MOST_DOTS));
        let (predictions, residuals): (Vec<_>, Vec<_>) =
            pairs.map(|(guess, truth)| (guess, truth - guess)).unzip();
        let (low, high) = extremes(&predictions);
        let chart =
            Chart::new(Axis::linear(format!("predicted {name}")), Axis::linear("true less predicted"))
                .points("rows", predictions.into_iter().zip(residuals))
                .line("no error", [(low, 0.0), (high, 0.0)]);
        page.figure(&chart.svg()?);
    }
    Ok(())
}

/// Parts of a whole.
fn shares<'a>(header: [&str; 2], parts: impl Iterator<Item = (&'a str, f64)>, whole: f64) -> Grid {
    let row = |(name, part): (&str, f64)| {
        cells![name, significant(part, 4), format!("{:.1}%", 100.0 * part / whole)]
    };
    once(cells![header[0], header[1], "share"]).chain(parts.map(row)).collect()
}

fn costs(page: &mut Page, problem: &Problem, outcome: &Outcome) {
    let stages = [
        ("reading files", problem.reading),
        ("splitting, scaling and encoding", outcome.preparing),
        ("training", outcome.fitting),
        ("scoring", outcome.scoring),
    ]
    .map(|(stage, time)| (stage, 1e3 * time.as_secs_f64()));
    let total = stages.iter().map(|stage| stage.1).sum();
    let rate = significant(outcome.rows_seen as f64 / outcome.fitting.as_secs_f64(), 3);
    page.heading("Time").table(&shares(["stage", "milliseconds"], stages.into_iter(), total));
    page.text(&format!("Training saw {} rows, trial runs included: {rate} a second.", outcome.rows_seen));
    if let Some((device, cycles)) = outcome.counters.device.as_ref().zip(outcome.cycles_in_words()) {
        let parts = device.breakdown.iter().map(|(name, cycles)| (name.as_str(), *cycles as f64));
        page.heading("Cycles").text(&cycles).table(&shares(
            ["counter", "cycles"],
            parts,
            device.cycles as f64,
        ));
    }
}

fn provenance(page: &mut Page, problem: &Problem, outcome: &Outcome) {
    page.heading("Columns");
    let of_scoring = outcome.evaluation.iter().flat_map(|evaluation| evaluation.notes.clone());
    for note in problem.notes().into_iter().chain(outcome.model.preprocessing().account()).chain(of_scoring) {
        page.text(&note);
    }
    let recipe = outcome.model.recipe();
    let constants =
        recipe.constants.as_object().into_iter().flatten().map(|(name, value)| cells![name, value]);
    let rows = [cells!["option", "value"], cells!["seed", recipe.seed], cells!["tile", recipe.tile]];
    page.heading("Settings").table(&rows.into_iter().chain(constants).collect::<Grid>());
    page.text(&format!("weights_sha256: {}", outcome.model.weights_sha256()));
}
