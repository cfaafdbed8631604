//! `gradless compare`.

mod results;
mod runs;
mod variants;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use results::Comparison;
use variants::{Choice, Sweep};

use crate::{TrainOptions, output};

/// Train several methods over many seeds, and test whether their scores differ
#[derive(Args)]
#[command(after_help = "\
Examples:
  gradless compare iris.csv --methods admm,adam,sgd --runs 30 --report iris.html
  gradless compare letter.csv --methods admm,adam --sweep word-length=8,12,16,float --csv runs.csv
  gradless compare iris.csv --methods admm-full,admm-full:solver=direct --sweep hidden=8,8x8 --json")]
pub struct Arguments {
    /// The methods, each with any options of its own, such as adam:learning-rate=0.001:as=slow-adam
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',', conflicts_with = "name")]
    methods: Vec<Choice>,
    /// Runs of each method, with the seeds from --seed upwards
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    runs: u32,
    /// Try each value of an option; write layers as hidden=32x32,64x64. Several sweeps multiply
    #[arg(long, value_name = "OPTION=A,B")]
    sweep: Vec<Sweep>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Write a page with box plots and the score against time
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write a line for every run
    #[arg(long, value_name = "FILE.csv")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    options: TrainOptions,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let variants = variants::expand(&self)?;
        let inputs = || variants.iter().flat_map(|variant| variant.options.files());
        for path in inputs() {
            let is_stream = path.as_os_str() == "-" || path.exists() && !path.is_file();
            ensure!(
                !is_stream,
                "compare reads its rows more than once, so {} must be a file",
                path.display()
            );
        }
        ensure!(self.report.is_none() || self.report != self.csv, "--report and --csv name the same file");
        for path in self.report.iter().chain(&self.csv) {
            output::check_destination(path, inputs())?;
        }
        let runs = runs::run_all(
            &variants,
            self.runs as usize,
            self.options.backend.threads(),
            self.report.is_some(),
        )?;
        let comparison = Comparison::new(&variants, &runs)?;
        if let Some(path) = &self.csv {
            output::write_with(path, |file| comparison.write_csv(file, &self.sweep))?;
        }
        if let Some(path) = &self.report {
            comparison.page(&self.options.data)?.save(path)?;
        }
        if self.json { output::print_json(&comparison.json()) } else { output::print(&comparison.text()) }
    }
}
