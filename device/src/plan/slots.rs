//! Shares out program memory. Of a program that is too long for it, the start stays, and the rest
//! passes through a window at the top.

use super::{Routine, Step};

/// That window is one part in this many.
const WINDOW_PARTS: usize = 8;

/// How many slots the next segment may have, after so many are `used`, in a program of about
/// `total`.
pub(super) fn segment_room(memory: usize, total: usize, used: usize) -> usize {
    let window = memory / WINDOW_PARTS;
    if total <= memory { memory } else { (memory - window).saturating_sub(used).max(window) }
}

/// How many of the segments of these lengths stay, one after another from address 0. Each of the
/// others ends at the top.
pub(super) fn staying(memory: usize, lengths: &[usize]) -> usize {
    let (mut start, mut window) = (lengths.iter().sum::<usize>(), 0);
    let mut count = lengths.len();
    while count > 0 && start + window > memory {
        count -= 1;
        (start, window) = (start - lengths[count], window.max(lengths[count]));
    }
    count
}

/// Gives each segment its address.
pub(super) fn address_segments(routines: &mut [Routine], memory: usize) {
    let steps = routines.iter_mut().flat_map(|routine| &mut routine.steps);
    let segments: Vec<_> =
        steps.filter_map(|step| if let Step::Run(segment) = step { Some(segment) } else { None }).collect();
    let lengths: Vec<_> = segments.iter().map(|segment| segment.slots().len()).collect();
    let (staying, mut next) = (staying(memory, &lengths), 0);
    for (index, (segment, len)) in segments.into_iter().zip(lengths).enumerate() {
        segment.address = if index < staying { next } else { memory - len };
        next += len;
    }
}
