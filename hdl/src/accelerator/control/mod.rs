//! The host's side of the core: commands in, replies out, and the program that they start.

mod decoder;
mod dispatcher;
mod replies;
mod status;

pub use decoder::CommandDecoder;
pub use dispatcher::Dispatcher;
pub use replies::Replies;
pub use status::Status;

use crate::isa::format_of_bits;
use crate::prelude::*;

format_of_bits! {
    /// One word of a command's payload or reply, for a part of the core that never refuses it.
    Transfer {
        address: Bits<16>,
        word: Word,
        /// Shifts the word into the top of the slot.
        write_slot: Bit,
        write_scalar: Bit,
        read_scalar: Bit,
        read_status: Bit,
        copy_line: Bit,
    }
}

format_of_bits! {
    /// The host's read or write of two neighbouring words of a line.
    LineAccess {
        address: Bits<16>,
        pair: Bits<3>,
        word: Word,
        write: Bit,
    }
}
