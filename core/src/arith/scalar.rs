//! The per-column scalars: norms, rotations and the units of matrices.
//!
//! A scalar has the layout of an IEEE `f32` and rounds to nearest even. It is either +0 or has a
//! magnitude from [`SMALLEST`] to [`LARGEST`], so hardware needs no subnormal, infinity or NaN.

use serde::{Deserialize, Serialize};

/// 2^-100. A result that rounds to less becomes +0.
pub const SMALLEST: f32 = f32::from_bits((127 - 100) << 23);
/// 2^100. A result that rounds to more stops here.
pub const LARGEST: f32 = f32::from_bits((127 + 100) << 23);

/// Brings an `f32` result into the scalars' range.
#[inline(always)]
pub fn confine(value: f32) -> f32 {
    let magnitude = value.abs();
    let limited = if magnitude < LARGEST { magnitude } else { LARGEST };
    if magnitude >= SMALLEST { limited.copysign(value) } else { 0.0 }
}

/// The scalar nearest to a constant or to an exact sum.
#[inline(always)]
pub fn from_real(value: f64) -> f32 {
    confine(value as f32)
}

/// An operation of the scalar unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ScalarOp {
    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a * b`.
    Mul,
    /// The larger of `a` and `b`.
    Max,
    /// The smaller of `a` and `b`.
    Min,
    /// `a` where it exceeds `b`, else 0.
    Above,
    /// `1 / sqrt(a)`, or 0 unless `a` is positive: a vanished vector then stays zero.
    Rsqrt,
    /// `a` with its fraction bits cleared: the power of two at or below its magnitude.
    PowerOfTwo,
}

macro_rules! evaluate {
    ($op:expr, $a:expr, $b:expr, $rsqrt:expr, $power_of_two:expr) => {
        match $op {
            ScalarOp::Add => $a + $b,
            ScalarOp::Sub => $a - $b,
            ScalarOp::Mul => $a * $b,
            ScalarOp::Max if $a > $b => $a,
            ScalarOp::Min if $a < $b => $a,
            ScalarOp::Max | ScalarOp::Min => $b,
            ScalarOp::Above if $a > $b => $a,
            ScalarOp::Above => 0.0,
            ScalarOp::Rsqrt => $rsqrt,
            ScalarOp::PowerOfTwo => $power_of_two,
        }
    };
}

impl ScalarOp {
    /// The result on a fixed-point back end. Unary operations ignore `b`.
    #[inline(always)]
    pub fn fixed(self, a: f32, b: f32) -> f32 {
        confine(self.unconfined(a, b))
    }

    #[inline(always)]
    pub(crate) fn unconfined(self, a: f32, b: f32) -> f32 {
        evaluate!(self, a, b, rsqrt(a), f32::from_bits(a.to_bits() >> 23 << 23))
    }

    /// The result in double precision.
    #[inline]
    pub fn float(self, a: f64, b: f64) -> f64 {
        evaluate!(
            self,
            a,
            b,
            if a > 0.0 { a.sqrt().recip() } else { 0.0 },
            f64::from_bits(a.to_bits() >> 52 << 52)
        )
    }
}

/// Bits of an [`RSQRT_TABLE`] entry that hold the segment's drop; the 21 above hold its start.
pub const RSQRT_DROP_BITS: u32 = 11;

/// 1/sqrt on [1, 4) as 512 straight segments, indexed by the exponent's lowest bit and the
/// fraction's top 8. An entry is `start << 11 | drop`, both in steps of 2^-20.
pub static RSQRT_TABLE: [u32; 512] = {
    /// 2^20 / sqrt(n / 256), to nearest.
    const fn point(n: u64) -> u32 {
        ((1u64 << 50) / n).isqrt().div_ceil(2) as u32
    }
    let mut table = [0; 512];
    let mut index = 0;
    while index < 512 {
        // An odd biased exponent is an even power of two.
        let width = if index < 256 { 2 } else { 1 };
        let from = (256 + index as u64 % 256) * width;
        table[index] = point(from) << RSQRT_DROP_BITS | (point(from) - point(from + width));
        index += 1;
    }
    table
};

/// The integer reciprocal square root, within 5e-6 of the true value.
#[inline(always)]
pub fn rsqrt(value: f32) -> f32 {
    rsqrt_on(RSQRT_TABLE[rsqrt_segment(value)], value)
}

/// Which entry of [`RSQRT_TABLE`] serves `value`.
#[inline(always)]
pub(crate) fn rsqrt_segment(value: f32) -> usize {
    (value.to_bits() >> 15 & 511) as usize
}

/// The reciprocal square root, given that entry.
#[inline(always)]
pub(crate) fn rsqrt_on(entry: u32, value: f32) -> f32 {
    let bits = value.to_bits();
    let drop = entry & ((1 << RSQRT_DROP_BITS) - 1);
    // In (2^19, 2^20], so the conversion below is exact.
    let root = (entry >> RSQRT_DROP_BITS) - ((drop * (bits & 0x7fff)) >> 15);
    let half_exponent = ((bits >> 23 & 0xff) as i32 - 127) >> 1;
    let result = (root as i32 as f32).to_bits() as i32 - ((20 + half_exponent) << 23);
    if value > 0.0 { f32::from_bits(result as u32) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rsqrt_is_close_everywhere_and_exact_at_powers_of_four() {
        for bits in (SMALLEST.to_bits()..=LARGEST.to_bits()).step_by(9973) {
            let value = f32::from_bits(bits);
            let error = f64::from(rsqrt(value)) * f64::from(value).sqrt() - 1.0;
            assert!(error.abs() < 5e-6, "{value}: {error}");
        }
        assert_eq!([1.0, 4.0, 0.0625, 0.0, -1.0].map(rsqrt), [1.0, 0.5, 4.0, 0.0, 0.0]);
    }

    #[test]
    fn results_stay_in_range_and_zero_has_no_sign() {
        assert_eq!(ScalarOp::Mul.fixed(LARGEST, -LARGEST), -LARGEST);
        assert_eq!(ScalarOp::Mul.fixed(SMALLEST, -0.5).to_bits(), 0);
        assert_eq!(ScalarOp::Mul.fixed(-1.0, 0.0).to_bits(), 0);
    }
}
