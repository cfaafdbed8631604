//! The progress bar, which shows only on a terminal and only once a run has lasted a moment.

use std::time::{Duration, Instant};

use gradless_core::Result;
use gradless_core::train::{Observer, Progress};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const BETWEEN_DRAWS: Duration = Duration::from_millis(100);

/// Draws the run in hand on standard error, and clears it when dropped.
pub struct Bar {
    bar: ProgressBar,
    drawn: Instant,
    /// What the run is called, until the bar shows it.
    pending: Option<String>,
}

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left");
        let bar = ProgressBar::no_length().with_style(style.expect("a valid template"));
        Self { bar: bar.with_finish(ProgressFinish::AndClear), drawn: Instant::now(), pending: None }
    }
}

impl Observer for Bar {
    fn started(&mut self, epochs: usize, is_trial: bool) {
        let (verb, plural) =
            (if is_trial { "trying" } else { "training" }, if epochs == 1 { "" } else { "s" });
        self.pending = Some(format!("{verb} {epochs} epoch{plural}"));
    }

    fn advanced(&mut self, progress: &mut Progress) -> Result<()> {
        if self.drawn.elapsed() >= BETWEEN_DRAWS {
            if let Some(name) = self.pending.take() {
                self.bar.set_length(progress.total as u64);
                self.bar.set_message(name);
                self.bar.reset();
            }
            self.bar.set_position(progress.done as u64);
            self.drawn = Instant::now();
        }
        Ok(())
    }
}
