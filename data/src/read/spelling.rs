//! How people spell numbers and missing values.

use crate::Decimal;
use crate::table::Cell;

/// The marks of a missing value, in any case.
pub const MISSING: [&str; 10] = ["", "?", "na", "n/a", "nan", "-nan", "null", "#n/a", "<na>", "\\n"];
const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
/// Marks that group thousands under either decimal mark.
const GROUPING: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// A cell's text without padding or invisible marks.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{200f}')
    })
}

/// Whether groups of digits are split as thousands are: 12,345,678 or, in India, 1,23,45,678.
fn is_grouped(groups: &[&str]) -> bool {
    let [first, middle @ .., last] = groups else { return true };
    let all = |length| middle.iter().all(|group| group.len() == length);
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (all(3) || all(2) && first.len() < 3)
        && groups.iter().all(|group| group.bytes().all(|b| b.is_ascii_digit()))
}

/// Reads a number as spreadsheets show it: `1,234.5`, `$12`, `12 %`, `(12)`, `−3`.
pub fn number(text: &str, decimal: Decimal) -> Option<f64> {
    let bracketed = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    let text = bracketed.unwrap_or(text);
    let (text, divisor) = text.strip_suffix('%').map_or((text, 1.0), |text| (text, 100.0));
    let bare = |text| str::trim_matches(text, |c: char| c.is_whitespace() || CURRENCIES.contains(&c));
    let text = bare(text);
    let negated = text.strip_prefix(['-', '−', '–']);
    let digits = bare(negated.or(text.strip_prefix('+')).unwrap_or(text));
    let (mark, grouping) = match decimal {
        Decimal::Point => ('.', ','),
        Decimal::Comma => (',', '.'),
    };
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
        return None;
    }
    let groups_digits = |c| c == grouping || GROUPING.contains(&c);
    let is_numeral = |c: char| c.is_ascii_digit() || groups_digits(c) || c == mark;
    if digits.contains(|c| !is_numeral(c)) && !digits.contains(['e', 'E']) {
        return None;
    }
    let (whole, fraction) = digits.split_at(digits.find(mark).unwrap_or(digits.len()));
    let value: f64 = if whole.contains(groups_digits) {
        let groups: Vec<_> = whole.split(groups_digits).collect();
        is_grouped(&groups).then(|| groups.concat() + &fraction.replacen(mark, ".", 1))?.parse().ok()?
    } else {
        digits.replacen(mark, ".", 1).parse().ok()?
    };
    let sign = if bracketed.is_some() || negated.is_some() { -1.0 } else { 1.0 };
    value.is_finite().then_some(sign * value / divisor)
}

/// Turns the text of cells into numbers, missing values and other text.
#[derive(Clone)]
pub struct Spelling {
    pub decimal: Decimal,
    missing_texts: Vec<String>,
    missing_numbers: Vec<f64>,
}

impl Spelling {
    pub fn new(decimal: Decimal, missing: &[String]) -> Self {
        let missing_numbers = missing.iter().filter_map(|text| number(text, decimal)).collect();
        Self { decimal, missing_texts: missing.to_vec(), missing_numbers }
    }

    #[inline]
    pub fn of_number(&self, value: f64) -> Cell<'static> {
        match value {
            _ if self.missing_numbers.contains(&value) => Cell::Missing,
            _ if value.is_infinite() => self.of_text(if value > 0.0 { "inf" } else { "-inf" }),
            _ => Cell::Number(value),
        }
    }

    pub fn of_text<'a>(&self, text: &'a str) -> Cell<'a> {
        let text = trim(text);
        if MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(text))
            || self.missing_texts.iter().any(|mark| mark == text)
        {
            return Cell::Missing;
        }
        let wordy = text.starts_with(|c: char| c.is_ascii_alphabetic());
        let value = if wordy { None } else { number(text, self.decimal) };
        value.map_or(Cell::Text(text), |value| self.of_number(value))
    }
}
