//! Reliable, ordered byte streams to an accelerator core.

mod simulated;

/// Why a link failed. After any of these, only [`Link::reset`] makes it usable again.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    /// The simulator failed.
    #[error(transparent)]
    Sim(#[from] gradless_sim::Error),
}

/// The host's end of a core's command and reply streams.
///
/// Lengths are multiples of four bytes: the core's words, low byte first.
pub trait Link: Send {
    /// Queues `bytes` for the core. It blocks only while the link's window is full, and keeps any
    /// replies that arrive meanwhile, so sending far ahead of receiving cannot deadlock.
    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError>;

    /// Delivers everything queued, and waits until the core's replies fill `bytes`.
    fn receive(&mut self, bytes: &mut [u8]) -> Result<(), LinkError>;

    /// Resets the core and empties both streams.
    fn reset(&mut self) -> Result<(), LinkError>;

    /// The most payload that a physical link carries to the core in a second.
    fn bytes_per_second(&self) -> Option<f64> {
        None
    }
}
