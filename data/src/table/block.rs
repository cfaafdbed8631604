//! A run of rows, stored densely.
//!
//! Nearly every cell is a number that an `f32` holds well, so the cells are one row-major array
//! that vector code can sweep. Any other cell is a NaN whose payload points into a side list.

use crate::limits::MAX_MAGNITUDE;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use multiversion::multiversion;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::hash::BuildHasher;

/// The number of cells that readers aim for in a block.
pub const BLOCK_CELLS: usize = 1 << 18;

/// A missing cell. Adding `n + 1` points at double `n`, or with [`TEXT`] at text `n`.
const BOXED: u32 = 0x7fc0_0000;
const TEXT: u32 = 0x8000_0000;
const PAYLOAD: u32 = 0x003f_ffff;

/// Magnitudes that are rounded to `f32`. Larger ones, such as timestamps, keep all their digits.
pub const SINGLE_RANGE: std::ops::Range<f64> = 1e-30..65_536.0;

/// The [key](Block::keys) of a missing cell. Whole numbers below it are their own, and texts follow it.
const MISSING_KEY: u32 = 256;
/// Stands for the key of any other number.
const NO_KEY: u32 = u32::MAX;

/// The cells in a strip of whole rows, which vector loops take at a time.
pub fn strip_length(width: usize) -> usize {
    // Sixteen rows are whole vectors, whatever the width.
    let rows = if width <= 64 { (32 / width).max(1) * 16 } else { 1 };
    rows * width
}

#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn bits_to_keys(cells: &mut [u32]) {
    /// Adding this leaves a small whole number in the lowest bits.
    const ROUNDER: f32 = (1 << 23) as f32;
    for bits in cells {
        let byte = (f32::from_bits(*bits) + ROUNDER).to_bits() & 0xff;
        let of_number = if byte as f32 == f32::from_bits(*bits) { byte } else { NO_KEY };
        *bits =
            if *bits > TEXT | BOXED || *bits == BOXED { MISSING_KEY + (*bits & PAYLOAD) } else { of_number };
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn count_boxed(cells: &[f32], width: usize) -> Vec<(usize, usize)> {
    let length = strip_length(width);
    let (mut texts, mut missing) = (vec![0u32; length], vec![0u32; length]);
    for strip in cells.chunks(length) {
        for ((cell, texts), missing) in strip.iter().zip(&mut texts).zip(&mut missing) {
            *texts += u32::from(cell.to_bits() > TEXT | BOXED);
            *missing += u32::from(cell.to_bits() == BOXED);
        }
    }
    let total = |counts: &[u32], column: usize| counts[column..].iter().step_by(width).sum::<u32>() as usize;
    (0..width).map(|column| (total(&texts, column), total(&missing, column))).collect()
}

/// One cell of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Missing,
    Number(f64),
    Text(&'a str),
}

impl<'a> Cell<'a> {
    /// The cell as a category or class: numbers have one spelling, so 1, 1.0 and +1 agree.
    pub fn level(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Missing => None,
            Self::Text(text) => Some(text.into()),
            Self::Number(x) if SINGLE_RANGE.contains(&x.abs()) => Some((x as f32).to_string().into()),
            Self::Number(x) if x.abs() < 1e21 && x.abs() >= 1.0 => Some(x.to_string().into()),
            Self::Number(0.0) => Some("0".into()),
            Self::Number(x) => Some(format!("{x:e}").into()),
        }
    }

    /// The cell as a column of numbers reads it. These marks could be real categories elsewhere.
    #[inline(always)]
    pub fn among_numbers(self) -> Self {
        let is_mark = |text| matches!(text, "-" | "--" | "–" | "—" | "." | ".." | "None" | "none");
        match self {
            Self::Text(text) if is_mark(text) => Self::Missing,
            other => other,
        }
    }
}

/// The cells of a block, row after row.
#[derive(Clone, Debug)]
pub enum Cells {
    Bytes(Vec<u8>),
    Singles(Vec<f32>),
}

impl Default for Cells {
    fn default() -> Self {
        Self::Singles(Vec::new())
    }
}

/// Runs `$body` on a block's cells, whichever their type.
macro_rules! with_cells {
    ($block:expr, $cells:ident => $body:expr) => {
        match &$block.cells {
            $crate::table::Cells::Bytes($cells) => $body,
            $crate::table::Cells::Singles($cells) => $body,
        }
    };
}
pub(crate) use with_cells;

