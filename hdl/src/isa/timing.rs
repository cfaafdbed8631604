//! When an instruction touches what, in cycles after the one that starts it.
//!
//! The RTL's delay lines are built from these numbers, and the planner schedules by them. An entry
//! may be read from the cycle after the one that writes it, and written from the cycle after the
//! last that reads it. A slot starts `1 + pause` cycles after the one before.
//!
//! | Instruction | Cycle | Event |
//! |---|---|---|
//! | `Product` | 0 | takes the staged scale |
//! | tile `t`, with `T = FIRST_READ + t period` | `T + k` | reads line `b + k`, and `a + k` if transposed |
//! | | `T + c width + r` | otherwise reads row `r` of the tile in `A`'s panel `c` |
//! | | `T + depth` | reads `bias` |
//! | | `T + depth + PRODUCT_WRITE + r` | writes row `r`; slice `s` of a raw row `s rows` cycles later |
//! | `Vector` | `FIRST_READ + i` | reads lines `a + i` and `b + i` |
//! | | `VECTOR_TAKES` | takes the staged factors and terms |
//! | | `FIRST_READ + VECTOR_WRITE + i` | writes line `out + i` |
//! | | `REDUCED + rows` | writes the lanes' reductions |
//! | `Stage` | `SCALAR_READ + j` | reads scalar `address + j` |
//! | | `STAGED + j` | writes lane `j`'s factor or term, or the scale |
//! | `Scalar` | `SCALAR_READ + j` | reads `a + j` and `b + j` |
//! | | `COLLECTS + j` | takes lane `j`'s reduction, and uses it up |
//! | | `SCALAR_WRITE + j` | writes `out + j` |
//!
//! A unit takes its next instruction after `tiles period` cycles, or one for each row, lane or
//! element. Beyond that:
//!
//! - In any cycle, the lines that one unit reads and writes lie on different pages, unless it reads
//!   the same line twice. The writes of an earlier instruction count.
//! - The array drains one row a cycle, so a product's first write comes at least `Config::rows`
//!   cycles after the first row of the last tile, or slice, before it.
//! - A reduction that directly follows another starts one cycle later.
//! - A program's last pause lasts until `TALLY` cycles after its last write.

use super::SUM_SLICES;
use crate::Config;

/// From a request to matrix memory to its line.
pub const READ: usize = 6;
/// Through a multiplier and the register after it.
pub const MULTIPLY: usize = 3;
/// Through a selector.
pub const SELECT: usize = 2;
/// Through shifting, rounding and saturation.
pub const NARROW: usize = 5;
/// From the start of that until it takes its addend.
pub const NARROW_TERM: usize = 3;
/// From the scalar unit's operands to its result.
pub const FLOAT: usize = 11;
/// From a scalar to its gain, term and scale.
pub const DECODE: usize = 4;

/// The first request of the matrix engine or the vector unit.
pub const FIRST_READ: usize = 2;
/// From the read of a tile's bias to the cycle in which its first row leaves the accumulators.
pub const ARRAY: usize = READ + 2 + MULTIPLY;
/// From the read of a tile's bias to the request that stores its first row.
pub const PRODUCT_WRITE: usize = ARRAY + SELECT + NARROW - 1;

/// From the vector unit's read to its product.
pub const VECTOR_PRODUCT: usize = READ + 1 + MULTIPLY;
/// From the vector unit's read to the request that stores the result.
pub const VECTOR_WRITE: usize = VECTOR_PRODUCT + NARROW + 1;
/// When the vector unit takes its staged factors and terms.
pub const VECTOR_TAKES: usize = FIRST_READ + READ;
/// Plus the rows: when the lanes' reductions move to where they are collected.
pub const REDUCED: usize = FIRST_READ + VECTOR_PRODUCT;

/// The first read of scalar memory.
pub const SCALAR_READ: usize = 1;
/// From such a read to its value in a register.
pub const SCALAR_FETCH: usize = 3;
/// When the scalar unit takes the first reduction.
pub const COLLECTS: usize = SCALAR_READ + SCALAR_FETCH + 2;
/// The scalar unit's first write.
pub const SCALAR_WRITE: usize = SCALAR_READ + SCALAR_FETCH + FLOAT + 1;
/// When the first staged scalar is written.
pub const STAGED: usize = SCALAR_READ + SCALAR_FETCH + DECODE;

/// The cycles that a run takes beyond its slots and their pauses.
pub const LAUNCH: usize = 3;
/// From a program's last write until its saturations are counted.
pub const TALLY: usize = 8;

/// The cycles that the matrix engine spends on a tile.
pub fn tile_period(config: &Config, depth: usize, transposed: bool, raw: bool) -> usize {
    // The array drains one row a cycle, and an untransposed chunk loads one row a cycle.
    let last_chunk = if transposed { 0 } else { (depth - 1) / config.width() * config.width() };
    if raw { depth + SUM_SLICES * config.rows() } else { (depth + 1).max(last_chunk + config.rows()) }
}
