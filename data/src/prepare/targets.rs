//! Pairs inputs with their targets, for training and for scoring.

use super::bind::Binding;
use super::encode::Encoder;
use super::kernels::nearest_word;
use super::levels::{Found, Lookup};
use super::typing::NOT_A_NUMBER;
use super::{Preprocessing, Scaled, Target};
use crate::error::{Error, Result, bail, counted, list};
use crate::table::{Block, Cell, Rows, Table};
use gradless_core::dataset::{Dataset, ONE, Targets};
use std::ops::Range;

/// The right answers of some rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Truth {
    /// Each row's class, or [`Truth::UNSEEN`].
    Classes(Vec<u16>),
    /// Each row's targets in their own units, row after row.
    Values(Vec<f64>),
}

impl Truth {
    /// Stands for a label that the training rows did not have, which no prediction can match.
    pub const UNSEEN: u16 = u16::MAX;
}

/// Rows to score a model on.
#[derive(Clone, Debug, PartialEq)]
pub struct Examples {
    /// The inputs, row after row.
    pub inputs: Vec<i16>,
    /// The right answers.
    pub truth: Truth,
    /// What was skipped or not recognised, a line each.
    pub notes: Vec<String>,
}

/// Reads the targets of the rows that have them.
pub struct TargetReader<'a> {
    pub rows: Rows<'a>,
    target: &'a Target,
}

impl<'a> TargetReader<'a> {
    /// The readers of the targets and of the inputs of `table`.
    pub fn with_encoder(preprocessing: &'a Preprocessing, table: &'a Table) -> Result<(Self, Encoder<'a>)> {
        let (binding, target) = (Binding::new(preprocessing, table)?, &preprocessing.target);
        let rows = Rows::with_targets(table, &binding.targets()?, target.task())?;
        if rows.len() == 0 && table.rows() > 0 {
            bail!(
                "{}: no row has a value for the target, column {}",
                table.schema.source,
                list(&target.names())
            );
        }
        Ok((Self { rows, target }, Encoder::new(&binding)))
    }

    fn collect<T: Clone + Default + Send, R: Send>(
        &self,
        blocks: Range<usize>,
        fill: impl Fn(&Block, &mut [T]) -> Result<R> + Sync,
    ) -> Result<(Vec<T>, Vec<R>)> {
        let width = self.rows.targets.len();
        let mut output = vec![T::default(); self.rows.count_in(&blocks) * width];
        let results = self.rows.fill(blocks, &mut output, width, fill)?;
        Ok((output, results))
    }

    /// Each row's class, and how many labels were spelt differently from the model's.
    fn labels(&self, blocks: Range<usize>, classes: &[String]) -> Result<(Vec<u16>, usize)> {
        let lookup = Lookup::new(classes);
        let (labels, loose) = self.collect(blocks, |block, labels| {
            let mut loose = 0;
            block.for_each_meaning(
                self.rows.targets[0],
                |cell| lookup.find(cell),
                |row, found| {
                    loose += usize::from(matches!(found, Found::Loosely(_)));
                    labels[row] = found.index().map_or(Truth::UNSEEN, |class| class as u16);
                },
            );
            Ok(loose)
        })?;
        Ok((labels, loose.into_iter().sum()))
    }

    fn unseen_label(&self, classes: &[String]) -> Error {
        let (lookup, problem) =
            (Lookup::new(classes), format!("is not one of the model's classes, {}", list(classes)));
        self.rows.first_fault(self.rows.targets[0], |cell| lookup.find(cell) == Found::Unseen, &problem)
    }

    /// Each row's targets as `convert` gives them; it gives none for a value out of range.
    fn values<T: Clone + Default + Send>(
        &self,
        blocks: Range<usize>,
        convert: impl Fn(usize, f64) -> Option<T> + Sync,
    ) -> Result<Vec<T>> {
        let fill = |block: &Block, output: &mut [T]| {
            for (row, values) in output.chunks_exact_mut(self.rows.targets.len()).enumerate() {
                for (index, (value, &column)) in values.iter_mut().zip(&self.rows.targets).enumerate() {
                    let fault = |problem| self.rows.table.fault(block, row, column, problem);
                    let Cell::Number(x) = block.cell(row, column) else { return Err(fault(NOT_A_NUMBER)) };
                    *value = convert(index, x).ok_or_else(|| {
                        fault("is too far from the targets that the model was first trained on")
                    })?;
                }
            }
            Ok(())
        };
        Ok(self.collect(blocks, fill)?.0)
    }