/// A run of rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Block {
    /// Cells in a row. Columns past it are zero, which only sparse files make use of.
    pub width: usize,
    #[serde(skip)]
    pub cells: Cells,
    /// The line of the file on which each row starts; for arrays, the row's number.
    pub lines: Vec<u64>,
    /// Further columns that came from a file of labels.
    pub labels: Option<Box<Block>>,
    /// Which columns may hold a cell that is not a plain `f32`.
    boxed: Vec<bool>,
    doubles: Vec<f64>,
    /// The texts, end to end, and where each starts and ends.
    texts: String,
    spans: Vec<(u32, u32)>,
}

impl Block {
    /// A block of bytes or of finite numbers.
    pub fn plain(cells: Cells, width: usize, lines: Vec<u64>) -> Self {
        Self { width, cells, lines, boxed: vec![false; width], ..Self::default() }
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// Whether the vector kernels can read `column` straight from [`Self::cells`].
    pub fn is_plain(&self, column: usize) -> bool {
        column < self.width && !self.boxed[column]
    }

    /// The columns, labels included, that may hold something other than a plain number.
    pub fn boxed_columns(&self) -> Vec<u32> {
        let flags = self.boxed.iter().chain(self.labels.iter().flat_map(|labels| &labels.boxed));
        (0..).zip(flags).filter_map(|(column, &boxed)| boxed.then_some(column)).collect()
    }

    /// The block that holds `column`, and the column's place in it.
    #[inline]
    fn holder(&self, column: usize) -> (&Self, usize) {
        match &self.labels {
            Some(labels) if column >= self.width => (labels, column - self.width),
            _ => (self, column),
        }
    }

    #[inline]
    fn stored(&self, row: usize, column: usize) -> f32 {
        match &self.cells {
            _ if column >= self.width => 0.0,
            Cells::Bytes(cells) => cells[row * self.width + column].into(),
            Cells::Singles(cells) => cells[row * self.width + column],
        }
    }

    #[inline]
    fn text(&self, index: usize) -> &str {
        let (start, end) = self.spans[index];
        &self.texts[start as usize..end as usize]
    }

    #[inline(always)]
    pub fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let (block, column) = self.holder(column);
        let stored = block.stored(row, column);
        if !stored.is_nan() {
            return Cell::Number(stored.into());
        }
        let bits = stored.to_bits();
        match (bits & PAYLOAD) as usize {
            0 => Cell::Missing,
            n if bits & TEXT == 0 => Cell::Number(block.doubles[n - 1]),
            n => Cell::Text(block.text(n - 1)),
        }
    }

    /// The key of each row's cell in `column`: a small number that equal cells share, or [`NO_KEY`].
    /// It lets work on classes and categories be done once a value instead of once a row.
    pub fn keys(&self, column: usize) -> Vec<u32> {
        let (block, column) = self.holder(column);
        let mut keys = match &block.cells {
            _ if column >= block.width => return vec![0; self.rows()],
            Cells::Bytes(cells) => {
                return cells.chunks_exact(block.width).map(|row| row[column].into()).collect();
            }
            Cells::Singles(cells) => {
                cells.chunks_exact(block.width).map(|row| row[column].to_bits()).collect::<Vec<_>>()
            }
        };
        bits_to_keys(&mut keys);
        keys
    }

    /// A bound on the keys of `column`.
    pub fn key_count(&self, column: usize) -> usize {
        MISSING_KEY as usize + 1 + self.holder(column).0.spans.len()
    }

    /// Calls `visit` with each row and what `meaning` makes of its cell in `column`.
    #[inline]
    pub fn for_each_meaning<T: Copy>(
        &self,
        column: usize,
        meaning: impl Fn(Cell) -> T,
        mut visit: impl FnMut(usize, T),
    ) {
        let mut known = vec![None; self.key_count(column)];
        for (row, key) in self.keys(column).into_iter().enumerate() {
            let found = known.get(key as usize).copied().flatten().unwrap_or_else(|| {
                let found = meaning(self.cell(row, column));
                known.get_mut(key as usize).map_or(found, |known| *known.insert(found))
            });
            visit(row, found);
        }
    }

    /// Each column's texts and missing cells, unless some cell is a double or a mark.
    pub fn count_boxed(&self) -> Option<Vec<(usize, usize)>> {
        let Cells::Singles(cells) = &self.cells else { return None };
        let is_mark = |index| Cell::Text(self.text(index)).among_numbers() == Cell::Missing;
        if !self.doubles.is_empty() || (0..self.spans.len()).any(is_mark) {
            return None;
        }
        Some(count_boxed(cells, self.width))
    }

