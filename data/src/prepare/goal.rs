//! Chooses the target columns and the task.

use super::bind::Binding;
use super::survey::Survey;
use super::typing::{NOT_A_NUMBER, has_stray_text, is_text, names_identifier};
use super::{Levels, Preprocessing};
use crate::error::{Result, bail, counted, list, quote};
use crate::limits::MAX_CLASSES;
use crate::table::{Cell, Origin, Rows, Table};
use crate::{DataOptions, Task};

/// The names that make a column the target, in order of preference.
pub const TARGET_NAMES: [&str; 4] = ["label", "target", "class", "y"];

/// Up to this many different whole numbers are taken for classes.
const FEW_CLASSES: usize = 20;

/// What to learn from a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    /// Whether the target is a class or a number.
    pub task: Task,
    /// Which target and task were chosen and why, a line each.
    pub notes: Vec<String>,
    pub(crate) targets: Vec<usize>,
    pub(crate) ignored: Vec<usize>,
    pub(crate) categorical: Vec<usize>,
    pub(crate) numeric: Vec<usize>,
    pub(crate) keep_spellings: bool,
}

/// The columns to predict when the user names none, and why.
fn default_targets(table: &Table, ignored: &[usize]) -> Result<(Vec<usize>, &'static str)> {
    let (schema, width) = (&table.schema, table.names().len());
    if let Some((_, first)) = schema.labels {
        return Ok((
            (first..width)
                .filter(|column| {
                    !ignored.contains(column)
                        && (first + 1 == width || !names_identifier(&schema.names[*column]))
                })
                .collect(),
            "from --labels",
        ));
    }
    if schema.origin == Origin::Array && width > 256 {
        bail!("{}: the array has no column of labels; pass --labels FILE or --target NUMBER", schema.source);
    }
    let named =
        TARGET_NAMES.iter().filter_map(|name| table.position(name)).find(|column| !ignored.contains(column));
    if let Some(column) = named {
        return Ok((vec![column], "by its name"));
    }
    // Delimiters at the ends of the lines leave nameless empty columns.
    for column in (0..width).rev().filter(|column| !ignored.contains(column)) {
        let nameless = !schema.named || schema.names[column].starts_with("Unnamed: ");
        if !nameless || Survey::of(&Rows::all(table), &[column])?[0].missing < table.rows() {
            return Ok((vec![column], "the last"));
        }
    }
    Ok((Vec::new(), ""))
}

/// Whether whole numbers are codes for classes, as against counts, ages or prices.
fn are_codes(levels: &Levels, name: &str) -> bool {
    let (rows, distinct) = (levels.numbers().map(|(_, count)| count).sum::<usize>(), levels.len());
    let (low, high) =
        levels.numbers().fold((f64::MAX, f64::MIN), |(low, high), (x, _)| (low.min(x), high.max(x)));
    let numbered = (0.0..=1.0).contains(&low) && distinct as f64 >= 0.9 * (high - low + 1.0);
    let balanced = levels.numbers().all(|(_, count)| count >= 5 && 2 * count * distinct >= rows);
    let name = name.to_lowercase();
    rows >= 3 * distinct
        && (distinct <= FEW_CLASSES || name == "class" || numbered && (balanced || name == "label"))
}

