//! How much the rows of each class count.

use std::str::FromStr;

use anyhow::{Context, Result, bail};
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
    /// A weight for each class of `target`, which has `counts` rows.
    pub(super) fn resolve(&self, target: &Target, counts: &[usize]) -> Result<Vec<f64>> {
        let Target::Classes { classes, .. } = target else {
            bail!("--class-weights needs classes, but the task is regression")
        };
        let Self::Given(pairs) = self else {
            let share = counts.iter().sum::<usize>() as f64 / classes.len() as f64;
            let weight = |&count| if count == 0 { 0.0 } else { share / count as f64 };
            return Ok(counts.iter().map(weight).collect());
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
