//! Plain arrays, for any CPU.

use super::super::memory::{Line, each_lane, pair, unpair};
use super::{Job, LANES, Vector};
use crate::arith::word::saturate;

#[derive(Clone, Copy)]
pub struct Portable([i32; LANES]);

impl Portable {
    #[inline(always)]
    fn words(self) -> [i16; 2 * LANES] {
        bytemuck::cast(self.0)
    }

    #[inline(always)]
    fn zip_words(self, other: Self, merge: impl Fn(i16, i16) -> i16) -> Self {
        let mut words = self.words();
        words.iter_mut().zip(other.words()).for_each(|(word, other)| *word = merge(*word, other));
        Self(bytemuck::cast(words))
    }
}

impl Vector for Portable {
    const MANY_REGISTERS: bool = false;

    #[inline(never)]
    fn enter(job: impl Job) -> u64 {
        job.run::<Self>()
    }

    #[inline(always)]
    fn from_lanes(lanes: [i32; LANES]) -> Self {
        Self(lanes)
    }

    #[inline(always)]
    fn lanes(self) -> [i32; LANES] {
        self.0
    }

    #[inline(always)]
    fn splat(lane: i32) -> Self {
        Self([lane; LANES])
    }

    #[inline(always)]
    fn load(line: &Line) -> Self {
        Self(line.get())
    }

    #[inline(always)]
    fn store(self, line: &Line) {
        line.set(self.0);
    }

    #[inline(always)]
    fn max_unsigned(self, other: Self) -> Self {
        Self(each_lane!(lane => (self.0[lane] as u32).max(other.0[lane] as u32) as i32))
    }

    #[inline(always)]
    fn upper_bits(self, bits: u32) -> Self {
        self.zip_words(self, |word, _| word >> (16 - bits))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(each_lane!(lane => self.0[lane].wrapping_add(other.0[lane])))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(each_lane!(lane => self.0[lane] & other.0[lane]))
    }

    #[inline(always)]
    fn shift(self, counts: Self) -> Self {
        Self(each_lane!(lane => self.0[lane] >> counts.0[lane]))
    }

    #[inline(always)]
    fn dot(self, other: Self) -> Self {
        let (a, b) = (self.words(), other.words());
        let product = |at: usize| i32::from(a[at]) * i32::from(b[at]);
        Self(each_lane!(lane => product(2 * lane).wrapping_add(product(2 * lane + 1))))
    }

    #[inline(always)]
    fn narrow(even: Self, odd: Self) -> Self {
        Self(each_lane!(lane => pair(saturate(even.0[lane].into()), saturate(odd.0[lane].into()))))
    }

    #[inline(always)]
    fn interleave(even: &[i16; LANES], odd: &[i16; LANES]) -> Self {
        Self(each_lane!(lane => pair(even[lane], odd[lane])))
    }

    #[inline(always)]
    fn add_words(self, other: Self) -> Self {
        self.zip_words(other, i16::saturating_add)
    }

    #[inline(always)]
    fn max_words(self, other: Self) -> Self {
        self.zip_words(other, i16::max)
    }

    #[inline(always)]
    fn min_words(self, other: Self) -> Self {
        self.zip_words(other, i16::min)
    }

    #[inline(always)]
    fn multiply_words(self, other: Self) -> Self {
        self.zip_words(other, |a, b| ((i32::from(a) * i32::from(b)) >> 16) as i16)
    }

    #[inline(always)]
    fn select_words(self, positive: Self, otherwise: Self) -> Self {
        let chosen = self.zip_words(positive, |test, word| if test > 0 { word } else { 0 });
        chosen.add_words(self.zip_words(otherwise, |test, word| if test > 0 { 0 } else { word }))
    }

    #[inline(always)]
    fn shares_a_word(self, other: Self) -> bool {
        self.zip_words(other, |a, b| i16::from(a == b)).0 != [0; LANES]
    }

    #[inline(always)]
    fn transpose(block: [Self; 8]) -> [Self; 8] {
        let word = |row: usize, column: usize| unpair(block[row / 2].0[column])[row % 2];
        std::array::from_fn(|line| {
            Self(each_lane!(row => pair(word(row, 2 * line), word(row, 2 * line + 1))))
        })
    }
}
