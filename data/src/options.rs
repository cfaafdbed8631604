//! The command-line options that say how to read a file and what to learn from it.

use clap::{Args, ValueEnum};
use encoding_rs::Encoding;
use std::path::PathBuf;

/// How to read a file. Whatever is not given is worked out from the file.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading files", about = None, long_about = None)]
pub struct ReadOptions {
    /// Format of a text file [default: found from its first lines]
    #[arg(long, value_enum)]
    pub format: Option<Format>,
    /// What separates cells: a character, "tab" or "space" [default: found]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    pub delimiter: Option<u8>,
    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    pub header: bool,
    /// The first row is data; columns are named 1, 2, 3 and so on
    #[arg(long)]
    pub no_header: bool,
    /// Decimal mark [default: found]
    #[arg(long, value_enum, value_name = "MARK")]
    pub decimal: Option<Decimal>,
    /// Text encoding, such as windows-1252 [default: UTF-8, or as a byte-order mark says]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// Lines to skip above the table [default: titles are found]
    #[arg(long, value_name = "N")]
    pub skip_lines: Option<u64>,
    /// A further value that means "missing", such as -999; may be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub missing: Vec<String>,
    /// File that holds the targets of DATA, one row each
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// Memory for rows, such as 100MB; past it they stream from a temporary file [default: 400MB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory: Option<u64>,
    /// A tighter limit on the memory for the cells as read, before they are encoded.
    #[arg(skip)]
    pub cell_memory: Option<u64>,
}

impl ReadOptions {
    /// The bytes that rows may take in memory.
    pub fn budget(&self) -> u64 {
        self.memory.unwrap_or(400_000_000)
    }

    /// The bytes that a table's cells may take. Half the budget is for their encoded form.
    pub(crate) fn room(&self) -> u64 {
        (self.budget() / 2).min(self.cell_memory.unwrap_or(u64::MAX))
    }
}

/// How to read training files, and what to learn from their columns.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Columns", about = None, long_about = None)]
pub struct DataOptions {
    /// Column to predict, by name or number from 1; several for regression [default: the one
    /// named label, target, class or y, else the last]
    #[arg(long, value_name = "COLUMN")]
    pub target: Vec<String>,
    /// Whether the target is a class or a number [default: found from its values]
    #[arg(long, value_enum)]
    pub task: Option<Task>,
    /// Columns to leave out, separated by commas
    #[arg(long, value_name = "COLUMNS")]
    pub ignore: Vec<String>,
    /// Columns to use as categories, whatever they look like
    #[arg(long, value_name = "COLUMNS")]
    pub categorical: Vec<String>,
    /// Columns to use as numbers, even if they look like identifiers
    #[arg(long, value_name = "COLUMNS")]
    pub numeric: Vec<String>,
    /// Keep apart labels and categories that differ only in case, spacing or a full stop
    #[arg(long)]
    pub keep_spellings: bool,
    /// File that holds the targets of the --test file
    #[arg(long, value_name = "FILE")]
    pub test_labels: Option<PathBuf>,
    /// How to read the files.
    #[command(flatten)]
    pub read: ReadOptions,
}

/// The formats of text files. NumPy and IDX files are known by their first bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Cells between commas or another delimiter
    Csv,
    /// A label, then index:value pairs
    Libsvm,
}

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Decimal {
    /// 1,234.5
    #[value(alias = ".")]
    Point,
    /// 1.234,5
    #[value(alias = ",")]
    Comma,
}

/// What kind of thing a network predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Task {
    /// One of a set of classes
    Classify,
    /// One or more numbers
    Regress,
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" | b"\t" => Ok(b'\t'),
        b"space" | b" " => Ok(b' '),
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        &[byte] if byte.is_ascii_punctuation() && !b"\".+-".contains(&byte) => Ok(byte),
        _ => Err("expected tab, space or a punctuation mark that is no part of a number"),
    }
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("expected a name such as utf-8, utf-16le, windows-1252 or shift_jis")
}

fn size(text: &str) -> Result<u64, &'static str> {
    parse_size::parse_size(text).map_err(|_| "expected a size such as 100MB or 2GiB")
}
