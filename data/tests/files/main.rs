//! Files as people write them, read through the public interface.

mod arrays;
mod columns;
mod faults;
mod properties;
mod scaling;
mod streaming;
mod tables;

use clap::Parser;
use gradless_core::dataset::Dataset;
use gradless_data::{DataOptions, Goal, Preprocessing, ReadOptions, Result, Table, Target, Treatment};
use std::io::Write;
use tempfile::NamedTempFile;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: DataOptions,
}

fn options(arguments: &str) -> DataOptions {
    Arguments::parse_from(["test"].into_iter().chain(arguments.split_whitespace())).options
}

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A header and `rows` lines.
fn table(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}

/// Thirty rows of two measurements, a colour and a class.
fn clean() -> String {
    table("length,width,colour,kind", 30, |row| {
        let (length, width) = ((row * 37 % 29) as f64 / 4.0 + 0.25, (row * 11 % 13) as f64 / 2.0 - 2.0);
        format!("{length},{width},{},{}", ["red", "grün", "sky blue"][row % 3], ["cat", "dog"][row % 2])
    })
}

/// Everything that training makes of a file.
#[derive(Debug)]
struct Learnt {
    preprocessing: Preprocessing,
    dataset: Dataset,
    notes: String,
}

impl Learnt {
    fn treatment(&self, name: &str) -> &Treatment {
        &self.preprocessing.columns.iter().find(|column| column.name == name).unwrap().treatment
    }

    fn classes(&self) -> &[String] {
        match &self.preprocessing.target {
            Target::Classes { classes, .. } => classes,
            Target::Values(_) => &[],
        }
    }

    /// One input of every row.
    fn input(&self, index: usize) -> Vec<i16> {
        self.dataset.inputs[index..].iter().step_by(self.dataset.width).copied().collect()
    }

    fn read(&self, bytes: impl AsRef<[u8]>) -> Result<Table> {
        Table::read_for(file(bytes).path(), &ReadOptions::default(), &self.preprocessing)
    }

    fn inputs(&self, bytes: impl AsRef<[u8]>) -> Result<Vec<i16>> {
        self.preprocessing.inputs(&self.read(bytes)?)
    }
}

fn try_learn(bytes: impl AsRef<[u8]>, arguments: &str) -> Result<Learnt> {
    let options = options(arguments);
    let table = Table::read_training(file(bytes).path(), &options)?;
    let goal = Goal::choose(&table, &options)?;
    let preprocessing = Preprocessing::fit(&table, &goal)?;
    let notes = [table.notes(), &goal.notes, &preprocessing.account()].concat().join("\n");
    Ok(Learnt { dataset: preprocessing.dataset(&table)?, preprocessing, notes })
}

#[track_caller]
fn learn(bytes: impl AsRef<[u8]>, arguments: &str) -> Learnt {
    try_learn(bytes, arguments).unwrap()
}

/// Asserts that `result` is a one-line error that holds `expected`.
#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected) && !message.contains('\n'), "{message}\nlacks\n{expected}");
}
