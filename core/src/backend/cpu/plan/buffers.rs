//! Buffers for temporaries, and who last used each.

use std::collections::{BTreeMap, VecDeque};

/// A task's place in the plan.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    pub thread: usize,
    /// The thread's tasks up to and including it.
    pub count: usize,
    /// When it is expected to end, in cycles.
    pub end: u64,
}

#[derive(Debug)]
pub struct Buffer {
    pub first_line: usize,
    pub lines: usize,
    pub writer: Option<Mark>,
    /// Each thread's last use since then.
    pub readers: Vec<Mark>,
}

impl Buffer {
    pub fn users(&self) -> impl Iterator<Item = Mark> {
        self.writer.iter().chain(&self.readers).copied()
    }

    pub fn is_private_to(&self, thread: usize) -> bool {
        self.users().all(|user| user.thread == thread)
    }
}

/// A buffer of this many lines is reused even if a thread must wait for it.
const LARGE: usize = 1 << 12;

/// Hands out buffers. The one most recently freed is still in the cache.
pub struct Buffers {
    pub all: Vec<Buffer>,
    /// The line after the last buffer.
    pub end: usize,
    /// By size and thread.
    private: BTreeMap<(usize, usize), Vec<usize>>,
    /// Those that several threads used, by size, the oldest first.
    shared: BTreeMap<usize, VecDeque<usize>>,
}

impl Buffers {
    pub fn starting_at(line: usize) -> Self {
        Self { all: Vec::new(), end: line, private: BTreeMap::new(), shared: BTreeMap::new() }
    }

    pub fn add(&mut self, first_line: usize, lines: usize) -> usize {
        self.all.push(Buffer { first_line, lines, writer: None, readers: Vec::new() });
        self.all.len() - 1
    }

    /// A buffer that `thread` can write without waiting, if its other users ended by `idle_since`.
    pub fn take(&mut self, lines: usize, thread: usize, idle_since: u64) -> usize {
        let is_ready = |&id: &usize| lines >= LARGE || self.all[id].users().all(|user| user.end < idle_since);
        let own = self.private.get_mut(&(lines, thread)).and_then(Vec::pop);
        let used = own.or_else(|| {
            self.shared.get_mut(&lines).filter(|ids| ids.front().is_some_and(is_ready))?.pop_front()
        });
        used.unwrap_or_else(|| {
            self.end += lines;
            self.add(self.end - lines, lines)
        })
    }

    pub fn free(&mut self, id: usize, thread: usize) {
        let buffer = &self.all[id];
        if buffer.is_private_to(thread) {
            self.private.entry((buffer.lines, thread)).or_default().push(id);
        } else {
            self.shared.entry(buffer.lines).or_default().push_back(id);
        }
    }
}
