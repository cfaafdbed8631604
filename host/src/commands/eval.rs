//! `gradless eval`.

use std::iter::once;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gradless_data::{ReadOptions, Table};
use serde::Serialize;

use crate::backend::BackendOptions;
use crate::report::tables::{self, Grid};
use crate::{Model, Scores, output};

/// The most classes whose confusion matrix fits a terminal.
const WIDEST_MATRIX: usize = 30;

/// Score a model on rows whose answers are known
#[derive(Args)]
#[command(after_help = "\
Examples:
  gradless eval penguins.safetensors test.csv
  gradless eval fashion.safetensors images.idx --labels labels.idx --json")]
pub struct Arguments {
    /// A model that `train -o` saved
    model: PathBuf,
    /// Rows with their targets, or - for standard input
    data: PathBuf,
    /// Print the scores as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    backend: BackendOptions,
    #[command(flatten)]
    read: ReadOptions,
}

#[derive(Serialize)]
struct Summary {
    rows: usize,
    #[serde(flatten)]
    scores: Scores,
    #[serde(skip_serializing_if = "Option::is_none")]
    cycles: Option<u64>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        gradless_data::set_threads(self.backend.threads());
        let model = Model::load(&self.model)?;
        let table = Table::read_for(&self.data, &self.read, model.preprocessing())?;
        output::print_notes(table.notes());
        let evaluation = model.evaluate(&table, &*self.backend.open()?)?;
        output::print_notes(&evaluation.notes);
        let (rows, scores, cycles) = (evaluation.rows(), evaluation.scores(), evaluation.cycles);
        if self.json {
            return output::print_json(&Summary { rows, scores, cycles });
        }
        let mut parts = vec![aligned(&tables::headline(rows, &scores)), aligned(&tables::details(&scores))];
        if let Scores::Classes(scores) = &scores
            && scores.classes.len() <= WIDEST_MATRIX
        {
            let header =
                once("truth \\ prediction".to_owned()).chain(scores.classes.iter().cloned()).collect();
            let row = |(class, counts): (&String, &Vec<usize>)| {
                once(class.clone()).chain(counts.iter().map(usize::to_string)).collect()
            };
            parts.push(aligned(
                &once(header).chain(scores.classes.iter().zip(&scores.confusion).map(row)).collect(),
            ));
        }
        parts.extend(
            cycles.map(|cycles| format!("{cycles} cycles, {:.1} a row", cycles as f64 / rows as f64)),
        );
        output::print(&parts.join("\n\n"))
    }
}

/// Columns for a terminal: the first to the left, the others to the right.
pub(super) fn aligned(grid: &Grid) -> String {
    let printable = |cell: &String| cell.replace(char::is_control, "\u{fffd}");
    let width = |column: usize| grid.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(40);
    let widths: Vec<_> = (0..grid[0].len()).map(width).collect();
    let cell = |(column, (cell, &width)): (usize, (String, &usize))| match column {
        0 => format!("{cell:<width$}"),
        _ => format!("  {cell:>width$}"),
    };
    let line =
        |row: &Vec<String>| row.iter().map(printable).zip(&widths).enumerate().map(cell).collect::<String>();
    grid.iter().map(line).collect::<Vec<_>>().join("\n")
}
