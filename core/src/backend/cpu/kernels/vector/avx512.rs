//! AVX-512 with VNNI: a line is one register.

use std::arch::x86_64::*;

use super::super::memory::{Line, each_lane, pair};
use super::{Job, LANES, Vector};

/// Only code that runs after `InstructionSet::is_available` names this type.
#[derive(Clone, Copy)]
pub struct Avx512(__m512i);

macro_rules! intrinsic {
    ($call:expr) => {
        // SAFETY: the CPU has these instructions, as the type says, and a pointer is to one whole
        // aligned line of cells.
        unsafe { $call }
    };
}

macro_rules! binary {
    ($($name:ident => $intrinsic:ident,)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            Self(intrinsic!($intrinsic(self.0, other.0)))
        }
    )*};
}

impl Avx512 {
    /// The last round of a transposition. It takes the 128 bits numbered `half` from each 256 of
    /// `self` and `other` in turn, and transposes every four words as a block of 2 by 2.
    #[inline(always)]
    fn zip(self, other: Self, half: usize) -> Self {
        let sources = Self::from_lanes(each_lane!(lane => {
            let first = (lane / 8 * 16 + lane / 4 % 2 * 32 + half * 8 + lane / 2 % 2 * 4 + lane % 2) as i16;
            pair(first, first + 2)
        }));
        Self(intrinsic!(_mm512_permutex2var_epi16(self.0, sources.0, other.0)))
    }

    /// Keeps, in each lane, the half of the candidates that a bit of its index names.
    #[inline(always)]
    fn halve<const ALL: usize, const HALF: usize>(self, found: [__m512i; ALL]) -> [__m512i; HALF] {
        let upper = intrinsic!(_mm512_test_epi32_mask(self.0, Self::splat(32 * HALF as i32).0));
        let mut kept = [self.0; HALF];
        for (index, kept) in kept.iter_mut().enumerate() {
            *kept = intrinsic!(_mm512_mask_blend_epi32(upper, found[index], found[index + HALF]));
        }
        kept
    }
}

impl Vector for Avx512 {
    const MANY_REGISTERS: bool = true;

    #[inline(always)]
    fn enter(job: impl Job) -> u64 {
        #[target_feature(enable = "avx512vnni,avx512bw,avx512dq,avx512vl")]
        #[inline(never)]
        fn enabled(job: impl Job) -> u64 {
            job.run::<Avx512>()
        }
        // SAFETY: the CPU has these instructions, as the type says.
        unsafe { enabled(job) }
    }

    binary! {
        add => _mm512_add_epi32,
        and => _mm512_and_si512,
        max_unsigned => _mm512_max_epu32,
        shift => _mm512_srav_epi32,
        dot => _mm512_madd_epi16,
        add_words => _mm512_adds_epi16,
        max_words => _mm512_max_epi16,
        min_words => _mm512_min_epi16,
        multiply_words => _mm512_mulhi_epi16,
    }

    #[inline(always)]
    fn from_lanes(lanes: [i32; LANES]) -> Self {
        Self(bytemuck::cast(lanes))
    }

    #[inline(always)]
    fn lanes(self) -> [i32; LANES] {
        bytemuck::cast(self.0)
    }

    #[inline(always)]
    fn splat(lane: i32) -> Self {
        Self(intrinsic!(_mm512_set1_epi32(lane)))
    }

    #[inline(always)]
    fn load(line: &Line) -> Self {
        Self(intrinsic!(_mm512_load_si512(line.0.as_ptr().cast())))
    }

    #[inline(always)]
    fn store(self, line: &Line) {
        intrinsic!(_mm512_store_si512(line.0.as_ptr().cast_mut().cast(), self.0));
    }

    #[inline(always)]
    fn add_dot(self, a: Self, b: Self) -> Self {
        Self(intrinsic!(_mm512_dpwssd_epi32(self.0, a.0, b.0)))
    }

    #[inline(always)]
    fn add_squares(self, words: Self) -> Self {
        Self(intrinsic!(_mm512_dpwssds_epi32(self.0, words.0, words.0)))
    }

    #[inline(always)]
    fn narrow(even: Self, odd: Self) -> Self {
        let interleave = Self::from_lanes(each_lane!(lane => 0x0908_0100 + 0x0202_0202 * (lane as i32 % 4)));
        Self(intrinsic!(_mm512_shuffle_epi8(_mm512_packs_epi32(even.0, odd.0), interleave.0)))
    }

    #[inline(always)]
    fn interleave(even: &[i16; LANES], odd: &[i16; LANES]) -> Self {
        let even = intrinsic!(_mm512_cvtepu16_epi32(bytemuck::cast(*even)));
        Self(intrinsic!(_mm512_or_si512(
            even,
            _mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(bytemuck::cast(*odd)))
        )))
    }

    #[inline(always)]
    fn prefetch(word: *const i16) {
        intrinsic!(_mm_prefetch::<_MM_HINT_T0>(word.cast()));
    }

    /// Permutes, which are several times faster than the gather instruction.
    #[inline(always)]
    fn look_up(self, table: &[u32; 512]) -> Self {
        let (table, mut found) = (table.as_chunks::<LANES>().0, [self.0; 16]);
        for (index, found) in found.iter_mut().enumerate() {
            let (low, high) = (bytemuck::cast(table[2 * index]), bytemuck::cast(table[2 * index + 1]));
            *found = intrinsic!(_mm512_permutex2var_epi32(low, self.0, high));
        }
        let [found] = self.halve(self.halve::<4, 2>(self.halve::<8, 4>(self.halve::<16, 8>(found))));
        Self(found)
    }

    #[inline(always)]
    fn upper_bits(self, bits: u32) -> Self {
        Self(intrinsic!(_mm512_sra_epi16(self.0, _mm_cvtsi32_si128(16 - bits as i32))))
    }

    #[inline(always)]
    fn select_words(self, positive: Self, otherwise: Self) -> Self {
        let mask = intrinsic!(_mm512_cmpgt_epi16_mask(self.0, _mm512_setzero_si512()));
        Self(intrinsic!(_mm512_mask_blend_epi16(mask, otherwise.0, positive.0)))
    }

    #[inline(always)]
    fn shares_a_word(self, other: Self) -> bool {
        intrinsic!(_mm512_cmpeq_epi16_mask(self.0, other.0)) != 0
    }

    #[inline(always)]
    fn equals(self, other: Self) -> bool {
        intrinsic!(_mm512_cmpneq_epi32_mask(self.0, other.0)) == 0
    }

    #[inline(always)]
    fn transpose(block: [Self; 8]) -> [Self; 8] {
        // Four words are a block of 2 by 2, so the lines are 8 by 8 of those.
        let mut out = block;
        for side in [0, 1] {
            let mut halves = [block[0].0; 4];
            for (index, half) in halves.iter_mut().enumerate() {
                let (upper, lower) = (block[index].0, block[index + 4].0);
                *half = intrinsic!(match side {
                    0 => _mm512_shuffle_i64x2::<0x44>(upper, lower),
                    _ => _mm512_shuffle_i64x2::<0xee>(upper, lower),
                });
            }
            let [a, b, c, d] = halves;
            let even = intrinsic!([Self(_mm512_unpacklo_epi64(a, b)), Self(_mm512_unpacklo_epi64(c, d))]);
            let odd = intrinsic!([Self(_mm512_unpackhi_epi64(a, b)), Self(_mm512_unpackhi_epi64(c, d))]);
            for (index, [first, second]) in [even, odd, even, odd].into_iter().enumerate() {
                out[4 * side + index] = first.zip(second, index / 2);
            }
        }
        out
    }
}
