//! The core's word streams, over any link.

use gradless_core::{Error, Result};
use gradless_hdl::Config;
use gradless_hdl::isa::{Counter, IDENTITY_WORDS, Opcode};

use crate::link::{Link, LinkError};

/// The value of each [`Counter`].
pub(super) type Counts = [u64; Counter::ALL.len()];

/// Gathers commands, and sends them together.
pub(super) struct Port {
    link: Box<dyn Link>,
    /// Commands that are not yet sent.
    pub queue: Vec<u32>,
    /// After a failure the core's state is unknown, so every later call fails too.
    failure: Option<Error>,
}

impl Port {
    pub fn new(link: Box<dyn Link>) -> Self {
        Self { link, queue: Vec::new(), failure: None }
    }

    fn attempt(&mut self, call: impl FnOnce(&mut dyn Link) -> Result<(), LinkError>) -> Result<()> {
        if self.failure.is_none() {
            self.failure = call(&mut *self.link).err().map(|error| Error::Failed(error.to_string()));
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Sends the queue.
    pub fn send(&mut self) -> Result<()> {
        let bytes: Vec<u8> = self.queue.drain(..).flat_map(u32::to_le_bytes).collect();
        self.attempt(|link| link.send(&bytes))
    }

    /// Sends the queue, and waits for `count` words of reply.
    pub fn receive(&mut self, count: usize) -> Result<Vec<u32>> {
        self.send()?;
        let mut bytes = vec![0; 4 * count];
        self.attempt(|link| link.receive(&mut bytes))?;
        Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }

    fn status(&mut self, first: usize, count: usize) -> Result<Vec<u32>> {
        self.queue.extend(Opcode::Status.command(first, count, 0));
        self.receive(count)
    }

    /// Asks the core what it is.
    pub fn config(&mut self) -> Result<Config> {
        let identity = self.status(0, IDENTITY_WORDS)?.try_into().expect("as many words as asked for");
        Config::from_identity(identity).map_err(Error::Failed)
    }

    /// The counters, once all earlier work has ended.
    pub fn counts(&mut self) -> Result<Counts> {
        let words = self.status(IDENTITY_WORDS, 2 * Counter::ALL.len())?;
        Ok(std::array::from_fn(|index| u64::from(words[2 * index + 1]) << 32 | u64::from(words[2 * index])))
    }
}
