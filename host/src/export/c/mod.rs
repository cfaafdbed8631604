//! A model as a C header.

mod forward;

use std::collections::HashMap;

use anyhow::Result;
use forward::Forward;
use gradless_core::dataset::ONE;
use gradless_data::{CLIP, SINGLE_RANGE, Target};

use super::columns::{Columns, Number};
use crate::Model;

const CLASSES: &str = "
static const char *const net_labels[NET_OUTPUTS] = {
{labels}};

/* The place in net_labels of one row's class. */
static inline int net_classify(const int16_t inputs[NET_INPUTS]) {
    int16_t outputs[NET_OUTPUTS];
    int best = 0;
    net_forward(inputs, outputs);
    for (int i = 1; i < NET_OUTPUTS; i++) best = outputs[i] > outputs[best] ? i : best;
    return best;
}
";

const VALUES: &str = "
static const struct { const char *name; double centre, scale; } net_targets[NET_OUTPUTS] = {
{targets}};

/* The value, in its column's units, of an output of net_forward. */
static inline double net_value(const int16_t outputs[NET_OUTPUTS], int target) {
    return net_targets[target].centre + net_targets[target].scale * outputs[target] / NET_ONE;
}
";

/// The model as a C99 header whose inference needs only integers and equals `cpu` bit for bit.
///
/// Its identifiers start with `name`, as far as C allows.
pub fn c_header(model: &Model, name: &str) -> Result<String> {
    let (preprocessing, prefix) = (model.preprocessing(), identifier(name));
    let (columns, Forward { tables, steps }) =
        (Columns::of(preprocessing), Forward::of(model.network(), &prefix)?);
    let number = |&Number { name, centre, gain, input, flag }: &Number| {
        format!(
            "{{{}, {centre:e}, {gain:e}, {input}, {}}}",
            literal(name),
            flag.map_or(-1, |flag| flag as i64)
        )
    };
    let spellings = columns.categories.iter().enumerate().flat_map(|(place, column)| {
        let entry = move |(text, code): (String, usize)| {
            format!("{{{}, {place}, {}}}", literal(&text), column.inputs.start + code)
        };
        column.spellings().into_iter().map(entry)
    });
    let (answers, values, last) = match &preprocessing.target {
        Target::Classes { classes, .. } => {
            (CLASSES, "", ("labels", entries(classes.iter().map(|class| literal(class)))))
        }
        Target::Values(targets) => {
            let rows =
                targets.iter().map(|y| format!("{{{}, {:e}, {:e}}}", literal(&y.name), y.centre, y.scale));
            ("", VALUES, ("targets", entries(rows)))
        }
    };
    let template = include_str!("template.h").replace("{answers}", answers).replace("{values}", values);
    // Both in one pass, since a prefix may itself hold `net_`.
    let template = template.replace("net_", "{prefix}_").replace("NET_", "{PREFIX}_");
    let fields = HashMap::from([
        ("PREFIX", prefix.to_uppercase()),
        ("prefix", prefix),
        ("version", env!("CARGO_PKG_VERSION").into()),
        ("widths", format!("{:?}", model.network().widths())),
        ("sha256", model.weights_sha256()),
        ("inputs", preprocessing.width().to_string()),
        ("outputs", preprocessing.outputs().to_string()),
        ("one", ONE.to_string()),
        ("clip", CLIP.to_string()),
        ("single_from", format!("{:e}", SINGLE_RANGE.start)),
        ("single_to", SINGLE_RANGE.end.to_string()),
        ("tables", tables),
        ("steps", steps),
        ("number_count", columns.numbers.len().to_string()),
        ("category_count", columns.categories.len().to_string()),
        ("numbers", entries(columns.numbers.iter().map(number))),
        ("categories", entries(columns.categories.iter().map(|column| literal(column.name)))),
        ("spellings", entries(spellings)),
        last,
    ]);
    Ok(fill(&template, &fields))
}

/// Replaces each `{field}`, and never looks into what it put there.
fn fill(template: &str, fields: &HashMap<&str, String>) -> String {
    let part = |(index, part): (usize, &str)| {
        let filled =
            part.split_once('}').and_then(|(name, rest)| Some(format!("{}{rest}", fields.get(name)?)));
        filled.unwrap_or_else(|| if index == 0 { part.into() } else { format!("{{{part}") })
    };
    template.split('{').enumerate().map(part).collect()
}

fn entries(entries: impl Iterator<Item = String>) -> String {
    entries.map(|entry| format!("    {entry},\n")).collect()
}

fn identifier(name: &str) -> String {
    let name = name.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| first.is_ascii_alphabetic()) { name } else { format!("model_{name}") }
}

/// A string literal. Question marks are escaped because two could start a trigraph.
fn literal(text: &str) -> String {
    let escape = |byte| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
