//! `gradless predict`.

mod lines;

use std::io::{self, Write};
use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result};
use clap::Args;
use gradless_core::network::Predictor;
use gradless_data::{ReadOptions, Table};
use lines::Lines;

use crate::backend::{BackendName, BackendOptions};
use crate::{Model, output};

/// Rows that go from inputs to text together, while they are in the cache.
const CHUNK_ROWS: usize = 1024;

/// Write a model's prediction for every row of a file, as CSV
#[derive(Args)]
#[command(after_help = "\
Examples:
  gradless predict penguins.safetensors new.csv > predictions.csv
  gradless predict penguins.safetensors new.csv --probabilities -o predictions.csv")]
pub struct Arguments {
    /// A model that `train -o` saved
    model: PathBuf,
    /// Rows to predict, with or without the target, or - for standard input
    data: PathBuf,
    /// Add a column with the probability of each class
    #[arg(long)]
    probabilities: bool,
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    backend: BackendOptions,
    #[command(flatten)]
    read: ReadOptions,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let Some(path) = self.output.as_ref().filter(|path| path.as_os_str() != "-") else {
            return self.write(&mut io::stdout().lock());
        };
        output::check_destination(path, [&self.model, &self.data].into_iter().chain(&self.read.labels))?;
        output::write_with(path, |file| self.write(file))
    }

    fn write(&self, file: &mut dyn Write) -> Result<()> {
        gradless_data::set_threads(self.backend.threads());
        let model = Model::load(&self.model)?;
        let lines = Lines::new(&model, self.probabilities)?;
        let table = Table::read_for(&self.data, &self.read, model.preprocessing())?;
        output::print_notes(table.notes());

        // Rows are independent, so each thread has a network of its own. A device has one.
        let is_host = matches!(self.backend.backend, BackendName::Cpu | BackendName::Float);
        let threads = if is_host { self.backend.threads().min(1 + table.rows() / CHUNK_ROWS) } else { 1 };
        let backend = BackendOptions { threads: Some(1), ..self.backend.clone() }.open()?;
        let load = |_| Ok((Predictor::new(&*backend, model.network(), table.rows())?, Vec::new()));
        let mut workers = (0..threads).map(load).collect::<Result<Vec<_>>>()?;

        // The header waits for the first rows, so that a file that does not fit gives no output.
        let (width, mut header) = (model.preprocessing().width(), lines.header());
        let mut emit = |text: &[u8]| file.write_all(text).context("cannot write the predictions");
        let notes = model.preprocessing().for_each_batch(&table, |inputs| {
            predict_batch(&mut workers, inputs, width, &lines)?;
            emit(&std::mem::take(&mut header))?;
            workers.iter_mut().try_for_each(|(_, text)| emit(text).map(|()| text.clear()))
        })?;
        output::print_notes(&notes);
        emit(&header)
    }
}

/// Gives each worker a share of the rows, whose lines it adds to its text.
fn predict_batch(
    workers: &mut [(Predictor, Vec<u8>)],
    inputs: &[i16],
    width: usize,
    lines: &Lines,
) -> Result<()> {
    let share = (inputs.len() / width).div_ceil(workers.len()).max(1) * width;
    let work = |((predictor, text), inputs): (&mut (Predictor, Vec<u8>), &[i16])| {
        for chunk in inputs.chunks(CHUNK_ROWS * width) {
            let mut outputs = predictor.outputs(chunk)?;
            let columns = outputs.ncols();
            let rows = outputs.as_slice_mut().expect("outputs lie row after row").chunks_mut(columns);
            rows.for_each(|row| lines.push(row, text));
        }
        Ok(())
    };
    thread::scope(|scope| {
        let mut jobs = workers.iter_mut().zip(inputs.chunks(share));
        let first = jobs.next();
        let others: Vec<_> = jobs.map(|job| scope.spawn(move || work(job))).collect();
        first.map_or(Ok(()), work)?;
        others.into_iter().try_for_each(|other| other.join().expect("predicting does not panic"))
    })
}
