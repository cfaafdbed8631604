//! Learns a [`Preprocessing`] from training rows.

use super::scale::{Bulk, Fences, mean_and_deviation, shared_range};
use super::survey::{SAMPLE_ROWS, Survey, sample};
use super::typing::{
    NOT_A_NUMBER, categories, has_stray_text, has_units, is_identifier, is_text, names_identifier,
};
use super::{Column, Goal, Levels, Preprocessing, Reason, Scaled, Target, Treatment};
use crate::Task;
use crate::error::{Result, bail, counted, list, quote};
use crate::limits::MAX_CATEGORIES;
use crate::table::{Cell, Origin, Rows, Table};
use gradless_core::dataset::ONE;

/// Regression targets are scaled to lie within this, well inside the range of a word.
const TARGET_RANGE: f64 = 24.0;

/// A target this many reaches from the median would leave the others four steps or fewer.
const WILD_TARGET: f64 = TARGET_RANGE * ONE / 4.0;

/// The decisions so far. A column with no treatment yet holds numbers.
struct Fit<'a> {
    rows: Rows<'a>,
    goal: &'a Goal,
    surveys: Vec<Survey>,
    treatments: Vec<Option<Treatment>>,
}

impl Fit<'_> {
    fn undecided(&self) -> impl Iterator<Item = usize> {
        (0..self.treatments.len()).filter(|&column| self.treatments[column].is_none())
    }

    /// Leaves out text that hardly repeats within a sample, which spares counting all of it.
    fn skip_free_text(&mut self) -> Result<()> {
        let is_all_text =
            |&column: &usize| self.surveys[column].numbers == 0 && self.surveys[column].texts > SAMPLE_ROWS;
        let is_free =
            |column: &usize| !self.goal.categorical.contains(column) && !self.goal.numeric.contains(column);
        let columns: Vec<_> = self.undecided().filter(is_all_text).filter(is_free).collect();
        let samples =
            sample(&self.rows, &columns, |levels: &mut Levels, cell| levels.add(cell, 1, SAMPLE_ROWS))?;
        for (&column, levels) in columns.iter().zip(samples) {
            if 100 * levels.len() >= 99 * SAMPLE_ROWS && !has_units(&levels) {
                self.treatments[column] = Some(Treatment::LeftOut(Reason::FreeText));
            }
        }
        Ok(())
    }

    /// Decides on the columns that hold text, or that the user calls categories.
    fn type_text(&mut self) -> Result<()> {
        let goal = self.goal;
        let is_textual = |column: &usize| {
            goal.categorical.contains(column)
                || self.surveys[*column].texts > 0 && !goal.numeric.contains(column)
        };
        let columns: Vec<_> = self.undecided().filter(is_textual).collect();
        for (&column, mut levels) in columns.iter().zip(Levels::of(&self.rows, &columns, MAX_CATEGORIES)?) {
            let forced = goal.categorical.contains(&column);
            if forced && levels.overflowed {
                let (source, name) =
                    (&self.rows.table.schema.source, quote(&self.rows.table.names()[column]));
                bail!("{source}: column {name} has more than the limit of {MAX_CATEGORIES} categories");
            }
            let holds_codes = forced || names_identifier(&self.rows.table.names()[column]);
            if !holds_codes && has_stray_text(&self.surveys[column], &levels) {
                let problem = format!("{NOT_A_NUMBER}, or give the column to --categorical or --ignore");
                return Err(self.rows.first_fault(column, is_text, &problem));
            }
            if !holds_codes && has_units(&levels) {
                let problem = "is a number with a unit; remove the units, or give the column to --categorical or --ignore";
                return Err(self.rows.first_fault(column, is_text, problem));
            }
            levels.merge_spellings(goal.keep_spellings);
            self.treatments[column] = Some(categories(&levels, forced));
        }
        Ok(())
    }

    /// Decides on the columns of numbers that do not vary.
    fn type_constants(&mut self) -> Result<()> {
        for column in self.undecided().collect::<Vec<_>>() {
            let survey = &self.surveys[column];
            self.treatments[column] = match survey {
                Survey { texts: 1.., .. } => {
                    return Err(self.rows.first_fault(column, is_text, NOT_A_NUMBER));
                }
                _ if survey.varies() => None,
                Survey { numbers: 0, .. } => Some(Treatment::LeftOut(Reason::Empty)),
                // Like a box that is ticked or left blank, it says something by being there.
                Survey { missing: 1.., .. } => {
                    Some(Treatment::Number { centre: survey.low, gain: 0.0, missing_flag: true })
                }
                Survey { low: 0.0, .. } if self.rows.table.schema.origin == Origin::Sparse => {
                    Some(Treatment::LeftOut(Reason::Unused))
                }
                _ => Some(Treatment::LeftOut(Reason::Constant)),
            };
        }
        Ok(())
    }

    /// Leaves out identifiers, and finds the bulk of the remaining columns and regression targets.
    fn find_bulks(&mut self) -> Result<Vec<Option<Bulk>>> {
        let schema = &self.rows.table.schema;
        let mut bulks = vec![None; self.surveys.len()];
        let shared = shared_range(self.undecided().map(|column| &self.surveys[column]));
        let mut sampled = Vec::new();
        for column in self.undecided() {
            let survey = &self.surveys[column];
            match shared.filter(|&(low, high)| low <= survey.low && survey.high <= high) {
                Some(range) if schema.file_rows > 256 || survey.high < schema.file_rows as f64 - 1.0 => {
                    bulks[column] = Some(Bulk::spanning(range))
                }
                _ => sampled.push(column),
            }
        }
        let inputs =
            self.undecided().count() + self.treatments.iter().flatten().filter(|t| t.width() > 0).count();
        if self.goal.task == Task::Regress {
            sampled.extend(&self.goal.targets);
        }
        let add = |numbers: &mut Vec<f64>, cell: Cell| {
            if let Cell::Number(x) = cell {
                numbers.push(x + 0.0);
            }
        };
        for (&column, sample) in sampled.iter().zip(sample(&self.rows, &sampled, add)?) {
            let survey = &self.surveys[column];
            let is_optional =
                inputs > 1 && self.treatments[column].is_none() && !self.goal.numeric.contains(&column);
            if is_optional && is_identifier(&schema.names[column], survey, &sample, schema.file_rows) {
                self.treatments[column] = Some(Treatment::LeftOut(Reason::Identifier));
            } else {
                bulks[column] = Some(Bulk::of(sample, survey));
            }
        }
        Ok(bulks)
    }

    fn classes(&self, column: usize) -> Result<Target> {
        let (source, name) = (&self.rows.table.schema.source, self.rows.table.names()[column].clone());
        let classes: Vec<_> =
            Levels::of_classes(&self.rows, self.goal)?.into_iter().map(|(class, _)| class).collect();
        if classes.len() < 2 {
            bail!("{source}: the target, column {}, has only one class, {}", quote(&name), list(&classes));
        }
        if classes.len() == self.rows.len() && classes.len() > 20 {
            bail!(
                "{source}: the target, column {}, is different in every row; pass another --target",
                quote(&name)
            );
        }
        Ok(Target::Classes { name, classes })
    }

    /// Scales a regression target. It is never clipped, since that would bias the mean.
    fn scaled(&self, column: usize, bulk: Option<Bulk>, (centre, deviation): (f64, f64)) -> Result<Scaled> {
        let (survey, name) = (&self.surveys[column], self.rows.table.names()[column].clone());
        if survey.texts > 0 {
            return Err(self.rows.first_fault(
                column,
                is_text,
                &format!("{NOT_A_NUMBER}, or pass --task classify"),
            ));
        }
        let Some(Bulk { median, reach }) = bulk.filter(|_| survey.varies()) else {
            bail!(
                "{}: the target, column {}, is {} in every row",
                self.rows.table.schema.source,
                quote(&name),
                survey.low
            );
        };
        let is_wild = |x: f64| (x - median).abs() / WILD_TARGET > reach;
        if is_wild(survey.low) || is_wild(survey.high) {
            let problem = format!(
                "is so far from the usual target, {}, that the other rows would lose their precision; correct it, name it with --missing, or predict the logarithm",
                median as f32
            );
            return Err(self.rows.first_fault(
                column,
                |cell| matches!(cell, Cell::Number(x) if is_wild(x)),
                &problem,
            ));
        }
        let furthest = (survey.high - centre).max(centre - survey.low);
        Ok(Scaled { name, centre, scale: deviation.max(furthest / TARGET_RANGE) })
    }
}

