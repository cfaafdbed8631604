//! How many bits the multipliers take.

use clap::ValueEnum;

/// The length of the words in every matrix product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum WordLength {
    /// 8 bits
    #[value(name = "8")]
    Eight,
    /// 12 bits
    #[value(name = "12")]
    Twelve,
    /// 16 bits
    #[value(name = "16")]
    Sixteen,
    /// No rounding
    Float,
}

impl WordLength {
    /// Its bits, sign included, unless it is floating point.
    pub fn bits(self) -> Option<u32> {
        match self {
            Self::Eight => Some(8),
            Self::Twelve => Some(12),
            Self::Sixteen => Some(16),
            Self::Float => None,
        }
    }
}
