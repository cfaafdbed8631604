//! Ranks that `mpirun` started.

use std::mem::ManuallyDrop;

use gradless_core::train::Share;
use gradless_core::{Error, Result};
use mpi::datatype::{Partition, PartitionMut};
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use mpi::{Count, Threading};

use crate::{Messages, Ranks};

/// MPI's world.
#[derive(Clone, Copy, Debug)]
pub struct Mpi {
    share: Share,
    neighbours: usize,
}

impl Mpi {
    /// Joins the world and runs `work`. This can be done once in a process.
    ///
    /// A rank whose work fails does not wait for the others, which may be waiting for it. It should
    /// end its process, whereupon `mpirun` ends theirs.
    pub fn run<T, E>(work: impl FnOnce(Self) -> Result<T, E>) -> Result<Result<T, E>> {
        let (universe, _) = mpi::initialize_with_threading(Threading::Serialized)
            .ok_or_else(|| Error::Failed("MPI has already been started in this process".into()))?;
        let universe: ManuallyDrop<Universe> = ManuallyDrop::new(universe);
        let world = universe.world();
        let share = Share { rank: world.rank() as usize, ranks: world.size() as usize };
        let neighbours = world.split_shared(0).size() as usize;
        Ok(work(Self { share, neighbours }).inspect(|_| drop(ManuallyDrop::into_inner(universe))))
    }

    /// How many ranks run on this machine.
    pub fn neighbours(&self) -> usize {
        self.neighbours
    }
}

/// The messages' lengths and offsets, as MPI counts them.
fn extents(messages: &Messages) -> (Vec<Count>, Vec<Count>) {
    assert!(Count::try_from(messages.units.len()).is_ok(), "MPI cannot exchange more than 16 GiB at once");
    let lengths = messages.lengths.iter().map(|&length| length as Count);
    let offsets = lengths.clone().scan(0, |end, length| Some(std::mem::replace(end, *end + length)));
    (lengths.collect(), offsets.collect())
}

impl Ranks for Mpi {
    fn share(&self) -> Share {
        self.share
    }

    fn exchange(&self, outgoing: &Messages, incoming: &mut Messages) {
        let (sent, received) = (extents(outgoing), extents(incoming));
        SimpleCommunicator::world().all_to_all_varcount_into(
            &Partition::new(&outgoing.units[..], sent.0, sent.1),
            &mut PartitionMut::new(&mut incoming.units[..], received.0, received.1),
        );
    }
}
