//! The command stream: a [`Header`], an [`Argument`], then any payload.

use super::{VERSION, codes, format_of_bits};
use crate::Config;
use crate::prelude::*;

codes! {
    /// A command. Each waits until the running program has ended, except [`Opcode::Feed`].
    Opcode {
        /// Does nothing.
        Skip,
        /// Replies with the status words: the identity, then the counters.
        Status,
        /// Writes slots of program memory, low word first.
        WriteProgram,
        /// Writes scalars.
        WriteScalars,
        /// Replies with scalars.
        ReadScalars,
        /// Writes lines of matrix memory, two words to a payload word.
        WriteLines,
        /// Replies with lines of matrix memory.
        ReadLines,
        /// Like `WriteLines`, but starts once the running program has released its inputs.
        Feed,
        /// Copies a line for each payload word, `from | to << 16`, between different pages.
        CopyLines,
        /// Starts the `count` slots at `address`. They release their inputs after `extra` slots.
        Run,
    }
}

format_of_bits! {
    /// The first word of a command.
    Header {
        /// The first entry of the memory that the command names.
        address: Bits<16>,
        opcode: Opcode,
    }
}

format_of_bits! {
    /// The second word of a command.
    Argument {
        /// Words of payload or of reply.
        count: Bits<16>,
        /// How many of those words belong to each entry, less one.
        extra: Bits<16>,
    }
}

/// The most that [`Argument::count`] holds.
pub const MAX_COUNT: usize = u16::MAX as usize;

impl Opcode {
    /// The two words of this command.
    pub fn command(self, address: usize, count: usize, extra: usize) -> [u32; 2] {
        let header = Header { address: address.to_bits(), opcode: self };
        let argument = Argument { count: count.to_bits(), extra: extra.to_bits() };
        [Bits::<{ Header::BITS }>::from(header).to_u32(), Bits::<32>::from(argument).to_u32()]
    }
}

/// The first status word: "GRDL", low byte first.
pub const MAGIC: u32 = u32::from_le_bytes(*b"GRDL");
/// Status words before the counters.
pub const IDENTITY_WORDS: usize = 4;

codes! {
    /// What the core counts since its reset, in 48 bits. Each is two status words, low word first.
    Counter {
        /// Clock cycles.
        Cycles,
        /// Cycles in which a program ran.
        Running,
        /// Cycles in which the matrix engine worked.
        Matrix,
        /// Cycles in which the vector unit worked.
        Vector,
        /// Cycles in which the scalar unit worked.
        Scalar,
        /// Counted results that lay at a rail.
        Saturations,
    }
}

impl Config {
    /// The first status words.
    pub fn identity(&self) -> [u32; IDENTITY_WORDS] {
        let depths = [self.page_lines, self.scalars, self.slots, 1].map(|depth| depth.ilog2() as u8);
        [MAGIC, VERSION, (self.lanes | self.pages << 16) as u32, u32::from_le_bytes(depths)]
    }

    /// The configuration that reported `identity`.
    pub fn from_identity(identity: [u32; IDENTITY_WORDS]) -> Result<Self, String> {
        let [magic, version, counts, depths] = identity;
        if magic != MAGIC {
            return Err(format!("the device is no gradless core: it identifies itself as {magic:#010x}"));
        }
        if version != VERSION {
            return Err(format!("the device has instruction set {version}, and this host {VERSION}"));
        }
        let [page_lines, scalars, slots, _] = depths.to_le_bytes().map(|log| 1 << log.min(31));
        Self { lanes: counts as u16 as usize, pages: counts as usize >> 16, page_lines, scalars, slots }
            .checked()
    }
}
