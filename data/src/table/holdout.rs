//! Splits a table into training and test rows.

use super::{Rows, Store, Table};
use crate::error::{Result, bail, counted};
use crate::prepare::{Levels, Lookup};
use crate::{Goal, Task};
use rand::{Rng, SeedableRng};

/// The rows of one class that are still to come, and how many of them to hold out.
#[derive(Clone, Copy)]
struct Stratum {
    left: usize,
    wanted: usize,
}

/// Gives each stratum its share, carrying remainders on so that the total is right too. Every
/// stratum keeps a row for training.
fn apportion(sizes: &[usize], fraction: f64) -> Vec<Stratum> {
    let (mut seen, mut given) = (0, 0);
    let share = |&size: &usize| {
        seen += size;
        let due = ((seen as f64 * fraction).round() as usize).saturating_sub(given);
        let wanted = due.min(size.saturating_sub(1)).min((size as f64 * fraction).ceil() as usize);
        given += wanted;
        Stratum { left: size, wanted }
    };
    sizes.iter().map(share).collect()
}

impl Table {
    /// Splits into training rows and a random `fraction` of test rows, with the same share of
    /// each class. Rows with no target stay with the training rows, where they are skipped.
    pub fn holdout(self, goal: &Goal, fraction: f64, seed: u64) -> Result<(Self, Self)> {
        if !(0.0..1.0).contains(&fraction) {
            bail!("--holdout {fraction} is not a fraction from 0 up to 1");
        }
        if fraction == 0.0 {
            let test = Self { schema: self.schema.clone(), store: Store::default() };
            return Ok((self, test));
        }
        let rows = Rows::with_targets(&self, &goal.targets, goal.task)?;
        if rows.len() == 0 {
            bail!(
                "{}: no row has a value for the target, column {}",
                self.schema.source,
                self.list(&goal.targets)
            );
        }
        let (classes, sizes): (Vec<_>, Vec<_>) = match goal.task {
            Task::Classify => Levels::of_classes(&rows, goal)?.into_iter().unzip(),
            Task::Regress => (Vec::new(), vec![rows.len()]),
        };
        let lookup = Lookup::new(&classes);
        let mut strata = apportion(&sizes, fraction);
        if strata.iter().all(|stratum| stratum.wanted == 0) {
            let (source, rows) = (&self.schema.source, counted(rows.len(), "row"));
            bail!("{source}: cannot hold out {fraction} of {rows}; pass --holdout 0 or --test FILE");
        }

        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
        // The two parts take the place of the whole, in memory or on disk.
        let room = if self.store.is_resident() { u64::MAX } else { 0 };
        let (mut train, mut test) = (Store::new(room), Store::new(room));
        for block in self.store.into_blocks() {
            let mut block = block?;
            let (mut kept, mut held) = (Vec::new(), Vec::new());
            let find = |cell: super::Cell| match goal.task {
                Task::Classify => lookup.find(cell).index(),
                Task::Regress => Some(0),
            };
            block.for_each_meaning(goal.targets[0], find, |row, stratum: Option<usize>| {
                let stratum = stratum.filter(|_| block.has_targets(row, &goal.targets, goal.task));
                // Selection sampling: one pass, and every subset of a stratum is equally likely.
                let hold = stratum.is_some_and(|stratum| {
                    let Stratum { left, wanted } = &mut strata[stratum];
                    let hold = *left > 0 && random.random_range(0..*left) < *wanted;
                    *left = left.saturating_sub(1);
                    *wanted -= usize::from(hold);
                    hold
                });
                if hold { held.push(row) } else { kept.push(row) }
            });
            test.push(block.take(&held))?;
            block.retain(&kept);
            train.push(block)?;
        }
        Ok((Self { schema: self.schema.clone(), store: train }, Self { schema: self.schema, store: test }))
    }
}
