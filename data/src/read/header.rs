//! Tells titles, the header and the first row of data apart.

use super::Request;
use super::dialect::{Record, Sample};
use super::spelling::Spelling;
use crate::error::{Result, bail, quote};
use crate::prepare::TARGET_NAMES;
use crate::table::Cell;
use foldhash::HashSet;

/// The name that pandas gives to a first column that has none.
pub const UNNAMED_INDEX: &str = "Unnamed: 0";

/// Where the table starts.
pub struct Start {
    /// The record that is the header or, if there is none, the first row.
    pub record: usize,
    pub is_header: bool,
    /// Whether the record below the header gives units.
    pub has_units: bool,
}

/// What the rows further down say about the rows at the top.
struct Judge<'a> {
    sample: &'a Sample,
    spelling: &'a Spelling,
    request: &'a Request<'a>,
    /// The columns that hold numbers.
    numeric: Vec<usize>,
}

impl<'a> Judge<'a> {
    fn new(sample: &'a Sample, spelling: &'a Spelling, request: &'a Request) -> Self {
        let mut judge = Self { sample, spelling, request, numeric: Vec::new() };
        let filled: Vec<_> = sample.regular().filter(|record| record.filled() > 0).collect();
        let body = &filled[filled.len() / 2..];
        let lead = |column| {
            let vote = |record: &&Record| match judge.cell(record, column) {
                Cell::Number(_) => 1,
                Cell::Text(_) => -1,
                Cell::Missing => 0,
            };
            body.iter().take(16).map(vote).sum::<i32>()
        };
        judge.numeric = (0..sample.width).filter(|&column| lead(column) > 0).collect();
        judge
    }

