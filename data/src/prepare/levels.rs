//! Counts the different values of a column, and finds them again in other files.

use crate::Goal;
use crate::error::{Result, bail, quote};
use crate::limits::MAX_CLASSES;
use crate::table::{Block, Cell, Rows};
use foldhash::HashMap;
use std::cmp::Reverse;
use unicode_normalization::UnicodeNormalization;

/// How often each value of a column occurs.
#[derive(Clone, Default)]
pub struct Levels {
    /// By the bits of the number.
    numbers: HashMap<u64, usize>,
    texts: HashMap<Box<str>, usize>,
    pub missing: usize,
    /// Whether there were more values than the limit, in which case the counts mean nothing.
    pub overflowed: bool,
}

impl Levels {
    /// Counts the values of each of `columns`, giving up on those with more than `limit`.
    pub fn of(rows: &Rows, columns: &[usize], limit: usize) -> Result<Vec<Self>> {
        if columns.is_empty() {
            return Ok(Vec::new());
        }
        rows.fold(
            || vec![Self::default(); columns.len()],
            |all, block| {
                all.iter_mut()
                    .zip(columns)
                    .for_each(|(levels, &column)| levels.add_block(block, column, limit))
            },
            |all, others| all.iter_mut().zip(others).for_each(|(levels, other)| levels.merge(&other, limit)),
        )
    }

    /// The labels of the target with their counts, in the order that a model lists them.
    pub fn of_classes(rows: &Rows, goal: &Goal) -> Result<Vec<(String, usize)>> {
        let column = goal.targets[0];
        let mut levels = Self::of(rows, &[column], MAX_CLASSES)?.remove(0);
        if levels.overflowed {
            let (source, name) = (&rows.table.schema.source, quote(&rows.table.names()[column]));
            bail!(
                "{source}: the target, column {name}, has more than the limit of {MAX_CLASSES} classes; pass another --target or --task regress"
            );
        }
        levels.merge_spellings(goal.keep_spellings);
        Ok(levels.sorted())
    }

    fn add_block(&mut self, block: &Block, column: usize, limit: usize) {
        if self.overflowed {
            return;
        }
        // For each key, its count and a row that has it.
        let mut keyed = vec![(0u32, 0u32); block.key_count(column)];
        for (row, key) in block.keys(column).into_iter().enumerate() {
            match keyed.get_mut(key as usize) {
                Some(seen) => *seen = (seen.0 + 1, row as u32),
                None => self.add(block.cell(row, column), 1, limit),
            }
        }
        for (count, row) in keyed.into_iter().filter(|&(count, _)| count > 0) {
            self.add(block.cell(row as usize, column), count as usize, limit);
        }
    }

    /// Counts `cell` this many more times.
    pub fn add(&mut self, cell: Cell, count: usize, limit: usize) {
        match cell {
            _ if self.overflowed => return,
            Cell::Missing => self.missing += count,
            Cell::Number(x) => *self.numbers.entry((x + 0.0).to_bits()).or_default() += count,
            Cell::Text(text) => match self.texts.get_mut(text) {
                Some(total) => *total += count,
                None => _ = self.texts.insert(text.into(), count),
            },
        }
        if self.len() > limit {
            *self = Self { overflowed: true, ..Self::default() };
        }
    }

    fn merge(&mut self, other: &Self, limit: usize) {
        self.overflowed |= other.overflowed;
        self.missing += other.missing;
        other.numbers().for_each(|(x, count)| self.add(Cell::Number(x), count, limit));
        other.texts().for_each(|(text, count)| self.add(Cell::Text(text), count, limit));
    }

    /// Unless told to `keep` them, counts the rarer spellings of each text with the commonest.
    /// Returns one such pair, the rarer first.
    pub fn merge_spellings(&mut self, keep: bool) -> Option<(String, String)> {
        // The case of a single letter often carries meaning.
        let key = |text: &str| if text.chars().nth(1).is_some() { loosely(text) } else { text.into() };
        let mut texts: Vec<_> = self
            .texts()
            .filter(|_| !keep)
            .map(|(text, count)| (key(text), Reverse(count), text.to_owned()))
            .collect();
        texts.sort_unstable();
        let mut example = None;
        for spellings in texts.chunk_by(|a, b| a.0 == b.0).filter(|spellings| spellings.len() > 1) {
            let count = spellings.iter().filter_map(|(.., text)| self.texts.remove(text.as_str())).sum();
            self.texts.insert(spellings[0].2.as_str().into(), count);
            example.get_or_insert_with(|| (spellings[1].2.clone(), spellings[0].2.clone()));
        }
        example
    }

    /// How many different values there are.
    pub fn len(&self) -> usize {
        self.numbers.len() + self.texts.len()
    }

    /// The numbers and their counts, in no order.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = (f64, usize)> {
        self.numbers.iter().map(|(&bits, &count)| (f64::from_bits(bits), count))
    }

    /// The texts and their counts, in no order.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.texts.iter().map(|(text, &count)| (&**text, count))
    }

    /// The values and their counts: numbers in order of value, then texts in order of bytes.
    pub fn sorted(&self) -> Vec<(String, usize)> {
        let (mut numbers, mut texts): (Vec<_>, Vec<_>) = (self.numbers().collect(), self.texts().collect());
        numbers.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        texts.sort_unstable();
        let cells = numbers.into_iter().map(|(x, count)| (Cell::Number(x), count));
        let cells = cells.chain(texts.into_iter().map(|(text, count)| (Cell::Text(text), count)));
        cells.filter_map(|(cell, count)| Some((cell.level()?.into_owned(), count))).collect()
    }
}

/// A text without the differences that do not change its meaning: case, spacing, a final full
/// stop, and how Unicode composes it.
pub fn loosely(text: &str) -> String {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return text.to_ascii_lowercase();
    }
    let text = text.nfkc().collect::<String>().to_lowercase();
    let bare = text.strip_suffix('.').filter(|bare| !bare.is_empty()).unwrap_or(&text);
    bare.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Where a cell stands among a model's categories or classes.
#[derive(Clone, Copy, PartialEq)]
pub enum Found {
    Missing,
    Exactly(usize),
    /// Spelt differently, but like this value and no other.
    Loosely(usize),
    Unseen,
}

impl Found {
    /// The place of the value that the cell stands for.
    pub fn index(self) -> Option<usize> {
        match self {
            Self::Exactly(index) | Self::Loosely(index) => Some(index),
            Self::Missing | Self::Unseen => None,
        }
    }
}

/// Finds cells among a model's categories or classes.
pub struct Lookup<'a> {
    exact: HashMap<&'a str, usize>,
    loose: HashMap<String, Found>,
}

impl<'a> Lookup<'a> {
    pub fn new(values: &'a [String]) -> Self {
        let mut loose = HashMap::default();
        for (index, value) in values.iter().enumerate() {
            loose
                .entry(loosely(value))
                .and_modify(|found| *found = Found::Unseen)
                .or_insert(Found::Loosely(index));
        }
        Self { exact: values.iter().map(String::as_str).zip(0..).collect(), loose }
    }

    pub fn find(&self, cell: Cell) -> Found {
        let Some(level) = cell.level() else { return Found::Missing };
        match self.exact.get(&*level) {
            Some(&index) => Found::Exactly(index),
            None => self.loose.get(&loosely(&level)).copied().unwrap_or(Found::Unseen),
        }
    }
}
