//! Bit formats that serve the RTL as signals and the host as encoders.

use crate::prelude::*;

/// A field of a format.
pub trait Field: Synth {
    /// The field that these bits encode.
    fn decode(bits: u64) -> Self;
}

impl Field for bool {
    fn decode(bits: u64) -> Self {
        bits != 0
    }
}

impl<const N: usize> Field for Bits<N> {
    fn decode(bits: u64) -> Self {
        bits.into()
    }
}

/// Defines a struct whose fields are packed from bit 0 upwards.
macro_rules! format_of_bits {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
        pub struct $name {
            $($(#[$about])* pub $field: $type,)+
        }

        impl<const N: usize> From<Bits<N>> for $name {
            fn from(bits: Bits<N>) -> Self {
                let mut rest = (0..N).map(|at| u64::from(bits.get_bit(at)));
                let mut take = |width| rest.by_ref().take(width).zip(0..).map(|(bit, at)| bit << at).sum();
                Self { $($field: $crate::isa::Field::decode(take(<$type>::BITS)),)+ }
            }
        }
    };
}

/// Defines an enum that is numbered from 0. Unused numbers act as the first variant.
macro_rules! codes {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, LogicState)]
        pub enum $name {
            $($(#[$about])* $variant,)+
        }

        impl $name {
            /// Every variant, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl $crate::isa::Field for $name {
            fn decode(bits: u64) -> Self {
                Self::ALL.get(bits as usize).copied().unwrap_or(Self::ALL[0])
            }
        }
    };
}

pub(crate) use {codes, format_of_bits};
