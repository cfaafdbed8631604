//! The columns that an exported model takes: its numbers, and its categories.

use std::collections::BTreeMap;

use gradless_data::{MISSING, Preprocessing, Treatment};

/// A column of numbers, and the inputs that it sets.
pub struct Number<'a> {
    pub name: &'a str,
    pub centre: f64,
    pub gain: f64,
    pub input: usize,
    /// The input that is 1 when the number is missing.
    pub flag: Option<usize>,
}

/// A column of categories, and the inputs that it sets.
pub struct Category<'a> {
    pub name: &'a str,
    pub values: &'a [String],
    pub inputs: std::ops::Range<usize>,
}

impl Category<'_> {
    /// The texts that set an input, each with that input's place among the column's.
    pub fn spellings(&self) -> BTreeMap<String, usize> {
        let mut spellings = BTreeMap::new();
        if self.inputs.len() > self.values.len() {
            let marks = MISSING.iter().flat_map(|&mark| [mark.into(), mark.to_uppercase()]);
            spellings.extend(marks.chain(["NaN".into()]).map(|mark| (mark, self.values.len())));
        }
        for (place, value) in self.values.iter().enumerate() {
            // As a data frame prints a whole number in a column with gaps.
            spellings.extend(value.parse::<i64>().ok().map(|whole| (format!("{whole}.0"), place)));
            spellings.insert(value.clone(), place);
        }
        spellings
    }
}

/// The columns that give inputs, each kind in the order of the training file.
#[derive(Default)]
pub struct Columns<'a> {
    pub numbers: Vec<Number<'a>>,
    pub categories: Vec<Category<'a>>,
}

impl<'a> Columns<'a> {
    pub fn of(preprocessing: &'a Preprocessing) -> Self {
        let (mut columns, mut input) = (Self::default(), 0);
        for column in &preprocessing.columns {
            let (name, inputs) = (column.name.as_str(), input..input + column.treatment.width());
            match &column.treatment {
                &Treatment::Number { centre, gain, missing_flag } => {
                    columns.numbers.push(Number {
                        name,
                        centre,
                        gain,
                        input,
                        flag: missing_flag.then_some(input + 1),
                    });
                }
                Treatment::Categories { values, .. } if !inputs.is_empty() => {
                    columns.categories.push(Category { name, values, inputs: inputs.clone() });
                }
                _ => {}
            }
            input = inputs.end;
        }
        columns
    }
}