/// The task that the values of `column` suggest, and why.
fn infer_task(table: &Table, column: usize, levels: &Levels) -> Result<(Task, String)> {
    let (rows, distinct) = (Rows::all(table), levels.len());
    if levels.overflowed || levels.texts().len() > 0 {
        let survey = Survey::of(&rows, &[column])?[0];
        if has_stray_text(&survey, levels) {
            return Err(rows.first_fault(
                column,
                is_text,
                &format!("{NOT_A_NUMBER}, or pass --task classify"),
            ));
        }
        if survey.texts > 0 || !levels.overflowed && levels.numbers().len() < 2 {
            return Ok((Task::Classify, "it holds text".into()));
        }
        if !levels.overflowed
            && levels.numbers().all(|(x, _)| x.fract() == 0.0)
            && are_codes(levels, &table.names()[column])
        {
            let problem =
                "could be a class or a missing label; name it with --missing, or pass --task classify";
            return Err(rows.first_fault(column, |cell| matches!(cell, Cell::Text(_)), problem));
        }
    }
    Ok(match levels.numbers().all(|(x, _)| x.fract() == 0.0) {
        _ if levels.overflowed => (Task::Regress, "it holds many different numbers".into()),
        _ if distinct == 2 && levels.texts().len() == 0 => (Task::Classify, "it holds two values".into()),
        false => (Task::Regress, "it holds fractions".into()),
        true => {
            let task = if are_codes(levels, &table.names()[column]) { Task::Classify } else { Task::Regress };
            (task, format!("it holds {distinct} different whole numbers"))
        }
    })
}

impl Goal {
    /// Takes the target and task from `options`, or else from the table.
    pub fn choose(table: &Table, options: &DataOptions) -> Result<Self> {
        let source = &table.schema.source;
        let mut ignored = table.select("--ignore", &options.ignore)?;
        let (targets, why) = match table.select("--target", &options.target)? {
            none if none.is_empty() => default_targets(table, &ignored)?,
            given => (given, "from --target"),
        };
        let names = table.list(&targets);
        if targets.is_empty() || targets.iter().any(|column| ignored.contains(column)) {
            bail!("{source}: --ignore leaves out the target, or no column has values");
        }
        if let Some((_, first)) = table.schema.labels {
            ignored.extend((first..table.names().len()).filter(|column| !targets.contains(column)));
        }
        if targets.len() == table.names().len() {
            bail!(
                "{source}: there is no column besides the target, {names}; if the lines hold several cells, pass --delimiter"
            );
        }
        let (task, because, merged) = match (options.task, &targets[..]) {
            (Some(Task::Classify), [_, _, ..]) => {
                bail!("{source}: classification takes one target column, not {names}")
            }
            (Some(Task::Regress), _) => (Task::Regress, "--task says so".into(), None),
            (given, &[column]) => {
                let mut levels = Levels::of(&Rows::all(table), &[column], MAX_CLASSES)?.remove(0);
                let merged = levels.merge_spellings(options.keep_spellings);
                let (task, because) = given.map_or_else(
                    || infer_task(table, column, &levels),
                    |task| Ok((task, "--task says so".into())),
                )?;
                (task, because, merged)
            }
            _ => (Task::Regress, "there are several targets".into(), None),
        };
        let task_name = if task == Task::Classify { "classification" } else { "regression" };
        let mut notes = vec![format!("target: column {names} ({why}); task: {task_name}, because {because}")];
        notes.extend(merged.map(|(rare, usual)| {
            format!(
                "labels such as {} and {} are one class (--keep-spellings parts them)",
                quote(&rare),
                quote(&usual)
            )
        }));
        let categorical = table.select("--categorical", &options.categorical)?;
        let numeric = table.select("--numeric", &options.numeric)?;
        Self { task, notes, targets, ignored, categorical, numeric, keep_spellings: options.keep_spellings }
            .noting_gaps(table)
    }

    /// The goal of a model that goes on training with the rows of `table`.
    pub fn of(table: &Table, preprocessing: &Preprocessing) -> Result<Self> {
        let goal = Self {
            task: preprocessing.target.task(),
            notes: vec![format!("target: column {} (from the model)", list(&preprocessing.target.names()))],
            targets: Binding::new(preprocessing, table)?.targets()?,
            ignored: Vec::new(),
            categorical: Vec::new(),
            numeric: Vec::new(),
            keep_spellings: true,
        };
        goal.noting_gaps(table)
    }

    fn noting_gaps(mut self, table: &Table) -> Result<Self> {
        let gaps = table.rows() - Rows::with_targets(table, &self.targets, self.task)?.len();
        if gaps > 0 {
            self.notes.push(format!(
                "{}: {} with no target: skipped",
                table.schema.source,
                counted(gaps, "row")
            ));
        }
        Ok(self)
    }
}
