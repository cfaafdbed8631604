//! The clock loop for a design with a command stream and a reply stream.

use crate::{Error, Model, Port};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use std::collections::VecDeque;

const RESET_CYCLES: usize = 16;

struct Handshake {
    valid: Port,
    ready: Port,
    data: Port,
}

impl Handshake {
    fn find(model: &mut Model, name: &str) -> Result<Self, Error> {
        Ok(Self {
            valid: model.port(&format!("{name}_valid"))?,
            ready: model.port(&format!("{name}_ready"))?,
            data: model.port(&format!("{name}_data"))?,
        })
    }
}

/// Pumps words through a design with the ports `clock`, `reset`, `commands` and `replies`.
///
/// The clock runs only inside a call, so the design sees a host that is never late.
pub struct Streams {
    /// The design, for its other ports.
    pub model: Model,
    /// Cycles since the last reset.
    pub cycles: u64,
    /// How many cycles without a transfer count as a hang.
    pub patience: u64,
    clock: Port,
    reset: Port,
    commands: Handshake,
    replies: Handshake,
    received: VecDeque<u32>,
    stalls: Option<(Pcg32, f64)>,
}

impl Streams {
    /// Takes over `model` and resets it.
    pub fn new(mut model: Model) -> Result<Self, Error> {
        let mut streams = Self {
            cycles: 0,
            patience: 50_000_000,
            clock: model.port("clock")?,
            reset: model.port("reset")?,
            commands: Handshake::find(&mut model, "commands")?,
            replies: Handshake::find(&mut model, "replies")?,
            received: VecDeque::new(),
            stalls: None,
            model,
        };
        streams.reset();
        Ok(streams)
    }

    /// Makes each stream pause in a cycle with this probability, below 1.
    pub fn with_stalls(mut self, seed: u64, probability: f64) -> Self {
        self.stalls = Some((Pcg32::seed_from_u64(seed), probability));
        self
    }

    /// Resets the design and forgets its unread replies.
    pub fn reset(&mut self) {
        self.model.set(self.commands.valid, false);
        self.model.set(self.reset, true);
        (0..RESET_CYCLES).for_each(|_| self.model.tick(self.clock));
        self.model.set(self.reset, false);
        self.received.clear();
        self.cycles = 0;
    }

    /// Runs until the design has taken `words`, keeping any replies for [`receive`](Self::receive).
    pub fn send(&mut self, words: &[u32]) -> Result<(), Error> {
        self.pump(words, 0)
    }

    /// Runs until `count` reply words have arrived.
    pub fn receive(&mut self, count: usize) -> Result<Vec<u32>, Error> {
        self.pump(&[], count)?;
        Ok(self.received.drain(..count).collect())
    }

    fn pump(&mut self, mut words: &[u32], wanted: usize) -> Result<(), Error> {
        let (mut offering, mut last_transfer) = (false, self.cycles);
        while !words.is_empty() || self.received.len() < wanted {
            offering = offering || (!words.is_empty() && !self.stall());
            let accepting = !self.stall();
            let model = &mut self.model;
            model.set(self.commands.valid, offering);
            model.set(self.commands.data, if offering { words[0] } else { !0 });
            model.set(self.replies.ready, accepting);
            model.edge(self.clock, false);
            if offering && model.get(self.commands.ready) != 0 {
                (words, offering, last_transfer) = (&words[1..], false, self.cycles);
            }
            if accepting && model.get(self.replies.valid) != 0 {
                self.received.push_back(model.get(self.replies.data) as u32);
                last_transfer = self.cycles;
            }
            model.edge(self.clock, true);
            self.cycles += 1;
            if self.cycles - last_transfer > self.patience {
                return Err(Error::Stalled(self.patience));
            }
        }
        Ok(())
    }

    fn stall(&mut self) -> bool {
        let stalls = self.stalls.as_mut();
        stalls.is_some_and(|(random, probability)| random.random_bool(*probability))
    }
}
