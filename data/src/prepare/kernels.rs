//! The vector loops over a block's plain cells.
//!
//! Rows are often narrower than a few vectors, so the loops take a strip of rows at a time, with
//! each column's parameters repeated to the strip's length.

use super::CLIP;
use crate::table::strip_length;
use multiversion::multiversion;

/// Adding this to a small `f64` rounds it, ties to even, and leaves the result in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// A stored cell.
pub trait Stored: Copy + PartialOrd + Into<f64> {
    /// The least and the greatest value.
    const RANGE: (Self, Self);
}

impl Stored for u8 {
    const RANGE: (Self, Self) = (0, 255);
}

impl Stored for f32 {
    const RANGE: (Self, Self) = (f32::NEG_INFINITY, f32::INFINITY);
}

/// A parameter of each column, repeated along a strip.
pub fn along_strip<T: Copy>(width: usize, parameter: impl Fn(usize) -> T) -> Vec<T> {
    (0..width).map(parameter).collect::<Vec<_>>().repeat(strip_length(width) / width)
}

/// `x` within `low` and `high`, written so that it compiles to a vector minimum and maximum.
#[inline(always)]
fn clamp(x: f64, low: f64, high: f64) -> f64 {
    let x = if x > low { x } else { low };
    if x < high { x } else { high }
}

/// The input word of a number.
#[inline(always)]
pub fn word(x: f64, centre: f64, gain: f64) -> i16 {
    (clamp((x - centre) * gain, -CLIP, CLIP) + ROUNDER).to_bits() as i16
}

/// The word nearest to `x`, if there is one.
#[inline(always)]
pub fn nearest_word(x: f64) -> Option<i16> {
    (x.abs() <= f64::from(i16::MAX)).then_some((x + ROUNDER).to_bits() as i16)
}

/// The nearest of the points that divide `low..=high` at `density` points a unit, counted from 0.
#[inline(always)]
pub fn grid_point(x: f64, low: f64, high: f64, density: f64) -> f64 {
    ((clamp(x, low, high) - low) * density + ROUNDER) - ROUNDER
}

/// The least and the greatest cell of each column.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub fn extremes<T: Stored>(cells: &[T], width: usize) -> Vec<(f64, f64)> {
    let length = strip_length(width);
    let (mut low, mut high) = (vec![T::RANGE.1; length], vec![T::RANGE.0; length]);
    for strip in cells.chunks(length) {
        for ((&x, low), high) in strip.iter().zip(&mut low).zip(&mut high) {
            *low = if x < *low { x } else { *low };
            *high = if x > *high { x } else { *high };
        }
    }
    let widen =
        |(least, greatest): (f64, f64), at: usize| (least.min(low[at].into()), greatest.max(high[at].into()));
    (0..width)
        .map(|column| (column..length).step_by(width).fold((f64::INFINITY, f64::NEG_INFINITY), widen))
        .collect()
}

/// Adds up the bytes at each place of a strip, and their squares, for at most 2^16 strips.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub fn byte_moments(cells: &[u8], sums: &mut [u32], squares: &mut [u32]) {
    for strip in cells.chunks(sums.len()) {
        for ((&x, sum), square) in strip.iter().zip(&mut *sums).zip(&mut *squares) {
            *sum += u32::from(x);
            *square += u32::from(u16::from(x) * u16::from(x));
        }
    }
}

/// Adds up the [`grid_point`]s at each place of a strip, and their squares. These are whole
/// numbers far below 2^53, so the sums are exact.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub fn moments<T: Stored>(
    cells: &[T],
    low: &[f64],
    high: &[f64],
    density: &[f64],
    sums: &mut [f64],
    squares: &mut [f64],
) {
    for strip in cells.chunks(sums.len()) {
        let grids = low.iter().zip(high).zip(density);
        for (((&cell, ((&low, &high), &density)), sum), square) in
            strip.iter().zip(grids).zip(&mut *sums).zip(&mut *squares)
        {
            let point = grid_point(cell.into(), low, high, density);
            *sum += point;
            *square += point * point;
        }
    }
}

/// The [`word`]s of one strip.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub fn words<T: Stored>(strip: &[T], centres: &[f64], gains: &[f64], words: &mut [i16]) {
    for (((&cell, &centre), &gain), output) in strip.iter().zip(centres).zip(gains).zip(words) {
        *output = word(cell.into(), centre, gain);
    }
}

/// Has the kernel map fresh memory in one call, which is cheaper than a fault for each page.
/// Huge pages are not asked for: a virtual machine can take four times as long to supply them.
pub fn prefault(_words: &mut [i16]) {
    #[cfg(target_os = "linux")]
    {
        const PAGE: usize = 4_096;
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(_words);
        let skipped = bytes.as_ptr().align_offset(PAGE).min(bytes.len());
        let pages = &mut bytes[skipped..];
        // SAFETY: the range lies within `_words`, and this advice changes no contents.
        #[allow(unsafe_code)]
        unsafe {
            libc::madvise(pages.as_mut_ptr().cast(), pages.len() / PAGE * PAGE, libc::MADV_POPULATE_WRITE)
        };
    }
}
