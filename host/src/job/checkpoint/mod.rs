//! Saves a run as it goes, and takes it up again.
//!
//! [`gradless_core::train::fit`] makes several runs, and chooses each from the results of those
//! before. A checkpoint holds the results of the finished runs, which are handed back at once, and
//! the variables of the one in hand.

mod file;
mod identity;
mod schedule;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use file::{Checkpoint, Finished, Unfinished};
use gradless_cluster::Ranks;
use gradless_core::Error;
use gradless_core::backend::Machine;
use gradless_core::program::Program;
use gradless_core::train::{Keeper, Method, Observer, Rows, Settings, Trained};
pub use identity::Identity;
use schedule::{Due, Schedule};

use super::Job;
use crate::output;

const INTERVAL: Duration = Duration::from_secs(30);

/// Where and how often a run saves its state.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Checkpoints", about = None, long_about = None)]
pub struct CheckpointOptions {
    /// Save the run's state here at intervals, on Ctrl-C and on SIGTERM
    #[arg(long = "checkpoint", id = "checkpoint", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Seconds between checkpoints [default: 30]
    #[arg(long = "checkpoint-every", value_name = "SECONDS", value_parser = seconds, requires = "checkpoint")]
    pub interval: Option<Duration>,
    /// Go on from the checkpoint, to the same weights as an unbroken run
    #[arg(long, requires = "checkpoint")]
    pub resume: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected seconds, such as 60")
}

/// A method whose runs are saved, or answered from what was saved.
pub struct Checkpointed<'a> {
    method: &'a dyn Method,
    keeping: RefCell<Keeping<'a>>,
}

struct Keeping<'a> {
    path: &'a Path,
    ranks: &'a dyn Ranks,
    checkpoint: Checkpoint,
    /// The runs that have been asked for so far.
    runs: usize,
    /// The saturations of the run in hand before it was taken up.
    earlier_saturations: u64,
    schedule: Schedule,
}

/// Rank 0 reads the checkpoint for all, so no other machine needs to see the file.
fn find(path: &Path, job: &Job) -> Result<Option<Checkpoint>> {
    let is_there = job.leads() && path.exists();
    let bytes = if is_there { file::read(path)? } else { Vec::new() };
    let bytes = job.ranks.gather(&bytes, usize::MAX).swap_remove(0);
    (!bytes.is_empty()).then(|| Checkpoint::from_bytes(&bytes)).transpose()
}

impl<'a> Checkpointed<'a> {
    pub fn open(method: &'a dyn Method, path: &'a Path, job: &'a Job, identity: Identity) -> Result<Self> {
        let (options, name) = (&job.checkpoint, path.display());
        let checkpoint = match find(path, job).with_context(|| name.to_string())? {
            Some(found) if options.resume => {
                if let Some(difference) = found.identity.difference(&identity) {
                    bail!("cannot resume from {name}: it was made with {difference}");
                }
                found
            }
            Some(Checkpoint { is_complete: false, .. }) => {
                bail!("{name} holds an unfinished run; pass --resume, or delete it to start again")
            }
            _ => Checkpoint::new(identity),
        };
        if options.resume && job.leads() {
            output::print_notes(&[format!("{name}: {}", checkpoint.describe())]);
        }
        let schedule = Schedule::start(options.interval.unwrap_or(INTERVAL));
        let keeping =
            Keeping { path, ranks: &*job.ranks, checkpoint, runs: 0, earlier_saturations: 0, schedule };
        Ok(Self { method, keeping: RefCell::new(keeping) })
    }

    /// Saves the results of all runs, so that they survive a failure to save the model.
    pub fn finish(self) -> Result<()> {
        let mut keeping = self.keeping.into_inner();
        keeping.checkpoint.is_complete = true;
        keeping.save()
    }
}

impl Method for Checkpointed<'_> {
    fn settings(&self) -> &Settings {
        self.method.settings()
    }

    fn epochs_to_try(&self, rows: usize) -> Vec<usize> {
        self.method.epochs_to_try(rows)
    }

    fn train(
        &self,
        rows: &mut dyn Rows,
        epochs: usize,
        observer: &mut dyn Observer,
    ) -> gradless_core::Result<Trained> {
        let keeping = &mut *self.keeping.borrow_mut();
        keeping.runs += 1;
        if let Some(finished) = keeping.checkpoint.finished.get(keeping.runs - 1) {
            return finished.trained().map_err(failed);
        }
        let mut trained = self.method.train_with(rows, epochs, observer, keeping)?;
        trained.counters.saturations += std::mem::take(&mut keeping.earlier_saturations);
        keeping.checkpoint.finished.push(Finished::of(&trained));
        Ok(trained)
    }
}

fn failed(error: anyhow::Error) -> Error {
    Error::Failed(format!("{error:#}"))
}

impl Keeping<'_> {
    fn save(&mut self) -> Result<()> {
        if self.ranks.share().rank == 0 {
            output::write(self.path, self.checkpoint.to_bytes()?)?;
        }
        self.checkpoint.unfinished = None;
        self.schedule.saved();
        Ok(())
    }

    fn save_run(
        &mut self,
        due: Due,
        done: usize,
        program: &Program,
        machine: &mut dyn Machine,
    ) -> Result<()> {
        let saturations = self.earlier_saturations + machine.counters()?.saturations;
        self.checkpoint.unfinished = Some(Unfinished::read(done, saturations, program, machine)?);
        self.save()?;
        ensure!(due != Due::Stop, "interrupted; add --resume to go on from {}", self.path.display());
        Ok(())
    }
}

impl Keeper for Keeping<'_> {
    fn restore(&mut self, program: &Program, machine: &mut dyn Machine) -> gradless_core::Result<usize> {
        let Some(run) = self.checkpoint.unfinished.take() else { return Ok(0) };
        run.write(program, machine)
            .with_context(|| format!("cannot resume from {}", self.path.display()))
            .map_err(failed)?;
        self.earlier_saturations = run.saturations;
        Ok(run.done)
    }

    fn reached(
        &mut self,
        done: usize,
        program: &Program,
        machine: &mut dyn Machine,
    ) -> gradless_core::Result<()> {
        match self.schedule.due(self.ranks) {
            Some(due) => self.save_run(due, done, program, machine).map_err(failed),
            None => Ok(()),
        }
    }
}
