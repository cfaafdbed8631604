//! Says what is done with each column.

use super::{Preprocessing, Reason, Treatment};
use crate::error::{counted, quote};

impl Treatment {
    /// The heading that the column is listed under, if it is listed.
    fn heading(&self) -> Option<&'static str> {
        Some(match self {
            Self::Number { missing_flag: false, .. } => "numbers",
            Self::Number { .. } => "numbers with gaps, which get the mean and a flag",
            Self::Categories { .. } => "categories",
            Self::LeftOut(Reason::Ignored) => "left out by --ignore",
            Self::LeftOut(Reason::Pruned) => "left out by --l1 or --group",
            Self::LeftOut(Reason::Empty) => "left out as empty",
            Self::LeftOut(Reason::Constant) => "left out as constant",
            Self::LeftOut(Reason::Identifier) => "left out as identifiers (--numeric keeps them)",
            Self::LeftOut(Reason::FreeText) => {
                "left out as identifiers or free text (--categorical keeps them)"
            }
            Self::LeftOut(Reason::Unused) | Self::Target => return None,
        })
    }
}

impl Preprocessing {
    /// What is done with the columns: a line for each kind of treatment.
    pub fn account(&self) -> Vec<String> {
        const SHOWN: usize = 16;
        let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
        for column in &self.columns {
            let Some(heading) = column.treatment.heading() else { continue };
            let entry = match &column.treatment {
                Treatment::Categories { .. } => {
                    format!("{} ({})", quote(&column.name), counted(column.treatment.width(), "input"))
                }
                _ => quote(&column.name),
            };
            match groups.iter_mut().find(|(known, _)| *known == heading) {
                Some((_, entries)) => entries.push(entry),
                None => groups.push((heading, vec![entry])),
            }
        }
        groups.sort_by_key(|(heading, _)| heading.starts_with("left out"));
        let line = |(heading, entries): (&str, Vec<String>)| match &entries[..] {
            [first, second, .., last] if entries.len() > SHOWN => {
                format!("{heading}: {first}, {second}, ..., {last} ({} columns)", entries.len())
            }
            _ => format!("{heading}: {}", entries.join(", ")),
        };
        groups.into_iter().map(line).collect()
    }
}
