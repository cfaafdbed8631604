//! Says whether the link or the array bounds a run.

use std::time::Duration;

use crate::plan::Cost;

/// The sentence for a step of this cost.
pub(super) fn describe(step: Cost, clock_mhz: u32, bytes_per_second: f64) -> String {
    let (array, link) = step.seconds_apart(clock_mhz, bytes_per_second);
    let bound = if link > array { "link" } else { "array" };
    let [array, link] = [array, link].map(Duration::from_secs_f64);
    let rate = bytes_per_second / 1e6;
    format!(
        "the {bound} bounds this run: a step takes {link:.1?} on the link at {rate:.2} MB/s, \
         and {array:.1?} in the array at {clock_mhz} MHz"
    )
}
