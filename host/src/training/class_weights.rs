//! How much the rows of each class count.

use std::str::FromStr;

use anyhow::{Context, Result, bail};
use gradless_core::dataset::Targets;
use gradless_core::train::{Rows, TileOrder};
use gradless_data::Target;

/// Weights for the classes. Only their ratios matter.
#[derive(Clone, Debug, PartialEq)]
pub enum ClassWeights {
    /// Every class counts the same in all, however few its rows.
    Balanced,
    /// Labels and their weights. Other classes have 1.
    Given(Vec<(String, f64)>),
}

impl FromStr for ClassWeights {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "balanced" {
            return Ok(Self::Balanced);
        }
        // A label may hold commas and equals signs, so a pair ends only where a weight does.
        let (mut pairs, mut start) = (Vec::new(), 0);
        for end in text.match_indices(',').map(|(end, _)| end).chain([text.len()]) {
            if let Some((label, weight)) = text[start..end].rsplit_once('=')
                && let Ok(weight) = weight.trim().parse()
            {
                pairs.push((label.trim().to_owned(), weight));
                start = end + 1;
            }
        }
        match start > text.len() {
            true => Ok(Self::Given(pairs)),
            false => Err("expected balanced, or pairs such as yes=5,no=1"),
        }
    }
}

impl ClassWeights {
    /// A weight for each class of `target`.
    pub(super) fn resolve(&self, target: &Target, rows: &mut dyn Rows) -> Result<Vec<f64>> {
        let Target::Classes { classes, .. } = target else {
            bail!("--class-weights needs classes, but the task is regression")
        };
        let Self::Given(pairs) = self else {
            let share = rows.shape().rows as f64 / classes.len() as f64;
            let weight = |count| if count == 0 { 0.0 } else { share / count as f64 };
            return Ok(count_classes(rows)?.into_iter().map(weight).collect());
        };
        let mut weights = vec![1.0; classes.len()];
        for (label, weight) in pairs {
            let number = label.parse::<f64>().ok();
            let is_it = |class: &String| class == label || number.is_some() && class.parse().ok() == number;
            let class = classes.iter().position(is_it).with_context(|| {
                let some = &classes[..classes.len().min(12)];
                format!("--class-weights: {label:?} is not a class; the classes include {some:?}")
            })?;
            weights[class] = *weight;
        }
        Ok(weights)
    }
}

fn count_classes(rows: &mut dyn Rows) -> Result<Vec<usize>> {
    let shape = rows.shape();
    let mut counts = vec![0; shape.outputs];
    for first in (0..shape.rows).step_by(TileOrder::WINDOW) {
        let mut numbers: Vec<_> = (first..shape.rows).take(TileOrder::WINDOW).map(|row| row as u32).collect();
        if let Targets::Classes { labels, .. } = &rows.fetch(&mut numbers)?.targets {
            numbers.iter().for_each(|&row| counts[usize::from(labels[row as usize])] += 1);
        }
    }
    Ok(counts)
}