    /// The targets of the rows in `blocks`, as training takes them.
    pub fn words(&self, blocks: Range<usize>) -> Result<Targets> {
        match self.target {
            Target::Classes { classes, .. } => match self.labels(blocks, classes)? {
                (labels, _) if labels.contains(&Truth::UNSEEN) => Err(self.unseen_label(classes)),
                (labels, _) => Ok(Targets::Classes { labels, count: classes.len() }),
            },
            Target::Values(targets) => {
                let word = |index: usize, x: f64| {
                    let Scaled { centre, scale, .. } = targets[index];
                    nearest_word((x - centre) / scale * ONE)
                };
                Ok(Targets::Values { words: self.values(blocks, word)?, width: targets.len() })
            }
        }
    }

    /// The rows in `blocks`, ready to train on.
    pub fn dataset(&self, encoder: &mut Encoder, blocks: Range<usize>) -> Result<Dataset> {
        Ok(Dataset {
            inputs: encoder.encode(&self.rows, blocks.clone())?,
            width: encoder.width,
            targets: self.words(blocks)?,
        })
    }

    /// The right answers of all the rows, with notes on the rows that were skipped or are unusual.
    fn truth(&self) -> Result<(Truth, Vec<String>)> {
        let (blocks, table) = (0..self.rows.counts.len(), self.rows.table);
        let mut counts = vec![(table.rows() - self.rows.len(), "no target: skipped")];
        let truth = match self.target {
            Target::Values(_) => Truth::Values(self.values(blocks, |_, x| Some(x))?),
            Target::Classes { classes, .. } => {
                let (labels, loose) = self.labels(blocks, classes)?;
                let unseen = labels.iter().filter(|&&label| label == Truth::UNSEEN).count();
                // So many are another spelling of the classes, and a score would only mislead.
                if unseen > 1 && 4 * unseen > labels.len() || unseen == labels.len() && unseen > 0 {
                    return Err(self.unseen_label(classes));
                }
                counts.push((
                    loose,
                    "a label that differs from the model's only in case, spacing or a full stop: matched",
                ));
                counts.push((unseen, "a label that the training rows lack: counted as wrong"));
                Truth::Classes(labels)
            }
        };
        let note = |(count, what)| {
            (count > 0).then(|| format!("{}: {} with {what}", table.schema.source, counted(count, "row")))
        };
        Ok((truth, counts.into_iter().filter_map(note).collect()))
    }
}

impl Preprocessing {
    /// The rows of `table` that have a target, ready to train on, all in memory.
    pub fn dataset(&self, table: &Table) -> Result<Dataset> {
        let (reader, mut encoder) = TargetReader::with_encoder(self, table)?;
        reader.dataset(&mut encoder, 0..reader.rows.counts.len())
    }

    /// The rows of `table` that have a target, ready to score, all in memory.
    pub fn examples(&self, table: &Table) -> Result<Examples> {
        let (reader, mut encoder) = TargetReader::with_encoder(self, table)?;
        let (truth, notes) = reader.truth()?;
        let inputs = encoder.encode(&reader.rows, 0..reader.rows.counts.len())?;
        Ok(Examples { inputs, truth, notes: [notes, encoder.notes()].concat() })
    }

    /// Like [`Self::examples`], but passes the inputs to `visit` a few megabytes at a time.
    pub fn for_each_example<E: From<Error>>(
        &self,
        table: &Table,
        visit: impl FnMut(&[i16]) -> Result<(), E>,
    ) -> Result<(Truth, Vec<String>), E> {
        let (reader, encoder) = TargetReader::with_encoder(self, table)?;
        let (truth, notes) = reader.truth()?;
        Ok((truth, [notes, encoder.for_each_batch(&reader.rows, visit)?].concat()))
    }
}
