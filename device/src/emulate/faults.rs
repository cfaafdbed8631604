//! A channel that misbehaves on purpose.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use std::collections::VecDeque;

/// How badly the emulated wires behave, in each direction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    /// The chance that a UART byte is dropped, corrupted, repeated or delayed.
    pub per_byte: f64,
    /// The same for an Ethernet frame.
    pub per_frame: f64,
    /// The board loses power once, when the host has sent this many bytes.
    pub reset_after: Option<u64>,
    /// The board stops for good when the host has sent this many bytes.
    pub silence_after: Option<u64>,
    /// Seeds the choices.
    pub seed: u64,
}

/// A queue of bytes or frames that suffers faults.
pub(super) struct Wire<T> {
    pub delivered: VecDeque<T>,
    /// Items held back, with how many others must pass each first.
    delayed: Vec<(u32, T)>,
    rate: f64,
    random: Pcg32,
}

impl<T: Clone + AsMut<[u8]>> Wire<T> {
    pub fn new(rate: f64, seed: u64) -> Self {
        Self { delivered: VecDeque::new(), delayed: Vec::new(), rate, random: Pcg32::seed_from_u64(seed) }
    }

    pub fn push(&mut self, mut item: T) {
        self.delayed.iter_mut().for_each(|(wait, _)| *wait -= 1);
        let due = self.delayed.extract_if(.., |(wait, _)| *wait == 0);
        self.delivered.extend(due.map(|(_, item)| item));
        if self.random.random_bool(self.rate) {
            let wait = 2 << self.random.random_range(0..6);
            match self.random.random_range(0..4) {
                0 => return,
                1 => return self.delayed.push((wait, item)),
                2 => self.delayed.push((wait, item.clone())),
                _ => {
                    let bytes = item.as_mut();
                    bytes[self.random.random_range(0..bytes.len())] ^= self.random.random_range(1..=255_u8);
                }
            }
        }
        self.delivered.push_back(item);
    }
}
