//! From files to a scored model.

mod class_weights;
mod options;
mod problem;
mod prune;

use std::time::{Duration, Instant};

use anyhow::Result;
pub use class_weights::ClassWeights;
use gradless_cluster::Traffic;
use gradless_core::admm::full::Lagrangian;
use gradless_core::backend::{Counters, DeviceCounters};
use gradless_core::train::{Observer, Rows, Settings};
use gradless_data::Preprocessing;
pub use options::{Hidden, TrainOptions};
pub use problem::Problem;

use crate::{Evaluation, Model, Recipe};

/// A trained model, its score and what it cost.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The model.
    pub model: Model,
    /// Its outputs on the test rows, if there are any.
    pub evaluation: Option<Evaluation>,
    /// Rows that went through training, in trial runs too.
    pub rows_seen: u64,
    /// Saturations, and an accelerator's cycles.
    pub counters: Counters,
    /// The augmented Lagrangian over the run, from a method that has one.
    pub lagrangians: Vec<Lagrangian>,
    /// What this rank exchanged with the others.
    pub traffic: Traffic,
    /// The time to split, scale and encode the rows.
    pub preparing: Duration,
    /// The time to open the back end and train.
    pub fitting: Duration,
    /// The time to score the test rows.
    pub scoring: Duration,
}

impl Outcome {
    /// The time of everything but reading files and scoring.
    pub fn train_seconds(&self) -> f64 {
        (self.preparing + self.fitting).as_secs_f64()
    }

    /// On an accelerator, its useful multiplications over its multipliers times its cycles.
    pub fn utilisation(&self) -> Option<f64> {
        let device = self.counters.device.as_ref()?;
        Some(device.multiplications as f64 / (device.multipliers as f64 * device.cycles as f64))
    }

    /// What an accelerator counted, in a line.
    pub(crate) fn cycles_in_words(&self) -> Option<String> {
        let DeviceCounters { cycles, multipliers, .. } = self.counters.device.as_ref()?;
        let (each, busy) = (*cycles as f64 / self.rows_seen as f64, 100.0 * self.utilisation()?);
        Some(format!("{cycles} cycles, {each:.1} a row; {multipliers} multipliers, {busy:.1}% busy"))
    }
}

/// A [`Problem`] whose preprocessing has been learnt.
#[derive(Debug)]
pub struct Prepared<'a> {
    pub(crate) problem: &'a Problem,
    /// How cells become inputs.
    pub preprocessing: Preprocessing,
    elapsed: Duration,
}

impl Problem {
    /// Learns the preprocessing from the training rows, or takes that of the starting model.
    pub fn prepare(&self) -> Result<Prepared<'_>> {
        let began = Instant::now();
        let preprocessing = match &self.start {
            Some(model) => model.preprocessing().clone(),
            None => Preprocessing::fit(&self.train, &self.goal)?,
        };
        Ok(Prepared { problem: self, preprocessing, elapsed: self.splitting + began.elapsed() })
    }
}

impl Prepared<'_> {
    /// Trains a model, and scores it on the test rows. `&mut ()` observes nothing.
    pub fn train(&self, options: &TrainOptions, observer: &mut dyn Observer) -> Result<Outcome> {
        let (began, problem) = (Instant::now(), self.problem);
        let rows = &mut options.job.rows(&self.preprocessing, &problem.train, options.tile)?;
        let settings = self.settings(options, rows.own.class_counts())?;
        let encoding = began.elapsed();

        let backend = options.job.share(options.method.backend(&options.backend)?);
        let method = options.method.open(&backend, &settings, options.backend.threads())?;
        let trained = options.job.fit(&*method, rows, options, observer)?;
        let recipe = Recipe {
            method: options.method.name.to_string(),
            constants: options.method.all_constants()?,
            loss: method.loss(rows.shape())?,
            class_weights: settings.class_weights.clone(),
            epochs: trained.epochs,
            tile: method.settings().tile,
            seed: settings.seed,
            rows: rows.shape().rows,
            init: problem.start.as_ref().map(Model::weights_sha256),
        };
        let (mut network, mut preprocessing) = (trained.network, self.preprocessing.clone());
        if ["l1", "group"].iter().any(|penalty| recipe.constants[penalty].as_f64() > Some(0.0)) {
            prune::prune(&mut network, &mut preprocessing);
        }
        let model = Model::new(network, preprocessing, recipe)?;
        let fitting = began.elapsed() - encoding;

        let test = problem.test.as_ref().filter(|_| options.job.leads());
        let evaluation = test.map(|test| model.evaluate(test, &*options.backend.on_host()));
        Ok(Outcome {
            evaluation: evaluation.transpose()?,
            model,
            rows_seen: trained.rows_seen,
            counters: trained.counters,
            lagrangians: trained.lagrangians,
            traffic: backend.traffic(),
            preparing: self.elapsed + encoding,
            fitting,
            scoring: began.elapsed() - encoding - fitting,
        })
    }

    fn settings(&self, options: &TrainOptions, class_counts: &[usize]) -> Result<Settings> {
        let start = self.problem.start.as_ref();
        let class_weights = options
            .class_weights
            .as_ref()
            .map(|given| given.resolve(&self.preprocessing.target, class_counts));
        Ok(Settings {
            hidden: options.hidden.clone().unwrap_or_default().0,
            activation: options.activation.clone().unwrap_or(Settings::default().activation),
            loss: options.loss.or(start.map(|model| model.recipe().loss)),
            class_weights: class_weights.transpose()?,
            start: start.map(|model| model.network().clone()),
            tile: options.tile,
            seed: options.seed,
        })
    }
}

/// Reads the files that `options` names, trains a model and scores it.
pub fn train(options: &TrainOptions) -> Result<Outcome> {
    Problem::read(options)?.prepare()?.train(options, &mut ())
}
