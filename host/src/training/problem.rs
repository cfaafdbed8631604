//! Reads the files of a training run.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gradless_data::{Goal, ReadOptions, Table};

use super::{Hidden, TrainOptions};
use crate::Model;

/// Training rows, test rows and what to learn from them. Many runs can share one.
#[derive(Debug)]
pub struct Problem {
    /// The rows to train on.
    pub train: Table,
    /// The rows to score on.
    pub test: Option<Table>,
    /// The target and the task.
    pub goal: Goal,
    /// The model to go on from.
    pub start: Option<Model>,
    /// The time that reading the files took.
    pub reading: Duration,
    /// The time that choosing the goal and holding rows out took.
    pub splitting: Duration,
}

impl Problem {
    /// Reads the files that `options` names. Its seed decides which rows are held out.
    pub fn read(options: &TrainOptions) -> Result<Self> {
        let (began, columns) = (Instant::now(), &options.columns);
        ensure!(
            options.test.is_some() || columns.test_labels.is_none(),
            "--test-labels needs the rows that they belong to; pass --test FILE"
        );
        let from_input = options.files().filter(|path| path.as_os_str() == "-").count();
        ensure!(from_input <= 1, "only one file can come from standard input");
        gradless_data::set_threads(options.backend.threads());
        let start = options.init.as_ref().map(Model::load).transpose()?;
        let table = match &start {
            Some(model) => Table::read_for(&options.data, &columns.read, model.preprocessing())?,
            None => Table::read_training(&options.data, columns)?,
        };
        let test = options.test.as_ref().map(|path| match &start {
            Some(model) => {
                let read = ReadOptions { labels: columns.test_labels.clone(), ..columns.read.clone() };
                Table::read_for(path, &read, model.preprocessing())
            }
            None => Table::read_test(path, columns, &table),
        });
        let (test, reading) = (test.transpose()?, began.elapsed());

        let goal = match &start {
            Some(model) => {
                check_kept(model, options)?;
                Goal::of(&table, model.preprocessing())?
            }
            None => Goal::choose(&table, columns)?,
        };
        let (train, test) = if test.is_some() || options.holdout == 0.0 {
            (table, test)
        } else {
            let (train, test) = table.holdout(&goal, options.holdout, options.seed)?;
            (train, Some(test))
        };
        Ok(Self { train, test, goal, start, reading, splitting: began.elapsed() - reading })
    }

    /// How the files were read, and which target and task were chosen, a line each.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.train.notes().to_vec();
        // Held-out rows repeat the notes of the file that they came from.
        let of_test =
            self.test.iter().flat_map(Table::notes).filter(|note| !self.train.notes().contains(note));
        notes.extend(of_test.chain(&self.goal.notes).cloned());
        notes
    }
}

/// A command may repeat what the starting model has, but not ask for something else.
fn check_kept(model: &Model, options: &TrainOptions) -> Result<()> {
    let (network, preprocessing) = (model.network(), model.preprocessing());
    let (hidden, target) = (Hidden(network.widths()[1..network.layers.len()].into()), &preprocessing.target);
    let (names, given) = (target.names().join(","), options.columns.target.join(","));
    let by_number = |part: &str| {
        let column =
            part.parse().ok().and_then(|number: usize| preprocessing.columns.get(number.checked_sub(1)?));
        column.map_or(part, |column| &column.name).to_owned()
    };
    let spellings = [given.split(',').map(by_number).collect::<Vec<_>>().join(","), given.clone()];
    for (option, agrees, kept) in [
        ("hidden", options.hidden.as_ref().is_none_or(|given| *given == hidden), hidden.to_string()),
        (
            "activation",
            options.activation.as_ref().is_none_or(|given| *given == network.activation),
            network.activation.name().into(),
        ),
        (
            "target",
            given.is_empty() || spellings.iter().any(|given| given.eq_ignore_ascii_case(&names)),
            names,
        ),
        (
            "task",
            options.columns.task.is_none_or(|task| task == target.task()),
            format!("{:?}", target.task()).to_lowercase(),
        ),
    ] {
        ensure!(agrees, "--init keeps the model's --{option}, which is {kept:?}; leave that option out");
    }
    Ok(())
}
