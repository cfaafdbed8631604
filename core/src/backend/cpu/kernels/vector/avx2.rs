//! AVX2: a line is two registers.

use std::arch::x86_64::*;

use super::super::memory::{Line, each_lane};
use super::{Job, LANES, Vector};

/// Only code that runs after `InstructionSet::is_available` names this type.
#[derive(Clone, Copy)]
pub struct Avx2([__m256i; 2]);

/// A vector from one expression for each half.
macro_rules! halves {
    ($half:ident => $call:expr) => {{
        let mut result = Avx2::from_lanes([0; LANES]);
        for $half in [0, 1] {
            // SAFETY: the CPU has these instructions, as the type says.
            result.0[$half] = unsafe { $call };
        }
        result
    }};
}

macro_rules! binary {
    ($($name:ident => $intrinsic:ident,)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            halves!(half => $intrinsic(self.0[half], other.0[half]))
        }
    )*};
}

impl Avx2 {
    #[inline(always)]
    fn shuffle_bytes(self, sources: [i32; 4]) -> Self {
        let sources = Self::from_lanes(each_lane!(lane => sources[lane % 4]));
        halves!(half => _mm256_shuffle_epi8(self.0[half], sources.0[half]))
    }
}

impl Vector for Avx2 {
    const MANY_REGISTERS: bool = false;

    #[inline(always)]
    fn enter(job: impl Job) -> u64 {
        #[target_feature(enable = "avx2")]
        #[inline(never)]
        fn enabled(job: impl Job) -> u64 {
            job.run::<Avx2>()
        }
        // SAFETY: the CPU has these instructions, as the type says.
        unsafe { enabled(job) }
    }

    binary! {
        add => _mm256_add_epi32,
        and => _mm256_and_si256,
        max_unsigned => _mm256_max_epu32,
        shift => _mm256_srav_epi32,
        dot => _mm256_madd_epi16,
        add_words => _mm256_adds_epi16,
        max_words => _mm256_max_epi16,
        min_words => _mm256_min_epi16,
        multiply_words => _mm256_mulhi_epi16,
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
        halves!(half => _mm256_set1_epi32(lane))
    }

    #[inline(always)]
    fn load(line: &Line) -> Self {
        // SAFETY: a line is as large as this type and more aligned, and any bits are valid.
        unsafe { line.0.as_ptr().cast::<Self>().read() }
    }

    #[inline(always)]
    fn store(self, line: &Line) {
        // SAFETY: as in `load`, and a line is made of cells.
        unsafe { line.0.as_ptr().cast::<Self>().cast_mut().write(self) }
    }

    #[inline(always)]
    fn narrow(even: Self, odd: Self) -> Self {
        let packed = halves!(half => _mm256_packs_epi32(even.0[half], odd.0[half]));
        packed.shuffle_bytes([0x0908_0100, 0x0b0a_0302, 0x0d0c_0504, 0x0f0e_0706])
    }

    #[inline(always)]
    fn interleave(even: &[i16; LANES], odd: &[i16; LANES]) -> Self {
        let (even, odd): ([__m128i; 2], [__m128i; 2]) = (bytemuck::cast(*even), bytemuck::cast(*odd));
        halves!(half => _mm256_or_si256(_mm256_cvtepu16_epi32(even[half]), _mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(odd[half]))))
    }

    #[inline(always)]
    fn prefetch(word: *const i16) {
        // SAFETY: every x86-64 CPU has it, and it reads nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(word.cast()) }
    }

    #[inline(always)]
    fn upper_bits(self, bits: u32) -> Self {
        halves!(half => _mm256_sra_epi16(self.0[half], _mm_cvtsi32_si128(16 - bits as i32)))
    }

    #[inline(always)]
    fn select_words(self, positive: Self, otherwise: Self) -> Self {
        let mask = halves!(half => _mm256_cmpgt_epi16(self.0[half], _mm256_setzero_si256()));
        halves!(half => _mm256_blendv_epi8(otherwise.0[half], positive.0[half], mask.0[half]))
    }

    #[inline(always)]
    fn shares_a_word(self, other: Self) -> bool {
        halves!(half => _mm256_cmpeq_epi16(self.0[half], other.0[half])).lanes() != [0; LANES]
    }

    #[inline(always)]
    fn transpose(block: [Self; 8]) -> [Self; 8] {
        // Four words are a block of 2 by 2. Each is moved whole, and then transposed by a shuffle.
        let mut result = block;
        for side in 0..2 {
            for odd in 0..2 {
                let mut zipped = [block[0]; 2];
                for (zipped, first) in zipped.iter_mut().zip([0, 2]) {
                    *zipped = halves!(half => {
                        let (a, b) = (block[4 * half + first].0[side], block[4 * half + first + 1].0[side]);
                        if odd == 0 { _mm256_unpacklo_epi64(a, b) } else { _mm256_unpackhi_epi64(a, b) }
                    })
                    .shuffle_bytes([0x0504_0100, 0x0706_0302, 0x0d0c_0908, 0x0f0e_0b0a]);
                }
                let [Self(a), Self(b)] = zipped;
                result[4 * side + odd] = halves!(half => _mm256_permute2x128_si256::<0x20>(a[half], b[half]));
                result[4 * side + odd + 2] =
                    halves!(half => _mm256_permute2x128_si256::<0x31>(a[half], b[half]));
            }
        }
        result
    }
}