impl Preprocessing {
    /// Learns what to do with each column from the rows of `table` that have a target.
    pub fn fit(table: &Table, goal: &Goal) -> Result<Self> {
        let (source, names) = (&table.schema.source, table.names());
        let rows = Rows::with_targets(table, &goal.targets, goal.task)?;
        if rows.len() < 2 {
            let (target, rows) = (table.list(&goal.targets), counted(rows.len(), "row"));
            bail!("{source}: the target, column {target}, has a value in {rows}, and training needs 2");
        }
        let mut treatments = vec![None; names.len()];
        goal.ignored
            .iter()
            .for_each(|&column| treatments[column] = Some(Treatment::LeftOut(Reason::Ignored)));
        goal.targets.iter().for_each(|&column| treatments[column] = Some(Treatment::Target));
        let surveys = Survey::of(&rows, &(0..names.len()).collect::<Vec<_>>())?;
        let mut fit = Fit { rows, goal, surveys, treatments };
        fit.skip_free_text()?;
        fit.type_text()?;
        fit.type_constants()?;
        let bulks = fit.find_bulks()?;

        let fences = |(column, survey): (usize, &Survey)| match fit.treatments[column] {
            Some(_) => bulks[column].map(|_| Fences::around(survey)),
            None => bulks[column].map(|bulk| bulk.fences(survey)),
        };
        let moments =
            mean_and_deviation(&fit.rows, &fit.surveys.iter().enumerate().map(fences).collect::<Vec<_>>())?;
        let target = match goal.task {
            Task::Classify => fit.classes(goal.targets[0])?,
            Task::Regress => Target::Values(
                goal.targets.iter().map(|&c| fit.scaled(c, bulks[c], moments[c])).collect::<Result<_>>()?,
            ),
        };
        let finish = |(column, treatment): (usize, Option<Treatment>)| {
            let number = || {
                let (centre, deviation) = moments[column];
                let scale = deviation.max(bulks[column].map_or(0.0, |bulk| bulk.least_scale()));
                // A flag that one row raises, like a category seen once, can only be memorised.
                Treatment::Number { centre, gain: ONE / scale, missing_flag: fit.surveys[column].missing > 1 }
            };
            Column { name: names[column].clone(), treatment: treatment.unwrap_or_else(number) }
        };
        let columns = fit.treatments.into_iter().enumerate().map(finish).collect();
        let preprocessing = Self { columns, target, named: table.schema.named };
        if preprocessing.width() == 0 {
            bail!("{source}: no column is left to learn from ({})", preprocessing.account().join("; "));
        }
        preprocessing.validate().map_err(|error| error.within(source))?;
        Ok(preprocessing)
    }
}
