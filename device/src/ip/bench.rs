//! The words that a core's test bench sends and expects.

use std::fmt::Write;

/// Both streams of a test, each word with its TLAST.
#[derive(Default)]
pub struct Vectors {
    sent: Vec<(u32, bool)>,
    /// With the bits that are defined.
    expected: Vec<((u32, u32), bool)>,
    /// An upper estimate of the cycles that the core computes for.
    pub cycles: usize,
}

fn packet<T>(words: impl IntoIterator<Item = T>) -> impl Iterator<Item = (T, bool)> {
    let mut words = words.into_iter().peekable();
    std::iter::from_fn(move || Some((words.next()?, words.peek().is_none())))
}

impl Vectors {
    pub fn send(&mut self, words: impl IntoIterator<Item = u32>) {
        self.sent.extend(packet(words));
    }

    pub fn expect(&mut self, words: impl IntoIterator<Item = u32>) {
        self.expect_bits(words.into_iter().map(|word| (word, !0)));
    }

    /// Each word comes with the mask of its defined bits.
    pub fn expect_bits(&mut self, words: impl IntoIterator<Item = (u32, u32)>) {
        self.expected.extend(packet(words));
    }

    /// The test bench, but for its name.
    pub fn bench(&self) -> String {
        let mut vectors = String::new();
        for (at, &(word, last)) in self.sent.iter().enumerate() {
            writeln!(vectors, "        to_send[{at}] = 33'h{:x}_{word:08x};", u8::from(last)).ok();
        }
        for (at, &((word, mask), last)) in self.expected.iter().enumerate() {
            let (word, last) = (word & mask, u8::from(last));
            writeln!(vectors, "        to_expect[{at}] = 65'h{last}_{mask:08x}_{word:08x};").ok();
        }
        let patience = 2 * self.cycles + 10 * self.sent.len() + 1000;
        let values: [(_, &dyn ToString); 4] = [
            ("sent", &self.sent.len()),
            ("expected", &self.expected.len()),
            ("patience", &patience),
            ("vectors", &vectors),
        ];
        super::fill(include_str!("templates/bench.v"), &values)
    }
}
