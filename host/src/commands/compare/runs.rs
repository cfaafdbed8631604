//! Makes the runs. Each gives what `gradless train` gives with the same options and seed.

use std::sync::Once;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gradless_core::Error;
use gradless_core::network::Network;
use gradless_core::train::{Observer, Progress};
use indicatif::{ProgressBar, ProgressFinish};

use super::variants::Variant;
use crate::backend::BackendName;
use crate::method::MethodName;
use crate::{Evaluation, Problem, TrainOptions, output};

/// How many of each variant's runs are scored as they learn, for the report.
pub const FOLLOWED: usize = 5;
/// Points on a curve of score against time.
const POINTS: usize = 20;

/// What a run that did not diverge gave.
pub struct Run {
    pub score: f64,
    pub is_accuracy: bool,
    pub seconds: f64,
    pub epochs: usize,
    pub rows_seen: u64,
    pub saturations: u64,
    pub weights_sha256: String,
    /// Seconds and scores, if the run was followed.
    pub curve: Vec<(f64, f64)>,
}

/// For each variant, its runs in order of seed. A run that diverged is `None`.
pub fn run_all(
    variants: &[Variant],
    runs: usize,
    threads: usize,
    follow: bool,
) -> Result<Vec<Vec<Option<Run>>>> {
    // Runs that need all the threads, or the one device, take turns.
    let alone = variants.iter().any(|variant| {
        let TrainOptions { method, backend, .. } = &variant.options;
        method.name == MethodName::Hogwild
            || variant.value_of("threads").is_some()
            || !matches!(backend.backend, BackendName::Cpu | BackendName::Float)
    });
    let (total, next, notes) = (variants.len() * runs, AtomicUsize::new(0), Once::new());
    let bar = ProgressBar::new(total as u64).with_finish(ProgressFinish::AndClear);
    // Variants take turns, so that a change in the machine's load falls on all of them.
    let work = || {
        let (mut reader, mut made) = (Reader::default(), Vec::new());
        while let Ok(job) = next.fetch_update(Relaxed, Relaxed, |job| (job < total).then_some(job + 1)) {
            let (variant, index) = (&variants[job % variants.len()], job / variants.len());
            let mut options = variant.options.clone();
            options.seed = seed_of(variant, index);
            options.backend.threads = if alone { options.backend.threads } else { Some(1) };
            let result = reader.problem(&options).and_then(|problem| {
                notes.call_once(|| bar.suspend(|| output::print_notes(&problem.notes())));
                run(problem, &options, follow && index < FOLLOWED).with_context(|| variant.name.clone())
            });
            made.push((job, result.inspect_err(|_| next.store(total, Relaxed))));
            bar.inc(1);
        }
        made
    };
    let mut made: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> =
            (0..if alone { 1 } else { threads.min(total) }).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a run does not panic")).collect()
    });
    made.sort_by_key(|(job, _)| *job);
    let mut by_variant: Vec<Vec<_>> = variants.iter().map(|_| Vec::new()).collect();
    for (job, result) in made {
        by_variant[job % variants.len()].push(result?);
    }
    Ok(by_variant)
}

/// The seed of a variant's run.
pub fn seed_of(variant: &Variant, index: usize) -> u64 {
    variant.options.seed.wrapping_add(index as u64)
}

/// Keeps the last problem, since neighbouring runs mostly share it.
#[derive(Default)]
struct Reader(Option<(String, Problem)>);

impl Reader {
    fn problem(&mut self, options: &TrainOptions) -> Result<&Problem> {
        let TrainOptions { data, test, holdout, init, columns, seed, .. } = options;
        let key = format!("{:?}", (data, test, holdout, init, columns, test.is_none().then_some(seed)));
        self.0.take_if(|(old, _)| *old != key);
        let kept = self.0.take().map_or_else(|| Problem::read(options).map(|problem| (key, problem)), Ok)?;
        Ok(&self.0.insert(kept).1)
    }
}

fn run(problem: &Problem, options: &TrainOptions, follow: bool) -> Result<Option<Run>> {
    let mut snapshots = Snapshots::new(if follow { POINTS } else { 0 });
    let prepared = problem.prepare()?;
    let outcome = match prepared.train(options, &mut snapshots) {
        Err(error) if matches!(error.downcast_ref(), Some(Error::Diverged(_))) => return Ok(None),
        outcome => outcome?,
    };
    let (test, evaluation) =
        problem.test.as_ref().zip(outcome.evaluation.as_ref()).context("no rows to score on")?;
    let backend = options.backend.on_host();
    let point = |(time, network): &(Duration, Network)| {
        Ok((time.as_secs_f64(), Evaluation::of(network, &prepared.preprocessing, test, &*backend)?.score()))
    };
    Ok(Some(Run {
        score: evaluation.score(),
        is_accuracy: outcome.model.classes().is_some(),
        seconds: outcome.train_seconds() - snapshots.spent.as_secs_f64(),
        epochs: outcome.model.recipe().epochs,
        rows_seen: outcome.rows_seen,
        saturations: outcome.counters.saturations,
        weights_sha256: outcome.model.weights_sha256(),
        curve: snapshots.networks.iter().map(point).collect::<Result<_>>()?,
    }))
}

/// Copies the network now and then during the final run, to be scored once the clock has stopped.
struct Snapshots {
    points: usize,
    began: Instant,
    is_trial: bool,
    /// The time that copying took.
    spent: Duration,
    networks: Vec<(Duration, Network)>,
}

impl Snapshots {
    fn new(points: usize) -> Self {
        Self { points, began: Instant::now(), is_trial: false, spent: Duration::ZERO, networks: Vec::new() }
    }
}

impl Observer for Snapshots {
    fn started(&mut self, _epochs: usize, is_trial: bool) {
        self.is_trial = is_trial;
    }

    fn advanced(&mut self, progress: &mut Progress) -> gradless_core::Result<()> {
        // The points crowd towards the start, which a logarithmic time axis stretches.
        let due = ((progress.done as f64 / progress.total as f64).sqrt() * self.points as f64) as usize;
        if !self.is_trial && due > self.networks.len() {
            let reached = self.began.elapsed();
            self.networks.push((reached - self.spent, (progress.network)()?));
            self.spent += self.began.elapsed() - reached;
        }
        Ok(())
    }
}
