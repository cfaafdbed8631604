//! Rounding, scaling and saturation of 16-bit words.

/// Bits of an exact sum, sign included. [`MAX_DEPTH`] terms always fit.
pub const SUM_BITS: u32 = 56;
/// The most terms in one sum.
pub const MAX_DEPTH: usize = 1 << 24;
/// The largest right shift of a product's sums.
pub const MAX_PRODUCT_SHIFT: u32 = 47;
/// The largest right shift of an element-wise product.
pub const MAX_GAIN_SHIFT: u32 = 30;

/// `value / 2^shift`, to the nearest integer, halves upwards.
#[inline(always)]
pub fn round_shift(value: i64, shift: u32) -> i64 {
    (value + (1 << shift >> 1)) >> shift
}

/// The word nearest to `value`.
#[inline(always)]
pub fn saturate(value: i64) -> i16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// The word nearest to a real number. This is how a host loads a matrix.
#[inline(always)]
pub fn quantise(value: f64) -> i16 {
    value.round() as i16
}

/// Whether a result counts as a saturation: it lies at either end of the range.
#[inline(always)]
pub fn at_rail(word: i16) -> bool {
    word == i16::MAX || word == i16::MIN
}

#[inline(always)]
fn exponent(scalar: f32) -> i32 {
    (scalar.to_bits() >> 23 & 0xff) as i32 - 127
}

/// The shift that a product's `scale` stands for. Only the scalar's exponent is read.
#[inline(always)]
pub fn product_shift(scale: f32) -> u32 {
    (-exponent(scale)).clamp(0, MAX_PRODUCT_SHIFT as i32) as u32
}

/// A scalar as a multiplier takes it: `mantissa / 2^shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gain {
    /// The scalar's leading 15 bits, cut towards zero, with its sign.
    pub mantissa: i16,
    /// At most [`MAX_GAIN_SHIFT`].
    pub shift: u32,
}

impl Gain {
    /// Magnitudes from 2^15 act as 32767. Those under 2^-16 turn every word to zero.
    #[inline(always)]
    pub fn of(scalar: f32) -> Self {
        let bits = scalar.to_bits() as i32;
        let shift = 14 - exponent(scalar);
        let leading = (bits >> 9 & 0x3fff) | 0x4000;
        let magnitude = if shift < 0 { 0x7fff } else { leading };
        let magnitude = if shift > MAX_GAIN_SHIFT as i32 { 0 } else { magnitude };
        Self {
            mantissa: if bits < 0 { -magnitude } else { magnitude } as i16,
            shift: shift.clamp(0, MAX_GAIN_SHIFT as i32) as u32,
        }
    }

    /// `word` times the gain, rounded but not yet saturated.
    #[inline(always)]
    pub fn apply(self, word: i16) -> i32 {
        (i32::from(word) * i32::from(self.mantissa) + (1 << self.shift >> 1)) >> self.shift
    }
}

/// A scalar as the word that an element-wise map merges in: its gain applied to 1.
#[inline(always)]
pub fn from_scalar(scalar: f32) -> i16 {
    Gain::of(scalar).apply(1) as i16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_upwards_and_extremes_saturate() {
        assert_eq!([-3, -1, 1, 3].map(|v| round_shift(v, 1)), [-1, 0, 1, 2]);
        assert_eq!(round_shift(-7, 0), -7);
        assert_eq!(saturate(Gain::of(-1.0).apply(i16::MIN).into()), i16::MAX);
        assert_eq!(Gain::of(1e9).apply(-1), -32767);
        assert_eq!(Gain::of(1e-9).apply(i16::MIN), 0);
        assert_eq!([1.0, 0.25, 0.0, 8.0].map(product_shift), [0, 2, 47, 0]);
    }

    #[test]
    fn a_gain_keeps_fourteen_bits_and_every_integer() {
        for step in -160..150 {
            let scalar = 2f32.powf(step as f32 / 10.0);
            let exact = 30000.0 * f64::from(scalar);
            let error = f64::from(Gain::of(scalar).apply(30000)) - exact;
            assert!(error.abs() <= 0.5 + exact / 16384.0, "{scalar}");
        }
        assert!((-32767..=32767).all(|word| from_scalar(word.into()) == word));
    }
}