    /// A block of the given rows.
    pub fn take(&self, rows: &[usize]) -> Self {
        fn gather<T: Copy>(cells: &[T], width: usize, rows: &[usize]) -> Vec<T> {
            let mut taken = Vec::with_capacity(rows.len() * width);
            rows.iter().for_each(|row| taken.extend_from_slice(&cells[row * width..][..width]));
            taken
        }
        let lines = gather(&self.lines, 1, rows);
        let mut block = match &self.cells {
            Cells::Bytes(cells) => {
                Self::plain(Cells::Bytes(gather(cells, self.width, rows)), self.width, lines)
            }
            Cells::Singles(cells) if self.doubles.is_empty() && self.spans.is_empty() => Self {
                width: self.width,
                cells: Cells::Singles(gather(cells, self.width, rows)),
                lines,
                boxed: self.boxed.clone(),
                ..Self::default()
            },
            Cells::Singles(_) => {
                let mut builder = Builder::new(self.width, true, rows.len());
                for (&row, line) in rows.iter().zip(lines) {
                    (0..self.width).for_each(|column| builder.push(column, self.cell(row, column)));
                    builder.end_row(line);
                }
                builder.finish()
            }
        };
        block.labels = self.labels.as_ref().map(|labels| Box::new(labels.take(rows)));
        block
    }

    /// Drops all but the given rows, which rise, without a second copy of them.
    pub fn retain(&mut self, rows: &[usize]) {
        fn compact<T: Copy>(cells: &mut Vec<T>, width: usize, rows: &[usize]) {
            for (place, row) in rows.iter().enumerate() {
                cells.copy_within(row * width..(row + 1) * width, place * width);
            }
            cells.truncate(rows.len() * width);
            cells.shrink_to_fit();
        }
        compact(&mut self.lines, 1, rows);
        match &mut self.cells {
            Cells::Bytes(cells) => compact(cells, self.width, rows),
            Cells::Singles(cells) => compact(cells, self.width, rows),
        }
        self.labels.iter_mut().for_each(|labels| labels.retain(rows));
    }

    /// Roughly the memory that the block takes.
    pub fn bytes(&self) -> usize {
        with_cells!(self, cells => size_of_val(&cells[..]))
            + 8 * (self.lines.len() + self.doubles.len() + self.spans.len())
            + self.texts.len()
            + self.labels.as_ref().map_or(0, |labels| labels.bytes())
    }
}

/// Collects cells, in order, into a [`Block`].
pub struct Builder {
    block: Block,
    cells: Vec<f32>,
    /// The index of each text so far.
    texts: HashTable<usize>,
    hasher: RandomState,
    exact: bool,
}

impl Builder {
    /// With `exact`, no number is rounded.
    pub fn new(width: usize, exact: bool, rows: usize) -> Self {
        let lines = Vec::with_capacity(rows);
        Self {
            block: Block { width, lines, boxed: vec![false; width], ..Block::default() },
            cells: Vec::with_capacity(rows * width),
            texts: HashTable::new(),
            hasher: RandomState::default(),
            exact,
        }
    }

    #[inline]
    pub fn push(&mut self, column: usize, cell: Cell) {
        match cell {
            Cell::Number(x)
                if !self.exact && SINGLE_RANGE.contains(&x.abs())
                    || f64::from(x as f32) == x && x.is_finite() =>
            {
                self.cells.push(x as f32);
            }
            _ => self.push_boxed(column, cell),
        }
    }

    fn push_boxed(&mut self, column: usize, cell: Cell) {
        let payload = match cell {
            Cell::Missing => 0,
            Cell::Number(x) if x.is_nan() => 0,
            Cell::Number(x) if x.abs() > MAX_MAGNITUDE => self.intern(&format!("{x:e}")),
            Cell::Number(x) => {
                self.block.doubles.push(x);
                self.block.doubles.len() as u32
            }
            Cell::Text(text) => self.intern(text),
        };
        self.block.boxed[column] = true;
        self.cells.push(f32::from_bits(BOXED | payload));
    }

    fn intern(&mut self, text: &str) -> u32 {
        let (block, hash) = (&self.block, |text: &str| self.hasher.hash_one(text));
        let entry = self.texts.entry(
            hash(text),
            |&index| block.text(index) == text,
            |&index| hash(block.text(index)),
        );
        let index = *entry.or_insert(block.spans.len()).get();
        let Block { texts, spans, .. } = &mut self.block;
        if index == spans.len() {
            spans.push((texts.len() as u32, (texts.len() + text.len()) as u32));
            texts.push_str(text);
        }
        TEXT | (index as u32 + 1)
    }

    pub fn end_row(&mut self, line: u64) {
        self.block.lines.push(line);
    }

    pub fn finish(mut self) -> Block {
        self.cells.shrink_to_fit();
        self.block.doubles.shrink_to_fit();
        self.block.texts.shrink_to_fit();
        self.block.spans.shrink_to_fit();
        Block { cells: Cells::Singles(self.cells), ..self.block }
    }
}
