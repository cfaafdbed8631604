//! Deciding, from the clock, whether threads pay.
//!
//! Threads that wait for each other are far slower than one when their cores are taken. Both ways
//! give the same bits, so a machine can change between them from run to run. Its routines change
//! together, since they share their data.

/// Seconds of the cost model's cycle.
pub const CYCLE: f64 = 0.25e-9;
/// Seconds that threads may lose before they are dropped.
const PATIENCE: f64 = 0.5e-3;
/// The most saved seconds that they may lose on top of that.
const MEMORY: f64 = 20e-3;
/// One thread then runs for this many times the loss.
const PENALTY: f64 = 20.0;

#[derive(Clone, Debug)]
pub struct Pace {
    /// Seconds of a run of each routine on one thread.
    alone: Vec<f64>,
    /// Seconds that threads have saved since they were last tried.
    saved: f64,
    /// Seconds until they are tried again.
    rest: f64,
}

impl Pace {
    pub fn new(cycles_alone: impl Iterator<Item = u64>) -> Self {
        Self { alone: cycles_alone.map(|cycles| cycles as f64 * CYCLE).collect(), saved: 0.0, rest: 0.0 }
    }

    pub fn wants_threads(&self) -> bool {
        self.rest <= 0.0
    }

    pub fn ran_alone(&mut self, routine: usize, seconds: f64) {
        // An interrupted run says little.
        let usual = &mut self.alone[routine];
        *usual += (seconds.min(2.0 * *usual) - *usual) / 4.0;
        self.rest -= seconds;
    }

    pub fn ran_threaded(&mut self, routine: usize, seconds: f64) {
        self.saved = (self.saved + self.alone[routine] - seconds).min(MEMORY);
        if self.saved < -PATIENCE {
            (self.rest, self.saved) = (-self.saved * PENALTY, 0.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds_of_many_runs(alone: f64, threaded: f64) -> f64 {
        let mut pace = Pace::new([100_000].into_iter());
        let run = |_| {
            let wants_threads = pace.wants_threads();
            if wants_threads {
                pace.ran_threaded(0, threaded)
            } else {
                pace.ran_alone(0, alone)
            }
            if wants_threads { threaded } else { alone }
        };
        (0..100_000).map(run).sum::<f64>() / 100_000.0
    }

    #[test]
    fn a_long_job_runs_at_nearly_the_better_speed() {
        for threaded in [55e-6, 90e-6, 150e-6, 8e-3] {
            assert!(seconds_of_many_runs(100e-6, threaded) < 1.06 * threaded.min(100e-6), "{threaded}");
        }
    }
}