    fn cell(&self, record: &'a Record, column: usize) -> Cell<'a> {
        record.cells.get(column).map_or(Cell::Missing, |text| self.spelling.of_text(text).among_numbers())
    }

    fn numbers(&self, record: &'a Record) -> Vec<f64> {
        let number = |&column| match self.cell(record, column) {
            Cell::Number(value) => Some(value),
            _ => None,
        };
        self.numeric.iter().filter_map(number).collect()
    }

    /// The columns of numbers in which `record` has text.
    fn words(&self, record: &'a Record) -> Vec<usize> {
        self.numeric
            .iter()
            .copied()
            .filter(|&column| matches!(self.cell(record, column), Cell::Text(_)))
            .collect()
    }

    /// Whether `record` has the width of a header. R leaves out the name of the row names.
    fn spans(&self, record: &Record) -> bool {
        let (width, cells) = (self.sample.width, &record.cells);
        let extra = usize::from(cells[0] == "#");
        cells.len() >= width && cells.iter().skip(width + extra).all(String::is_empty)
            || cells.len() + 1 == width && width > 2
    }

    fn is_title(&self, record: &'a Record) -> bool {
        let width = self.sample.width;
        let lone_text = record.filled() == 1 && matches!(self.cell(record, 0), Cell::Text(_));
        let padded = width > 2 && self.numeric.first().is_none_or(|&column| column == 0);
        record.filled() == 0
            || record.cells.len() != width && record.cells[0].starts_with('#')
            || lone_text && (record.cells.len() < width || padded)
    }

    fn is_data(&self, record: &'a Record) -> bool {
        match self.numeric.len() {
            _ if record.cells.len() < self.sample.width || self.is_title(record) => false,
            0 => self.spans(record),
            all => self.words(record).is_empty() && self.numbers(record).len() * 2 >= all,
        }
    }

    /// Whether `record` has text such as "cm" or "-" wherever the rows below have numbers.
    fn is_units(&self, record: &'a Record) -> bool {
        let has_text = |&&column: &&usize| {
            record.cells.get(column).is_some_and(|text| matches!(self.spelling.of_text(text), Cell::Text(_)))
        };
        let units = self.numeric.iter().filter(has_text).count();
        !self.request.exact && self.numbers(record).is_empty() && units >= 2 && 2 * units > self.numeric.len()
    }

    /// Whether a cell of the record at `index` comes again in its column.
    fn recurs(&self, index: usize, column: usize) -> bool {
        let records = &self.sample.records;
        records[index + 1..].iter().any(|other| other.cells.get(column) == records[index].cells.get(column))
    }

    /// Whether the record at `index` holds a name that the user or the model expects.
    fn has_known_name(&self, index: usize) -> bool {
        let known: HashSet<_> =
            self.request.names.iter().copied().chain(TARGET_NAMES).map(str::to_ascii_lowercase).collect();
        let record = &self.sample.records[index];
        // A lone "y" is as likely to be a yes.
        let is_name = |text: &str| {
            known.contains(&text.to_ascii_lowercase()) && (text != "y" || self.request.names.contains(&"y"))
        };
        (0..record.cells.len()).any(|c| {
            matches!(self.cell(record, c), Cell::Text(text) if is_name(text)) && !self.recurs(index, c)
        })
    }

    /// Whether the record at `index`, which is not a title, names the columns.
    fn is_header(&self, index: usize) -> Result<bool> {
        let record = &self.sample.records[index];
        let (numbers, words) = (self.numbers(record), self.words(record));
        if words.len() > numbers.len() || self.has_known_name(index) {
            return Ok(true);
        }
        let mut text_columns =
            (0..self.sample.width).filter(|column| self.numeric.binary_search(column).is_err());
        if self.numeric.is_empty() {
            // Among many classes, a first label that does not come again is no surprise.
            let later = index + 1..self.sample.records.len().min(index + 6);
            let repeats = !self.request.are_labels || later.into_iter().all(|index| self.recurs(index, 0));
            return Ok(!self.request.for_model
                && repeats
                && !text_columns.any(|column| self.recurs(index, column)));
        }
        // Names can be numbers: pandas counts from 0, and years or wavelengths rise in even steps.
        let step = numbers.get(1).map_or(0.0, |second| second - numbers[0]);
        let even = step > 0.0 && numbers.windows(2).all(|pair| pair[1] - pair[0] == step);
        let is_new = |&column: &usize| !self.recurs(index, column);
        if even && numbers.len() > 2 && !self.request.exact {
            let counts = numbers[0] == 0.0 && step == 1.0;
            if counts
                && (numbers.len() > 5
                    || self.numeric.iter().filter(|c| is_new(c)).count() > 1 && self.has_fractions())
            {
                return Ok(true);
            }
            if numbers.len() > 3
                && self.sample.records.len() > 2
                && !self.next_is_even(index)
                && self.numeric.iter().all(is_new)
            {
                bail!(
                    "line {} could be a header of numbers or a row of data; pass --header or --no-header",
                    record.line
                );
            }
        }
        match words.first() {
            None => Ok(false),
            Some(_) if even => Ok(true),
            Some(&column) => bail!(
                "line {}, column {}: {} is not a number, so this line could be a header or a faulty row; pass --header or --no-header",
                record.line,
                column + 1,
                quote(&record.cells[column])
            ),
        }
    }

    fn has_fractions(&self) -> bool {
        self.sample.regular().any(|record| self.numbers(record).iter().any(|value| value.fract() != 0.0))
    }

    fn next_is_even(&self, index: usize) -> bool {
        let numbers = self.sample.records.get(index + 1).map_or(Vec::new(), |next| self.numbers(next));
        numbers.windows(3).all(|run| run[1] - run[0] == run[2] - run[1])
    }
}

/// Finds the header or first row, below any titles.
pub fn find_start(sample: &Sample, spelling: &Spelling, request: &Request) -> Result<Start> {
    let (judge, records, options) = (Judge::new(sample, spelling, request), &sample.records, request.options);
    let mut record = 0;
    if options.skip_lines.is_none() {
        record = records.iter().position(|record| !judge.is_title(record)).unwrap_or(0);
        // Anything may stand above a header, such as "Exported by,Ann", so look for the wordiest line.
        let data = records.iter().position(|record| judge.is_data(record)).unwrap_or(record);
        let is_short =
            |record: &Record| record.cells.len() != sample.width || record.filled() * 2 <= sample.width;
        let end = (record..data).find(|&index| !is_short(&records[index])).unwrap_or(data);
        let candidates = (record..=end).rev().filter(|&index| judge.spans(&records[index]));
        let wordiest =
            candidates.max_by_key(|&index| (judge.words(&records[index]).len(), records[index].filled()));
        let is_wordy = |&index: &usize| judge.numeric.is_empty() || !judge.words(&records[index]).is_empty();
        let has_no_data_above = |&index: &usize| {
            records[record..index].iter().all(|above| !matches!(judge.cell(above, 0), Cell::Number(_)))
        };
        record = wordiest
            .filter(is_wordy)
            .filter(has_no_data_above)
            .filter(|_| !options.no_header)
            .unwrap_or(record);
    }
    let is_header =
        options.header || !options.no_header && judge.spans(&records[record]) && judge.is_header(record)?;
    let has_units = is_header && records.len() > record + 2 && judge.is_units(&records[record + 1]);
    Ok(Start { record, is_header, has_units })
}

/// The columns' names from the cells of a header, made distinct as pandas does.
pub fn names(mut cells: Vec<String>, sample: &Sample) -> Vec<String> {
    // NumPy writes its header as a comment.
    if cells[0] == "#" && cells.len() > sample.width {
        cells.remove(0);
    } else if let Some(name) = cells[0].strip_prefix("# ").filter(|name| !name.starts_with("of ")) {
        cells[0] = name.into();
    }
    while cells.len() > sample.width && cells.last().is_some_and(String::is_empty) {
        cells.pop();
    }
    let rows_end_in_delimiter = sample.regular().all(|record| record.cells[sample.width - 1].is_empty());
    if cells.len() + 1 == sample.width && !rows_end_in_delimiter {
        cells.insert(0, String::new());
    }
    let mut repeats = foldhash::HashMap::<String, usize>::default();
    let distinct = |(column, cell): (usize, String)| {
        let mut name = if cell.is_empty() { format!("Unnamed: {column}") } else { cell };
        while let Some(count) = repeats.get_mut(&name) {
            *count += 1;
            name = format!("{name}.{count}");
        }
        repeats.insert(name.clone(), 0);
        name
    };
    cells.into_iter().enumerate().map(distinct).collect()
}
