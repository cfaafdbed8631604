//! What a host and the core agree on: commands, instructions, limits and timing.
//!
//! The RTL decodes these very types, and the planner encodes them.

mod command;
mod format;
mod instruction;
pub mod timing;

pub use command::*;
pub use format::Field;
pub(crate) use format::{codes, format_of_bits};
pub use instruction::*;

/// Changes whenever a format or a latency does.
pub const VERSION: u32 = 1;
/// Bits of an accumulator.
pub const SUM_BITS: usize = 44;
/// The most terms in an accumulator, and the most rows of one instruction.
pub const MAX_DEPTH: usize = 4096;
/// The 16-bit slices in which an unrounded sum is stored.
pub const SUM_SLICES: usize = SUM_BITS.div_ceil(16);
