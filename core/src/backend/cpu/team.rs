//! Threads that run their agendas side by side. Steps last microseconds, so they wait by spinning.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::thread::{self, JoinHandle};

use super::kernels::{InstructionSet, Memory};
use super::plan::Plan;
use crate::{Error, Result};

/// Tries before a waiting thread lets others have its core.
const SPINS: usize = 2000;
/// Further tries before an idle worker sleeps.
const YIELDS: usize = 500;

/// What one thread tells the others, on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Report {
    /// The run's number in the upper half, and the tasks done in it in the lower.
    progress: AtomicU64,
    saturations: AtomicU64,
}

#[derive(Default)]
#[repr(align(128))]
struct Order {
    run: AtomicU64,
    routine: AtomicUsize,
    stopped: AtomicBool,
}

struct Shared {
    instructions: InstructionSet,
    memory: Arc<Memory>,
    plans: Vec<Plan>,
    order: Order,
    reports: Vec<Report>,
}

impl Shared {
    /// Whether `thread` came to do `count` tasks of this run before the team stopped.
    fn wait_for(&self, thread: usize, run: u64, count: usize) -> bool {
        let wanted = run << 32 | count as u64;
        let mut tries = 0;
        while (self.reports[thread].progress.load(Acquire).wrapping_sub(wanted) as i64) < 0 {
            tries += 1;
            if tries < SPINS {
                std::hint::spin_loop();
            } else if self.order.stopped.load(Relaxed) {
                return false;
            } else {
                thread::yield_now();
            }
        }
        true
    }

    fn work(&self, thread: usize, run: u64, scratch: &mut [f32]) -> bool {
        let agenda = &self.plans[self.order.routine.load(Relaxed)].agendas[thread];
        let report = &self.reports[thread];
        for stint in &agenda.stints {
            if !stint.waits.iter().all(|&(other, count)| self.wait_for(other, run, count)) {
                return false;
            }
            let saturations = self.instructions.run(agenda.job(stint, self.memory.lines(), scratch));
            if saturations > 0 {
                report.saturations.fetch_add(saturations, Relaxed);
            }
            report.progress.store(run << 32 | stint.progress as u64, Release);
        }
        true
    }

    fn serve(&self, thread: usize, mut scratch: Vec<f32>) {
        /// Spares the others an endless wait if this thread panics.
        struct Leaving<'a>(&'a AtomicBool);
        impl Drop for Leaving<'_> {
            fn drop(&mut self) {
                self.0.store(true, Relaxed);
            }
        }
        let _leaving = Leaving(&self.order.stopped);
        let (mut done, mut tries) = (0, 0);
        while !self.order.stopped.load(Relaxed) {
            tries += 1;
            if self.order.run.load(Acquire) > done {
                (done, tries) = (done + 1, 0);
                if self.work(thread, done, &mut scratch) {
                    self.reports[thread].progress.store(done << 32 | u64::from(u32::MAX), Release);
                }
            } else if tries < SPINS {
                std::hint::spin_loop();
            } else if tries < SPINS + YIELDS {
                thread::yield_now();
            } else {
                thread::park();
            }
        }
    }
}

pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    thread::Builder::new()
        .spawn(work)
        .map_err(|error| Error::Failed(format!("cannot start a thread: {error}")))
}

/// The caller's thread and its workers.
pub struct Team {
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
}

impl Team {
    /// Starts a worker for each agenda after the first, as far as any plan has work for them.
    pub fn start(
        instructions: InstructionSet,
        memory: Arc<Memory>,
        plans: Vec<Plan>,
        scratch: &[f32],
    ) -> Result<Self> {
        let busy = |plan: &Plan| plan.agendas.iter().rposition(|agenda| !agenda.stints.is_empty());
        let threads = plans.iter().filter_map(busy).max().unwrap_or(0) + 1;
        let reports = (0..threads).map(|_| Report::default()).collect();
        let shared = Arc::new(Shared { instructions, memory, plans, order: Order::default(), reports });
        let mut team = Self { shared, workers: Vec::new() };
        for index in 1..threads {
            let (shared, scratch) = (team.shared.clone(), scratch.to_vec());
            team.workers.push(spawn(move || shared.serve(index, scratch))?);
        }
        Ok(team)
    }

    /// Roughly how long a routine takes, in cycles.
    pub fn cycles(&self, routine: usize) -> u64 {
        self.shared.plans[routine].cycles
    }

    pub fn run(&self, routine: usize, scratch: &mut [f32]) -> Result<()> {
        let shared = &*self.shared;
        let run = shared.order.run.load(Relaxed) + 1;
        shared.order.routine.store(routine, Relaxed);
        shared.order.run.store(run, Release);
        self.workers.iter().for_each(|worker| worker.thread().unpark());
        let all_ended =
            || (1..shared.reports.len()).all(|thread| shared.wait_for(thread, run, u32::MAX as usize));
        if shared.work(0, run, scratch) && all_ended() {
            Ok(())
        } else {
            Err(Error::Failed("a worker thread stopped".into()))
        }
    }

    pub fn saturations(&self) -> u64 {
        self.shared.reports.iter().map(|report| report.saturations.load(Relaxed)).sum()
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.shared.order.stopped.store(true, Relaxed);
        for worker in self.workers.drain(..) {
            worker.thread().unpark();
            // A panic there has already failed its run.
            let _ = worker.join();
        }
    }
}
