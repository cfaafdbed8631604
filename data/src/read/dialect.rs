//! Finds the delimiter and the decimal mark from the first rows of a file.

use super::fields::Cursor;
use super::spelling::{number, trim};
use crate::Decimal;
use crate::error::{Result, bail, quote};
use std::collections::BTreeMap;

/// In order of preference where the rows fit several equally well.
const DELIMITERS: [u8; 5] = *b"\t;|, ";

/// The rows and cells that are enough to judge a file by.
const SAMPLE_ROWS: usize = 100;
const SAMPLE_CELLS: usize = 4_000;

fn is_number(cell: &str) -> bool {
    number(cell, Decimal::Point).or_else(|| number(cell, Decimal::Comma)).is_some()
}

/// A row near the top of the file.
pub struct Record {
    /// Where it starts.
    pub at: usize,
    pub line: u64,
    pub cells: Vec<String>,
}

impl Record {
    /// How many cells are not empty.
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// The first rows of a file, split at one delimiter.
pub struct Sample {
    pub delimiter: u8,
    /// The usual number of cells in a row.
    pub width: usize,
    pub records: Vec<Record>,
}

impl Sample {
    /// Splits `head`, whose last row is dropped unless the file is `complete`.
    fn split(head: &[u8], line: u64, complete: bool, delimiter: u8) -> Result<Self> {
        let mut cursor = Cursor::new(head, delimiter, line);
        let (mut records, mut cells) = (Vec::<Record>::new(), 0);
        while records.len() < SAMPLE_ROWS && (cells < SAMPLE_CELLS || records.len() < 12) && cursor.next_row()
        {
            let (at, line) = (cursor.at, cursor.line);
            let fields = match cursor.row() {
                Ok(_) if cursor.at == head.len() && !complete && !records.is_empty() => break,
                Ok(fields) => fields,
                Err(_) if cursor.at == head.len() && !complete && !records.is_empty() => break,
                Err(error) => return Err(error),
            };
            cells += fields.len();
            let cells = fields.iter().map(|field| trim(&String::from_utf8_lossy(field)).to_owned());
            records.push(Record { at, line, cells: cells.collect() });
        }
        // Titles come first, so later rows weigh more.
        let mut weights = BTreeMap::new();
        for (index, record) in records.iter().enumerate() {
            *weights.entry(record.cells.len()).or_insert(0) += index.min(20) + 4;
        }
        let width = weights.into_iter().max_by_key(|&(_, weight)| weight).map_or(1, |(width, _)| width);
        Ok(Self { delimiter, width, records })
    }

    /// The rows of the usual width.
    pub fn regular(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(|record| record.cells.len() == self.width)
    }

    /// The share of the cells that are numbers.
    pub fn numeric(&self) -> f64 {
        let numbers = self.regular().flat_map(|record| &record.cells).filter(|cell| is_number(cell)).count();
        numbers as f64 / (self.regular().count() * self.width) as f64
    }

    /// Whether most rows hold a word with a delimiter in it, as `555 0134,7,yes` does between blanks.
    fn leaves_delimiters(&self) -> bool {
        let is_unsplit = |cell: &String| {
            !cell.contains(' ') && cell.bytes().any(|byte| DELIMITERS.contains(&byte)) && !is_number(cell)
        };
        2 * self.regular().filter(|record| record.cells.iter().any(is_unsplit)).count()
            > self.regular().count()
    }

    /// How well the delimiter fits: it should give rows of one width, and cells that are numbers.
    fn fit(&self) -> f64 {
        let (rows, numeric) = (self.regular().count() as f64, self.numeric());
        match self.delimiter {
            // Blanks also part words, so they need more evidence.
            b' ' if numeric < 0.5 || self.leaves_delimiters() => 0.0,
            b' ' => rows / self.records.len() as f64 + numeric / 2.0 - 0.1,
            _ => rows / self.records.len() as f64 + numeric / 2.0,
        }
    }

    /// Splits `head` at the `given` delimiter, or else at the one that fits best.
    pub fn of(head: &[u8], line: u64, complete: bool, given: Option<u8>) -> Result<Self> {
        if let Some(delimiter) = given {
            return Self::split(head, line, complete, delimiter);
        }
        let present = DELIMITERS.into_iter().filter(|&d| memchr::memchr(d, head).is_some());
        let (mut samples, mut fault) = (Vec::new(), None);
        for delimiter in present {
            match Self::split(head, line, complete, delimiter) {
                Ok(sample) if sample.width > 1 => samples.push(sample),
                Ok(_) => {}
                Err(error) => fault = fault.or(Some(error)),
            }
        }
        if samples.len() > 1 {
            let fits: Vec<_> = samples.iter().map(Self::fit).collect();
            let best = (0..fits.len()).rev().max_by(|&a, &b| fits[a].total_cmp(&fits[b]));
            samples.swap(0, best.unwrap_or(0));
        }
        match (samples.into_iter().next(), fault) {
            (Some(sample), Some(fault)) if sample.delimiter == b' ' && sample.fit() == 0.0 => Err(fault),
            (Some(sample), _) => Ok(sample),
            (None, Some(fault)) => Err(fault),
            (None, None) => Self::split(head, line, complete, b','),
        }
    }

    /// The decimal mark that the numbers show, or an error if they could be read either way.
    pub fn decimal(&self) -> Result<Decimal> {
        let (mut point, mut comma, mut either) = (None, None, None);
        // The first row may be a header, whose names are no evidence.
        for record in self.regular().skip(usize::from(self.records.len() > 2)) {
            for (column, cell) in record.cells.iter().enumerate() {
                let has_comma = cell.contains(',');
                if !has_comma && (point.is_some() || !cell.contains('.')) {
                    continue;
                }
                let evidence = match (number(cell, Decimal::Point), number(cell, Decimal::Comma)) {
                    (Some(_), None) => &mut point,
                    (None, Some(_)) => &mut comma,
                    // A point is in doubt only where decimal commas are at home.
                    (Some(_), Some(_)) if has_comma || self.delimiter == b';' => &mut either,
                    _ => continue,
                };
                evidence.get_or_insert_with(|| {
                    format!("line {}, column {}: {}", record.line, column + 1, quote(cell))
                });
            }
        }
        const FIX: &str = "pass --decimal point or --decimal comma";
        match (point, comma, either) {
            (Some(point), Some(comma), _) => {
                bail!("{comma} has a decimal comma, but {point} has a decimal point; {FIX}")
            }
            (None, None, Some(either)) => {
                bail!("{either} could have a decimal mark or a thousands mark; {FIX}")
            }
            (None, Some(_), _) => Ok(Decimal::Comma),
            _ => Ok(Decimal::Point),
        }
    }
}
