//! When to save. All ranks must save after the same step, so they decide together.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use gradless_cluster::Ranks;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Ranks confer about this often: seldom enough to cost nothing, and well within the second that
/// `mpirun` allows between SIGTERM and SIGKILL.
const BETWEEN_VOTES: Duration = Duration::from_millis(20);

/// Why the state is to be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    Interval,
    Stop,
}

pub struct Schedule {
    interval: Duration,
    saved: Instant,
    voted: Instant,
    steps_since_vote: usize,
    steps_between_votes: usize,
}

/// Set by Ctrl-C or SIGTERM, and whenever no run is listening. While it is set, they end the process.
static SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let signalled = Arc::new(AtomicBool::new(true));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, signalled.clone())
            .and_then(|_| flag::register(signal, signalled.clone()))
            .expect("these signals can be caught");
    }
    signalled
});

impl Schedule {
    /// Takes over Ctrl-C and SIGTERM until it is dropped.
    pub fn start(interval: Duration) -> Self {
        SIGNALLED.store(false, Ordering::Relaxed);
        let now = Instant::now();
        Self { interval, saved: now, voted: now, steps_since_vote: 0, steps_between_votes: 1 }
    }

    pub fn saved(&mut self) {
        self.saved = Instant::now();
    }

    /// Whether to save after the step just made.
    pub fn due(&mut self, ranks: &dyn Ranks) -> Option<Due> {
        self.steps_since_vote += 1;
        if self.steps_since_vote < self.steps_between_votes {
            return None;
        }
        let now = Instant::now();
        let mut votes = [
            SIGNALLED.load(Ordering::Relaxed),
            now - self.saved >= self.interval,
            now - self.voted >= BETWEEN_VOTES,
        ];
        if ranks.share().ranks > 1 {
            let all = ranks.gather(&votes.map(u8::from), usize::MAX);
            votes = [0, 1, 2].map(|question| all.iter().any(|votes| votes[question] != 0));
            self.steps_between_votes =
                if votes[2] { self.steps_between_votes.div_ceil(2) } else { 2 * self.steps_between_votes };
        }
        (self.voted, self.steps_since_vote) = (now, 0);
        match votes {
            [true, ..] => Some(Due::Stop),
            [_, true, _] => Some(Due::Interval),
            _ => None,
        }
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        SIGNALLED.store(true, Ordering::Relaxed);
    }
}
