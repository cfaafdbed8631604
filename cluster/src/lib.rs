//! Shares the rows of a training run among processes, with the same bits as one process gives.
//!
//! No algorithm knows of ranks. [`Shared`] wraps any back end: it rewrites a recorded program for
//! one rank's rows and right-hand sides, and cuts it into stages, between which [`Ranks`] exchange
//! exact sums and finished words.

mod layout;
mod machine;
#[cfg(feature = "mpi")]
mod mpi;
mod partition;
mod ranks;
mod round;
mod rows;

pub use machine::{Shared, Traffic};
pub use ranks::{Alone, Messages, Ranks};
pub use rows::SharedRows;

#[cfg(feature = "mpi")]
pub use self::mpi::Mpi;
