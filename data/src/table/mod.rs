//! A file's cells, before anything is learnt from them.

mod block;
mod holdout;
mod rows;
mod store;
mod threads;

pub use block::SINGLE_RANGE;
pub(crate) use block::{BLOCK_CELLS, Block, Builder, Cell, Cells, strip_length, with_cells};
pub(crate) use rows::Rows;
pub(crate) use store::{Spill, Store};
pub(crate) use threads::{THREADS, in_order, pool};

use crate::error::{Error, Result, bail, list, quote};

/// The kind of file that a table came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    #[default]
    Delimited,
    /// LIBSVM: the label, then a column for each index from 0.
    Sparse,
    Array,
}

/// What is known of a table apart from its cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Schema {
    /// The file's name, for messages.
    pub source: String,
    pub origin: Origin,
    /// The columns' names, which are distinct.
    pub names: Vec<String>,
    /// Whether the names came from the file.
    pub named: bool,
    /// The file of labels and the first of the columns that came from it.
    pub labels: Option<(String, usize)>,
    /// Rows in the file, before any were held out.
    pub file_rows: usize,
    /// The memory that the user allows for rows.
    pub budget: u64,
    pub notes: Vec<String>,
}

/// The rows of a file. If they pass the memory budget, they lie in a temporary file.
#[derive(Debug)]
pub struct Table {
    pub(crate) schema: Schema,
    pub(crate) store: Store,
}

impl Table {
    /// How many rows there are.
    pub fn rows(&self) -> usize {
        self.store.rows.iter().sum()
    }

    /// The columns' names; 1, 2, 3 and so on if the file has no header.
    pub fn names(&self) -> &[String] {
        &self.schema.names
    }

    /// What was unusual about the file and how it was read, a line each.
    pub fn notes(&self) -> &[String] {
        &self.schema.notes
    }

    /// The names of `columns`, for a message.
    pub(crate) fn list(&self, columns: &[usize]) -> String {
        list(&columns.iter().map(|&column| &self.names()[column]).collect::<Vec<_>>())
    }

    /// The column with this name, or else the only one that has it in another case or spacing.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        let names = self.names();
        names.iter().position(|n| n == name).or_else(|| {
            let loose = crate::prepare::loosely(name);
            let mut alike = (0..names.len()).filter(|&c| crate::prepare::loosely(&names[c]) == loose);
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// The columns that the values of an option name. A value is a name, a number from 1, or a
    /// list of those between commas.
    pub(crate) fn select(&self, option: &str, values: &[String]) -> Result<Vec<usize>> {
        let mut columns = Vec::new();
        for value in values {
            let whole = self.position(value).is_some();
            for name in value.split(|c| c == ',' && !whole).map(str::trim) {
                let by_number =
                    || name.parse::<usize>().ok()?.checked_sub(1).filter(|&c| c < self.names().len());
                let Some(column) = self.position(name).or_else(by_number) else {
                    let (source, names) = (&self.schema.source, list(self.names()));
                    bail!("{source}: no column {} for {option}; the columns are {names}", quote(name));
                };
                if !columns.contains(&column) {
                    columns.push(column);
                }
            }
        }
        Ok(columns)
    }

    /// An error about one cell: where it is and what it holds, followed by `problem`.
    pub(crate) fn fault(&self, block: &Block, row: usize, column: usize, problem: &str) -> Error {
        let (source, unit, line) = match (&self.schema.labels, &block.labels) {
            (Some((source, first)), Some(labels)) if column >= *first => (source, "row", labels.lines[row]),
            _ if self.schema.origin == Origin::Array => (&self.schema.source, "row", block.lines[row]),
            _ => (&self.schema.source, "line", block.lines[row]),
        };
        let name = quote(&self.names()[column]);
        let value = block.cell(row, column).level().map_or("a missing value".into(), |text| quote(&text));
        Error(format!("{source}: {unit} {line}, column {name}: {value} {problem}"))
    }
}
