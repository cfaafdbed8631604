//! The one collective operation that everything else is built on.

use std::fmt::Debug;

use gradless_core::train::Share;

/// One message for each rank, end to end.
#[derive(Clone, Debug, Default)]
pub struct Messages {
    /// Their contents, in units that align any number.
    pub units: Vec<u64>,
    /// The units in each.
    pub lengths: Vec<usize>,
}

impl Messages {
    /// Messages of zeros.
    pub fn new(lengths: Vec<usize>) -> Self {
        Self { units: vec![0; lengths.iter().sum()], lengths }
    }

    /// Each rank's message.
    pub fn iter(&self) -> impl Iterator<Item = &[u64]> {
        self.lengths.iter().scan(&self.units[..], |rest, &length| rest.split_off(..length))
    }
}

/// The processes of a run. If one is lost, whatever started them ends the others.
pub trait Ranks: Debug + Send + Sync {
    /// Which of them this is.
    fn share(&self) -> Share;

    /// Sends each rank its message and receives one from each. Both sides know the lengths.
    fn exchange(&self, outgoing: &Messages, incoming: &mut Messages);

    /// Sends `bytes` to each rank below `receivers`. Those get what every rank sent, in order.
    fn gather(&self, bytes: &[u8], receivers: usize) -> Vec<Vec<u8>> {
        let ranks = self.share().ranks;
        let sizes = (0..ranks).map(|rank| if rank < receivers { bytes.len() as u64 } else { 0 });
        let sent = Messages { units: sizes.collect(), lengths: vec![1; ranks] };
        let mut received = sent.clone();
        self.exchange(&sent, &mut received);

        let room = |sizes: &Messages| sizes.units.iter().map(|size| size.div_ceil(8) as usize).collect();
        let (mut outgoing, mut incoming) = (Messages::new(room(&sent)), Messages::new(room(&received)));
        for message in outgoing.units.chunks_exact_mut(bytes.len().div_ceil(8).max(1)) {
            bytemuck::cast_slice_mut(message)[..bytes.len()].copy_from_slice(bytes);
        }
        self.exchange(&outgoing, &mut incoming);
        let unpad = |(message, &size)| bytemuck::cast_slice(message)[..size as usize].to_vec();
        incoming.iter().zip(&received.units).map(unpad).collect()
    }

    /// The wrapping sum of every rank's `value`.
    fn total(&self, value: u64) -> u64 {
        let ranks = self.share().ranks;
        let sent = Messages { units: vec![value; ranks], lengths: vec![1; ranks] };
        let mut received = sent.clone();
        self.exchange(&sent, &mut received);
        received.units.into_iter().fold(0, u64::wrapping_add)
    }
}

/// A process that works alone.
#[derive(Clone, Copy, Debug)]
pub struct Alone;

impl Ranks for Alone {
    fn share(&self) -> Share {
        Share::WHOLE
    }

    fn exchange(&self, outgoing: &Messages, incoming: &mut Messages) {
        incoming.units.copy_from_slice(&outgoing.units);
    }
}
