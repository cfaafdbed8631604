//! The links, from the host's transports down to a board's pins, around a core that echoes.

mod ethernet;
mod recovery;
mod rig;
mod streams;
mod training;
