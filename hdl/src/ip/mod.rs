//! Cores for other people's designs. docs/ip-core.md gives their ports and packets.

mod events;
mod lsmr;
mod packaging;
mod player;
mod requests;
mod responses;

pub use events::for_event_simulators;
pub use lsmr::{LsmrCore, Script};
pub use packaging::{for_vendor, with_axis_ports};

use crate::isa::codes;
use crate::prelude::*;

codes! {
    /// The first word of an LSMR core's response.
    Status {
        /// The solution follows.
        Solved,
        /// A size is zero or beyond the core's limit.
        BadSize,
        /// TLAST came early.
        TooShort,
        /// TLAST came late.
        TooLong,
        /// The request keeps the matrix, but the core holds none of that shape.
        NoMatrix,
    }
}

/// A request that has been read to its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Order {
    cols: Bits<16>,
    sides: Bits<8>,
    iterations: Bits<16>,
    status: Status,
}
