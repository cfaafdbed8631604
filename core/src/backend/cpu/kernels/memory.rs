//! The one block of lines in which every buffer lies.

use std::cell::Cell;

use super::super::task::LANES;
use crate::{Error, Result};

/// One vector in memory. Its lanes are cells because a task may write the buffer that it reads.
#[derive(Clone, Debug, Default)]
#[repr(C, align(64))]
pub struct Line(pub [Cell<i32>; LANES]);

/// An array with one element for each lane, from a plain loop that the compiler vectorises.
macro_rules! each_lane {
    ($lane:ident => $value:expr) => {{
        let mut lanes = [Default::default(); LANES];
        for $lane in 0..LANES {
            let value = $value;
            *lanes.get_mut($lane).expect("a lane") = value;
        }
        lanes
    }};
}
pub(super) use each_lane;

impl Line {
    #[inline(always)]
    pub fn get(&self) -> [i32; LANES] {
        each_lane!(lane => self.0[lane].get())
    }

    #[inline(always)]
    pub fn set(&self, lanes: [i32; LANES]) {
        for (cell, value) in self.0.iter().zip(lanes) {
            cell.set(value);
        }
    }

    #[inline(always)]
    pub fn scalar(&self, lane: usize) -> f32 {
        f32::from_bits(self.0[lane].get() as u32)
    }

    #[inline(always)]
    pub fn scalars(&self) -> [f32; LANES] {
        each_lane!(lane => self.scalar(lane))
    }

    #[inline(always)]
    pub fn set_scalars(&self, scalars: [f32; LANES]) {
        self.set(each_lane!(lane => scalars[lane].to_bits() as i32));
    }

    /// Stores a single scalar, which stands for any number of equal ones.
    #[inline(always)]
    pub fn splat(&self, scalar: f32) {
        self.set_scalars([scalar; LANES]);
    }
}

/// Stores row `row` of a panel of exact sums.
#[inline(always)]
pub fn set_exact(panel: &[Line], row: usize, sums: [i64; LANES]) {
    panel[2 * row].set(each_lane!(lane => sums[lane] as i32));
    panel[2 * row + 1].set(each_lane!(lane => (sums[lane] >> 32) as i32));
}

/// Loads what [`set_exact`] stored.
pub fn exact(panel: &[Line], row: usize) -> [i64; LANES] {
    let (lower, upper) = (panel[2 * row].get(), panel[2 * row + 1].get());
    each_lane!(lane => i64::from(upper[lane]) << 32 | i64::from(lower[lane] as u32))
}

/// The lane that holds a word of an even row and one of the odd row after it.
#[inline(always)]
pub fn pair(even: i16, odd: i16) -> i32 {
    i32::from(even as u16) | i32::from(odd) << 16
}

/// The two words of a lane.
#[inline(always)]
pub fn unpair(lane: i32) -> [i16; 2] {
    [lane as i16, (lane >> 16) as i16]
}

/// Lines that threads share.
pub struct Memory(Vec<Line>);

// SAFETY: a thread touches only the buffers of the task that it runs. `plan::assign` makes it wait,
// through acquire and release on the team's counters, for every earlier task of another thread that
// writes one of them or reads the one it writes. The host's calls come between runs.
unsafe impl Sync for Memory {}

impl Memory {
    /// `lines` lines of zeros.
    pub fn new(lines: usize) -> Result<Self> {
        let mut all = Vec::new();
        // Scalar steps number lines in 32 bits.
        if u32::try_from(lines).is_err() || all.try_reserve_exact(lines).is_err() {
            return Err(Error::Failed(format!(
                "cannot get {} MB of memory",
                (lines * size_of::<Line>()) >> 20
            )));
        }
        all.resize(lines, Line::default());
        Ok(Self(all))
    }

    #[inline(always)]
    pub fn lines(&self) -> &[Line] {
        &self.0
    }
}
