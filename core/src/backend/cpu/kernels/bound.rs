//! Bounds that say over how many chunks of rows a product's sums stay within 32 bits.

use super::super::task::{CHUNK, LANES};
use super::Call;
use super::memory::Line;
use super::vector::Vector;

/// 2^31, less room for the rounding of the bounds.
pub const SAFE: f32 = 2.1e9;

/// Stores, for each chunk of a matrix, a bound on the norms of its columns.
#[inline(always)]
pub fn bound<V: Vector>(call: Call) {
    const BITS: u32 = 13;
    let (a, extent) = (call.strip(0), call.task.extent);
    let out = &call.memory[call.task.out..][..extent.chunks().div_ceil(LANES)];
    for chunk in 0..extent.chunks() {
        let (lines, mut most) = (chunk * CHUNK..extent.pairs().min((chunk + 1) * CHUNK), V::splat(0));
        for panel in 0..extent.panels() {
            // Two sums at once hide the multiplier's latency.
            let (mut sums, (twos, rest)) = ([V::splat(0); 2], a.panel(panel)[lines.clone()].as_chunks::<2>());
            for lines in twos {
                for (sum, line) in sums.iter_mut().zip(lines) {
                    *sum = sum.add_dot(V::load(line).upper_bits(BITS), V::load(line).upper_bits(BITS));
                }
            }
            for line in rest {
                sums[0] = sums[0].add_dot(V::load(line).upper_bits(BITS), V::load(line).upper_bits(BITS));
            }
            most = most.max_unsigned(sums[0].add(sums[1]));
        }
        let mut upper = 0;
        for lane in most.lanes() {
            upper = upper.max(lane);
        }
        // The dropped bits are worth less than 1 in each word.
        let norm = ((upper as f32).sqrt() + (2.0 * CHUNK as f32).sqrt()) * (1 << (16 - BITS)) as f32;
        out[chunk / LANES].0[chunk % LANES].set(norm.to_bits() as i32);
    }
}

/// What the sums of a part of `a` with a part of `b` can reach.
#[derive(Clone, Copy)]
pub struct Bounds<'a> {
    pub a: &'a [Line],
    pub b: &'a [Line],
    pub chunks: usize,
}

impl Bounds<'_> {
    /// The end of the longest run of chunks from `first` whose sums stay under `limit`.
    #[inline(always)]
    pub fn safe_until(self, first: usize, mut limit: f32) -> usize {
        for chunk in first..self.chunks {
            limit -=
                self.a[chunk / LANES].scalar(chunk % LANES) * self.b[chunk / LANES].scalar(chunk % LANES);
            if limit <= 0.0 {
                return chunk;
            }
        }
        self.chunks
    }
}
