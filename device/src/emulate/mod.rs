//! A board's top level under Verilator, behind a pseudo-terminal and a UDP port.

mod cabled;
mod faults;
mod network;
mod pins;
#[cfg(unix)]
mod server;

pub use cabled::Cabled;
pub use faults::Faults;
pub use network::Host;
pub use pins::{Bench, seal, unseal};
#[cfg(unix)]
pub use server::Server;
