//! The link to a core under Verilator: its two streams, with no framing.

use super::{Link, LinkError};
use gradless_sim::Streams;

impl Link for Streams {
    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        let (words, rest) = bytes.as_chunks();
        assert!(rest.is_empty(), "links carry whole words");
        let words: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
        Ok(Streams::send(self, &words)?)
    }

    fn receive(&mut self, bytes: &mut [u8]) -> Result<(), LinkError> {
        let (slots, rest) = bytes.as_chunks_mut();
        assert!(rest.is_empty(), "links carry whole words");
        let words = Streams::receive(self, slots.len())?;
        for (slot, word) in slots.iter_mut().zip(words) {
            *slot = word.to_le_bytes();
        }
        Ok(())
    }

    fn reset(&mut self) -> Result<(), LinkError> {
        Streams::reset(self);
        Ok(())
    }
}
