//! `gradless predict`.

mod lines;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};
use clap::Args;
use gradless_core::network::Predictor;
use gradless_data::ReadOptions;
use lines::Lines;

use crate::backend::{BackendName, BackendOptions};
use crate::{Model, output};

/// Text is held back until there is this much, so that most faulty files give no output at all.
const HELD_BYTES: usize = 8 << 20;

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
            return self.write(&mut io::stdout());
        };
        output::check_destination(path, [&self.model, &self.data].into_iter().chain(&self.read.labels))?;
        output::write_with(path, |file| self.write(file))
    }

    fn write(&self, file: &mut (dyn Write + Send)) -> Result<()> {
        gradless_data::set_threads(self.backend.threads());
        let model = Model::load(&self.model)?;
        let (lines, width) = (Lines::new(&model, self.probabilities)?, model.preprocessing().width());

        // Rows are independent, so each thread has a network of its own. A device has one.
        let is_host = matches!(self.backend.backend, BackendName::Cpu | BackendName::Float);
        let threads = if is_host { self.backend.threads() } else { 1 };
        let predictors: Vec<_> = (0..threads).map(|_| Mutex::new(None)).collect();
        let predict = |inputs: &[i16]| {
            let own = &predictors[rayon::current_thread_index().unwrap_or(0) % threads];
            let mut own = own.lock().expect("predicting does not panic");
            let predictor = match &mut *own {
                Some(predictor) => predictor,
                none => {
                    let backend = BackendOptions { threads: Some(1), ..self.backend.clone() }.open()?;
                    none.insert(Predictor::new(&*backend, model.network(), inputs.len() / width)?)
                }
            };
            let mut text = Vec::new();
            predictor.for_each_tile(inputs, |outputs| lines.push(outputs, &mut text))?;
            Ok(text)
        };

        let mut held = lines.header();
        let mut emit = |text: &[u8]| file.write_all(text).context("cannot write the predictions");
        let notes = model.preprocessing().map_file(&self.data, &self.read, predict, |text| {
            held.extend(text);
            if held.len() < HELD_BYTES { Ok(()) } else { emit(&held).map(|()| held.clear()) }
        })?;
        output::print_notes(&notes);
        emit(&held)
    }
}
