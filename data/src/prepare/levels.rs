//! Counts the different values of a column, and finds them again in other files.

use crate::error::{Result, bail, quote};
use crate::limits::MAX_CLASSES;
use crate::table::{Block, Cell, Rows};
use foldhash::HashMap;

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

    /// The labels in `column` with their counts, in the order that a model lists them.
    pub fn of_classes(rows: &Rows, column: usize) -> Result<Vec<(String, usize)>> {
        let levels = Self::of(rows, &[column], MAX_CLASSES)?.remove(0);
        if levels.overflowed {
            let (source, name) = (&rows.table.schema.source, quote(&rows.table.names()[column]));
            bail!(
                "{source}: the target, column {name}, has more than the limit of {MAX_CLASSES} classes; pass another --target or --task regress"
            );
        }
        Ok(levels.sorted())
    }

    fn add_block(&mut self, block: &Block, column: usize, limit: usize) {
        if self.overflowed {
            return;
        }
        // For each key, its count and a row that has it.
        let mut keyed = vec![(0u32, 0u32); block.keys(column)];
        for row in 0..block.rows() {
            match block.key(row, column) {
                Some(key) => keyed[key] = (keyed[key].0 + 1, row as u32),
                None => self.add(block.cell(row, column), 1, limit),
            }
        }
        for (count, row) in keyed.into_iter().filter(|&(count, _)| count > 0) {
            self.add(block.cell(row as usize, column), count as usize, limit);
        }
    }

    fn add(&mut self, cell: Cell, count: usize, limit: usize) {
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

/// A value without the differences that do not change its meaning: case, spacing, a full stop.
pub fn loosely(value: &str) -> String {
    let words: Vec<_> = value.trim_end_matches('.').split_whitespace().collect();
    words.join(" ").to_lowercase()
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
