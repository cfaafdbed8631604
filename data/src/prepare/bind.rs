//! Finds a model's columns in a table.

use super::{Preprocessing, Treatment, loosely};
use crate::error::{Result, bail, counted, list};
use crate::table::{Origin, Table};
use foldhash::HashMap;

/// Where each column of a [`Preprocessing`] is in a table.
pub struct Binding<'a> {
    pub preprocessing: &'a Preprocessing,
    pub table: &'a Table,
    /// For each of the model's columns, the table's. Every column that gives inputs has one.
    pub sources: Vec<Option<usize>>,
}

fn by_name(preprocessing: &Preprocessing, table: &Table, width: usize) -> Vec<Option<usize>> {
    let exact: HashMap<_, _> = table.names()[..width].iter().map(String::as_str).zip(0..).collect();
    let mut sources: Vec<_> =
        preprocessing.columns.iter().map(|column| exact.get(column.name.as_str()).copied()).collect();
    let mut free: HashMap<_, _> =
        (0..width).map(|column| (loosely(&table.names()[column]), column)).collect();
    sources.iter().flatten().for_each(|&column| _ = free.remove(&loosely(&table.names()[column])));
    for (source, column) in
        sources.iter_mut().zip(&preprocessing.columns).filter(|(source, _)| source.is_none())
    {
        // An index past the last that a sparse file gives is zero, as is any column past a block's.
        let unlisted = table.schema.origin == Origin::Sparse && column.name.parse::<usize>().is_ok();
        *source = free.remove(&loosely(&column.name)).or(unlisted.then_some(width));
    }
    sources
}

/// Columns in the training file's order: all of them, or all but the targets.
fn by_position(preprocessing: &Preprocessing, table: &Table, width: usize) -> Result<Vec<Option<usize>>> {
    let all = preprocessing.columns.len();
    let without_targets = all - preprocessing.target.names().len();
    // Columns at the end that give no input may be absent, if that leaves no doubt about the target.
    let needed = preprocessing
        .columns
        .iter()
        .rposition(|column| column.treatment.width() > 0)
        .map_or(0, |last| last + 1);
    let targets_last =
        preprocessing.columns[..needed].iter().all(|column| column.treatment != Treatment::Target);
    let is_prefix = width == needed && targets_last;
    if width != all && width != without_targets && !is_prefix {
        let (source, width) = (&table.schema.source, counted(width, "column"));
        bail!("{source}: it has {width}, but the model takes {without_targets}, or {all} with the target");
    }
    let mut places = 0..width;
    let place = |column: &super::Column| {
        if width == all || column.treatment != Treatment::Target { places.next() } else { None }
    };
    Ok(preprocessing.columns.iter().map(place).collect())
}

impl<'a> Binding<'a> {
    pub fn new(preprocessing: &'a Preprocessing, table: &'a Table) -> Result<Self> {
        let (schema, columns) = (&table.schema, &preprocessing.columns);
        let width = schema.labels.as_ref().map_or(schema.names.len(), |(_, first)| *first);
        let mut sources = match schema.named && preprocessing.named || schema.origin == Origin::Sparse {
            true => by_name(preprocessing, table, width),
            false => by_position(preprocessing, table, width)?,
        };
        if schema.labels.is_some() {
            let count = preprocessing.target.names().len().min(schema.names.len() - width);
            let mut labels = schema.names.len() - count..schema.names.len();
            let targets =
                sources.iter_mut().zip(columns).filter(|(_, column)| column.treatment == Treatment::Target);
            for (source, column) in targets {
                let next = labels.next();
                *source = table.position(&column.name).filter(|&place| place >= width).or(next);
            }
        }
        let absent = sources
            .iter()
            .zip(columns)
            .filter(|(source, column)| source.is_none() && column.treatment.width() > 0);
        let absent: Vec<_> = absent.map(|(_, column)| &column.name).collect();
        if !absent.is_empty() {
            bail!(
                "{}: the model needs column {}, but the file has {}",
                schema.source,
                list(&absent),
                list(&schema.names)
            );
        }
        Ok(Self { preprocessing, table, sources })
    }

    /// The table's columns that hold the targets, in the order of the network's outputs.
    pub fn targets(&self) -> Result<Vec<usize>> {
        let (names, columns) = (self.preprocessing.target.names(), &self.preprocessing.columns);
        let find = |name: &&str| self.sources[columns.iter().position(|column| column.name == *name)?];
        match names.iter().map(find).collect() {
            Some(targets) => Ok(targets),
            None => bail!(
                "{}: it lacks the target, column {}; add it, or give it in a file of labels",
                self.table.schema.source,
                list(&names)
            ),
        }
    }
}
