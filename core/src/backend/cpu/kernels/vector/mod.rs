//! The few vector operations that the kernels are written in.

#[cfg(target_arch = "x86_64")]
pub mod avx2;
#[cfg(target_arch = "x86_64")]
pub mod avx512;
pub mod portable;

use super::super::task::LANES;
use super::Job;
use super::memory::{Line, each_lane};

/// A [`Line`] in registers: 16 lanes, each an `i32` or a pair of words.
pub trait Vector: Copy {
    /// Whether there are registers for 8 rows of two panels' sums, or only for 4 rows of one.
    const MANY_REGISTERS: bool;

    /// Runs `job` in a function that may use these instructions.
    fn enter(job: impl Job) -> u64;

    fn from_lanes(lanes: [i32; LANES]) -> Self;
    fn lanes(self) -> [i32; LANES];
    fn splat(lane: i32) -> Self;
    fn load(line: &Line) -> Self;
    fn store(self, line: &Line);

    /// Wraps.
    fn add(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn max_unsigned(self, other: Self) -> Self;
    /// Each lane, arithmetically, by its own count.
    fn shift(self, counts: Self) -> Self;
    /// The sum of each lane's two products of words. Wraps.
    fn dot(self, other: Self) -> Self;
    /// `self + a.dot(b)`.
    #[inline(always)]
    fn add_dot(self, a: Self, b: Self) -> Self {
        self.add(a.dot(b))
    }
    /// `self + words.dot(words)`, unsigned. Once a lane has reached `i32::MAX`, it only stays there or above.
    #[inline(always)]
    fn add_squares(self, words: Self) -> Self {
        self.max_unsigned(self.add_dot(words, words))
    }
    /// Saturates the lanes of two rows to words, and pairs them.
    fn narrow(even: Self, odd: Self) -> Self;

    /// Pairs the words of two rows.
    fn interleave(even: &[i16; LANES], odd: &[i16; LANES]) -> Self;
    /// Hints that a word will be read soon.
    #[inline(always)]
    fn prefetch(_word: *const i16) {}
    /// Each lane's entry of a table, by its lowest nine bits.
    #[inline(always)]
    fn look_up(self, table: &[u32; 512]) -> Self {
        let indices = self.lanes();
        Self::from_lanes(each_lane!(lane => table[indices[lane] as usize % 512] as i32))
    }

    /// Saturates.
    fn add_words(self, other: Self) -> Self;
    fn max_words(self, other: Self) -> Self;
    fn min_words(self, other: Self) -> Self;
    /// The upper half of each product.
    fn multiply_words(self, other: Self) -> Self;
    /// `positive` where this word is, and elsewhere `otherwise`.
    fn select_words(self, positive: Self, otherwise: Self) -> Self;
    fn shares_a_word(self, other: Self) -> bool;
    #[inline(always)]
    fn equals(self, other: Self) -> bool {
        self.lanes() == other.lanes()
    }
    /// A block of 16 by 16 words.
    fn transpose(block: [Self; 8]) -> [Self; 8];
    /// Each word's upper `bits` bits: the word over `2^(16 - bits)`, rounded down.
    fn upper_bits(self, bits: u32) -> Self;
}
