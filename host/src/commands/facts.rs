//! Prints a flat JSON object, for people or for programs.

use anyhow::Result;
use serde_json::Value;

use crate::output;

/// One line of JSON, or else a fact on each line.
pub fn print(facts: &Value, json: bool) -> Result<()> {
    if json {
        return output::print_json(facts);
    }
    facts.as_object().into_iter().flatten().try_for_each(|(name, value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        output::print(&format!("{:24} {value}", name.replace('_', " ")))
    })
}
