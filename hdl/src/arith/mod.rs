//! Signed and floating-point arithmetic, written in Verilog because rust-hdl mistranslates it.
//!
//! Each leaf is a pipeline that takes new operands in every cycle. `gradless_core::arith` defines
//! what they compute.

mod multiplier;

pub use multiplier::Multiplier;

use crate::isa::SUM_BITS;
use crate::prelude::*;

/// An accumulator's value.
pub type Sum = Bits<SUM_BITS>;

/// Defines a block with a clock, these ports, and the body in a Verilog file.
macro_rules! leaf {
    ($(#[$doc:meta])* $name:ident $(<$n:ident>)?, $file:literal,
        in { $($input:ident: $from:ty),+ }, out { $($output:ident: $to:ty),+ }) => {
        $(#[$doc])*
        #[derive(LogicBlock, Default)]
        pub struct $name $(<const $n: usize>)? {
            pub clock: Signal<In, Clock>,
            $(pub $input: Signal<In, $from>,)+
            $(pub $output: Signal<Out, $to>,)+
        }

        impl $(<const $n: usize>)? Logic for $name $(<$n>)? {
            fn update(&mut self) {}

            fn connect(&mut self) {
                $(self.$output.connect();)+
            }

            fn hdl(&self) -> Verilog {
                let parts = [$(&format!("localparam {} = {};\n", stringify!($n), $n),)? include_str!($file)];
                Verilog::Custom(parts.concat())
            }
        }
    };
}

leaf! {
    /// Adds `term` to `sum` while `enable` is set. `clear` overrides it.
    Accumulator, "accumulator.v", in { term: Bits<32>, enable: Bit, clear: Bit }, out { sum: Sum }
}

leaf! {
    /// `word = saturate(round(value / 2^shift) + term)` in five cycles; `term` comes three cycles
    /// after the rest. With `raw` the result is the 16 bits at `shift` instead.
    Narrow<N>, "narrow.v",
    in { value: Bits<N>, shift: Bits<6>, raw: Bit, term: Bits<16> }, out { word: Bits<16> }
}

leaf! {
    /// A scalar as a gain and as a product's shift, in four cycles. `word` is the gain's mantissa, or
    /// the scalar's own value where `as_word` is set three cycles after it.
    GainDecoder, "gain.v",
    in { scalar: Bits<32>, as_word: Bit }, out { word: Bits<16>, shift: Bits<5>, scale: Bits<6> }
}

leaf! {
    /// The exact `a + b`, or the operand that a comparison picks, in four cycles. The result is in
    /// the form that [`Normaliser`] takes.
    FloatAdder, "float_adder.v",
    in { a: Bits<32>, b: Bits<32>, subtract: Bit, larger: Bit, smaller: Bit, above: Bit, power_of_two: Bit },
    out { negative: Bit, exponent: Bits<10>, magnitude: Bits<50> }
}

leaf! {
    /// The scalar nearest to `magnitude 2^(exponent - 176)`, in six cycles. `exponent` is signed.
    Normaliser, "normaliser.v",
    in { negative: Bit, exponent: Bits<10>, magnitude: Bits<50> }, out { scalar: Bits<32> }
}
