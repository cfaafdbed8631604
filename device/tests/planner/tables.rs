//! What crosses the link while a network trains on the chip.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gradless_core::train::Settings;
use gradless_device::Device;
use gradless_device::link::{Link, LinkError};
use gradless_sim::Streams;

use crate::training::{MODEL, dataset, tiled};
use crate::{ecpix5, streams};

/// Counts the bytes sent to a core.
struct Meter(Streams, Arc<AtomicUsize>);

impl Link for Meter {
    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        self.1.fetch_add(bytes.len(), Relaxed);
        Link::send(&mut self.0, bytes)
    }

    fn receive(&mut self, bytes: &mut [u8]) -> Result<(), LinkError> {
        Link::receive(&mut self.0, bytes)
    }

    fn reset(&mut self) -> Result<(), LinkError> {
        Link::reset(&mut self.0)
    }
}

/// The bytes of a run on rows of 64 inputs and 10 classes, set-up included.
fn bytes_sent(rows: usize, epochs: usize) -> usize {
    let (data, settings) = (dataset(rows, 64, 10), Settings { hidden: vec![16], ..Settings::default() });
    let sent = Arc::new(AtomicUsize::new(0));
    let device = Device::over(Box::new(Meter(streams(ecpix5()), sent.clone()))).unwrap();
    let [expected, found] =
        [tiled(&MODEL, &settings, &data, epochs), tiled(&device, &settings, &data, epochs)];
    assert!(expected.network == found.network);
    sent.load(Relaxed)
}

#[test]
fn rows_that_fit_are_sent_once() {
    // They need more lines than the quickest plan leaves.
    let per_row = (bytes_sent(1024, 2) - bytes_sent(1024, 1)) / 1024;
    assert_eq!(per_row, 4 * (4 + 1), "a word for each of four panels of inputs, and one for the class");
}

#[test]
fn rows_that_do_not_fit_are_all_that_is_sent() {
    let per_row = (bytes_sent(2560, 1) - bytes_sent(2304, 1)) / 256;
    assert_eq!(per_row, 2 * 64 + 4);
}
