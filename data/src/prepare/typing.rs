//! The rules that tell numbers, categories, identifiers and free text apart.

use super::survey::Survey;
use super::{Levels, Reason, Treatment};
use crate::limits::KEPT_CATEGORIES;
use crate::read::UNNAMED_INDEX;
use crate::table::Cell;

/// The complaint about text among numbers.
pub const NOT_A_NUMBER: &str = "is not a number; correct it, name it with --missing";

pub fn is_text(cell: Cell) -> bool {
    matches!(cell.among_numbers(), Cell::Text(_))
}

/// Whether a column is numbers with some faulty cells, as against categories such as 0, 1, 2
/// and 3+, or codes of which some happen to be all digits.
pub fn has_stray_text(survey: &Survey, levels: &Levels) -> bool {
    let few_codes =
        !levels.overflowed && levels.numbers().len() <= 20 && levels.numbers().all(|(x, _)| x.fract() == 0.0);
    let texts_repeat = survey.texts >= 3 * levels.texts().len() && 100 * survey.texts >= survey.numbers;
    let measured = levels.numbers().filter(|(x, _)| x.fract() != 0.0).count() > 20;
    match survey.texts {
        0 => false,
        _ if few_codes => survey.texts * 4 <= survey.numbers && !texts_repeat,
        _ if levels.overflowed => survey.texts < survey.numbers,
        texts => {
            texts * 9 <= survey.numbers || measured || texts < survey.numbers && levels.texts().len() <= 3
        }
    }
}

/// The unit of a measurement such as `5.1 cm`. Times, dates, addresses and file names have none.
fn unit(text: &str) -> Option<&str> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (number, unit) =
        unsigned.split_at(unsigned.find(|c: char| !c.is_ascii_digit() && !".,".contains(c))?);
    let is_word = !unit.contains(|c: char| c.is_ascii_digit() || "-_@".contains(c));
    (number.ends_with(|c: char| c.is_ascii_digit()) && is_word).then_some(unit)
}

/// Whether a column is measurements with their unit, too many for categories.
pub fn has_units(levels: &Levels) -> bool {
    let units: foldhash::HashSet<_> = levels.texts().map(|(text, _)| unit(text)).collect();
    levels.texts().len() > 20 && units.len() == 1 && !units.contains(&None)
}

/// The treatment of a column of text. Unless `forced`, text that seldom repeats is left out.
pub fn categories(levels: &Levels, forced: bool) -> Treatment {
    let present: usize =
        levels.numbers().map(|(_, count)| count).chain(levels.texts().map(|(_, count)| count)).sum();
    let missing_flag = levels.missing > 0;
    if levels.overflowed || !forced && levels.len() > 2 && 2 * levels.len() > present {
        return Treatment::LeftOut(Reason::FreeText);
    }
    if levels.len() + usize::from(missing_flag) < 2 {
        return Treatment::LeftOut(if present == 0 { Reason::Empty } else { Reason::Constant });
    }
    // A value seen once can only be memorised. Such values share the zeros of unseen ones.
    let values = levels.sorted();
    let mut kept: Vec<_> = (0..values.len()).filter(|&index| forced || values[index].1 > 1).collect();
    kept.sort_by_key(|&index| std::cmp::Reverse(values[index].1));
    kept.truncate(KEPT_CATEGORIES);
    kept.sort_unstable();
    match kept.is_empty() {
        true => Treatment::LeftOut(Reason::FreeText),
        false => Treatment::Categories {
            values: kept.iter().map(|&index| values[index].0.clone()).collect(),
            missing_flag,
        },
    }
}

/// Whether a name ends in a word such as "id", as `user_id` and `PassengerId` do and `acid` does not.
pub fn names_identifier(name: &str) -> bool {
    let lower = name.to_lowercase();
    let camel = name
        .strip_suffix("Id")
        .or(name.strip_suffix("ID"))
        .is_some_and(|start| start.ends_with(char::is_lowercase));
    camel
        || name == UNNAMED_INDEX
        || ["index", "row", "rownames", "rownumber", "#"].contains(&lower.as_str())
        || lower.rsplit([' ', '_', '-', '.']).next() == Some("id")
}

/// Whether a column of numbers only tells rows apart: it counts the file's rows, or it has an
/// identifier's name and whole numbers that seldom repeat.
pub fn is_identifier(name: &str, survey: &Survey, sample: &[f64], file_rows: usize) -> bool {
    if sample.len() < 10 || sample.iter().any(|x| x.fract() != 0.0) {
        return false;
    }
    let has_room = survey.high - survey.low + 1.0 >= survey.numbers as f64;
    let counts_rows =
        survey.low >= 0.0 && survey.high <= file_rows as f64 && sample.is_sorted_by(|a, b| a < b);
    has_room
        && (counts_rows
            || names_identifier(name) && {
                let distinct: foldhash::HashSet<_> = sample.iter().map(|x| x.to_bits()).collect();
                10 * distinct.len() >= 9 * sample.len()
            })
}
