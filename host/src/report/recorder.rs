//! Follows a run for its report.

use std::time::{Duration, Instant};

use anyhow::Result;
use gradless_core::backend::Backend;
use gradless_core::network::{Network, Predictor};
use gradless_core::train::{Observer, Progress, Trial};
use gradless_data::{Preprocessing, Table, Target, Truth};

use crate::{Evaluation, Prepared};

/// Points on a learning curve.
const POINTS: usize = 40;
/// The most rows, and the most words, that a point is scored on.
const SAMPLE: (usize, usize) = (4000, 1 << 21);

/// Evenly spaced rows of a table.
pub(super) struct Sample {
    pub inputs: Vec<i16>,
    pub rows: usize,
    target: Target,
    truth: Truth,
}

impl Sample {
    fn of(table: &Table, preprocessing: &Preprocessing) -> Result<Self> {
        let (width, mut inputs, mut row) = (preprocessing.width(), Vec::new(), 0);
        let stride = table.rows().div_ceil(SAMPLE.0.min(SAMPLE.1 / width)).max(1);
        let (truth, _) = preprocessing.for_each_example(table, |batch| {
            for words in batch.chunks(width) {
                inputs.extend_from_slice(if row % stride == 0 { words } else { &[] });
                row += 1;
            }
            anyhow::Ok(())
        })?;
        let truth = match truth {
            Truth::Classes(labels) => Truth::Classes(labels.into_iter().step_by(stride).collect()),
            Truth::Values(values) => Truth::Values(
                values.chunks(preprocessing.outputs()).step_by(stride).flatten().copied().collect(),
            ),
        };
        Ok(Self { rows: inputs.len() / width, inputs, target: preprocessing.target.clone(), truth })
    }

    pub fn evaluate(&self, network: &Network, backend: &dyn Backend) -> gradless_core::Result<Evaluation> {
        let outputs = Predictor::new(backend, network, self.rows)?.outputs(&self.inputs)?;
        let outputs = outputs.iter().map(|&output| output as f32).collect();
        Ok(Evaluation::new(self.target.clone(), outputs, self.truth.clone()))
    }
}

/// A score against epochs.
pub(super) struct Curve {
    pub name: &'static str,
    pub sample: Sample,
    pub points: Vec<(f64, f64)>,
}

/// An observer that scores the network as it learns, and passes everything on to another.
pub struct Recorder<'a> {
    next: &'a mut dyn Observer,
    pub(super) backend: Box<dyn Backend>,
    /// That of the training rows, then that of any test rows.
    pub(super) curves: Vec<Curve>,
    pub(super) trials: Vec<Trial>,
    /// The length of the final run, once it has begun.
    epochs: Option<usize>,
    /// The time that scoring took, which is no part of training.
    pub spent: Duration,
}

impl<'a> Recorder<'a> {
    /// Samples the rows of a problem, to score them on `backend`.
    pub fn new(prepared: &Prepared, backend: Box<dyn Backend>, next: &'a mut dyn Observer) -> Result<Self> {
        let problem = prepared.problem;
        let tables = [("training rows", Some(&problem.train)), ("held-out rows", problem.test.as_ref())];
        let mut curves = Vec::new();
        for (name, table) in tables.into_iter().filter_map(|(name, table)| Some((name, table?))) {
            curves.push(Curve {
                name,
                sample: Sample::of(table, &prepared.preprocessing)?,
                points: Vec::new(),
            });
        }
        Ok(Self { next, backend, curves, trials: Vec::new(), epochs: None, spent: Duration::ZERO })
    }
}

impl Observer for Recorder<'_> {
    fn started(&mut self, epochs: usize, is_trial: bool) {
        self.epochs = (!is_trial).then_some(epochs);
        self.next.started(epochs, is_trial);
    }

    fn advanced(&mut self, progress: &mut Progress) -> gradless_core::Result<()> {
        let Progress { done, total, .. } = *progress;
        if let Some(epochs) = self.epochs
            && done * POINTS / total > self.curves[0].points.len()
        {
            let (network, began) = ((progress.network)()?, Instant::now());
            for curve in &mut self.curves {
                let score = curve.sample.evaluate(&network, &*self.backend)?.score();
                curve.points.push(((epochs * done) as f64 / total as f64, score));
            }
            self.spent += began.elapsed();
        }
        self.next.advanced(progress)
    }

    fn tried(&mut self, trial: Trial) {
        self.trials.push(trial);
        self.next.tried(trial);
    }
}
