//! The instructions in program memory.
//!
//! A panel is up to `width` columns of a matrix, stored one row to a line. Instructions work on
//! panels, and carry no interlock: the planner has fixed the cycle of each.

use super::{codes, format_of_bits};
use crate::prelude::*;

/// Bits of an instruction that one slot holds.
pub const PAYLOAD_BITS: usize = 50;
/// The longest pause after a slot.
pub const MAX_PAUSE: usize = (1 << 11) - 1;
/// The most elements of a [`Scalar`] instruction.
pub const MAX_SCALAR_RUN: usize = 128;

codes! {
    /// Which unit a slot starts.
    Unit {
        /// None. The payload becomes the upper bits of the next instruction.
        Prefix,
        Product,
        Vector,
        Stage,
        Scalar,
    }
}

format_of_bits! {
    /// An entry of program memory.
    Slot {
        payload: Bits<PAYLOAD_BITS>,
        /// Idle cycles before the next slot.
        pause: Bits<11>,
        unit: Unit,
    }
}

format_of_bits! {
    /// One panel of `saturate(round(A B >> staged scale) + bias)`, in tiles of the array's rows.
    Product {
        a: Bits<16>,
        /// What `a` moves by after the last line of a chunk: the distance between `A`'s panels, less
        /// `width - 1`. It is 1 when `transposed`.
        jump: Bits<16>,
        b: Bits<16>,
        bias: Bits<16>,
        out: Bits<16>,
        /// Tiles, less one.
        tiles: Bits<12>,
        /// Terms of each sum, less one.
        depth: Bits<12>,
        /// Cycles of a tile, less two; see [`super::timing::tile_period`].
        period: Bits<13>,
        /// The rows that the last tile has, as a mask.
        tail: Bits<8>,
        /// The columns whose saturations count, as a mask.
        counted: Bits<16>,
        /// `a` is one panel, whose columns become rows of the result: at most two tiles.
        transposed: Bit,
        /// The first tile takes the upper half of that panel.
        upper: Bit,
        biased: Bit,
        /// Stores each tile's exact sums instead: all its rows for each 16-bit slice in turn, the
        /// lowest first. Excludes `biased`.
        raw: Bit,
    }
}

format_of_bits! {
    /// One panel of `saturate(merge(round(a factor), term))`, or a reduction of `a factor` down its
    /// columns. With every flag clear the factor is 1, the term is 0 and the merge is a sum.
    Vector {
        a: Bits<16>,
        out: Bits<16>,
        b: Bits<16>,
        /// Rows, less one.
        rows: Bits<12>,
        /// The columns whose saturations count, as a mask.
        counted: Bits<16>,
        /// The right shift, unless the factor is staged.
        shift: Bits<5>,
        reads_b: Bit,
        factor_staged: Bit,
        factor_is_b: Bit,
        term_staged: Bit,
        term_is_b: Bit,
        /// Merges by the larger, or reduces to the largest.
        larger: Bit,
        smaller: Bit,
        /// Where `a` is not positive, the result fails.
        test_a: Bit,
        /// Where `b` is not positive, the result fails.
        test_b: Bit,
        /// A result that fails is not stored. Otherwise it is stored as zero.
        keep: Bit,
        /// Leaves a result in each lane for [`ScalarCode::CollectSum`], and stores nothing.
        reduce: Bit,
        /// Reads a page that holds an input, so the host may not write meanwhile.
        exclusive: Bit,
    }
}

format_of_bits! {
    /// Decodes scalars for the next [`Vector`] or [`Product`], one lane a cycle.
    Stage {
        address: Bits<12>,
        /// Lanes, less one. A single scalar goes to every lane.
        count: Bits<4>,
        /// They become the factors.
        factor: Bit,
        /// They become the terms. Excludes `factor`.
        term: Bit,
        /// It becomes the matrix engine's scale.
        scale: Bit,
    }
}

codes! {
    /// An operation of the scalar unit. The first eight are core's `ScalarOp`s.
    ScalarCode {
        Add,
        Sub,
        Mul,
        Max,
        Min,
        Above,
        Rsqrt,
        PowerOfTwo,
        /// Rounds the sums that the vector unit left.
        CollectSum,
        /// Converts the largest words that the vector unit left.
        CollectWord,
    }
}

format_of_bits! {
    /// `out[j] = code(a[j], b[j])`, one element a cycle.
    Scalar {
        a: Bits<12>,
        b: Bits<12>,
        out: Bits<12>,
        /// Elements, less one.
        count: Bits<7>,
        code: ScalarCode,
        /// `a` is one scalar for all elements.
        a_single: Bit,
        b_single: Bit,
        /// Takes the operands' magnitudes.
        magnitudes: Bit,
    }
}

/// An instruction for any unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction {
    Product(Product),
    Vector(Vector),
    Stage(Stage),
    Scalar(Scalar),
}

impl Unit {
    /// The slots of one of its instructions.
    pub fn slots(self) -> usize {
        let bits = match self {
            Self::Product => Product::BITS,
            Self::Vector => Vector::BITS,
            Self::Stage => Stage::BITS,
            Self::Scalar => Scalar::BITS,
            Self::Prefix => 1,
        };
        bits.div_ceil(PAYLOAD_BITS)
    }
}

impl Instruction {
    /// Its slots, with no pauses. The last one starts it.
    pub fn slots(self) -> Vec<Slot> {
        fn split<const N: usize>(unit: Unit, bits: Bits<N>) -> Vec<Slot> {
            let slot = |part: usize| {
                let range = part * PAYLOAD_BITS..N.min((part + 1) * PAYLOAD_BITS);
                let payload = range.rev().fold(0, |high, at| high << 1 | u64::from(bits.get_bit(at)));
                Slot {
                    payload: payload.into(),
                    pause: 0.into(),
                    unit: if part == 0 { unit } else { Unit::Prefix },
                }
            };
            (0..unit.slots()).rev().map(slot).collect()
        }
        match self {
            Self::Product(product) => split::<{ Product::BITS }>(Unit::Product, product.into()),
            Self::Vector(vector) => split::<{ Vector::BITS }>(Unit::Vector, vector.into()),
            Self::Stage(stage) => split::<{ Stage::BITS }>(Unit::Stage, stage.into()),
            Self::Scalar(scalar) => split::<{ Scalar::BITS }>(Unit::Scalar, scalar.into()),
        }
    }
}

impl Slot {
    /// Its two words, low word first.
    pub fn words(self) -> [u32; 2] {
        let bits = Bits::<64>::from(self).to_u64();
        [bits as u32, (bits >> 32) as u32]
    }
}
