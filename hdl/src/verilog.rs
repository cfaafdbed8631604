//! Turns a rust-hdl block into one Verilog file.

use rust_hdl_core::prelude::*;
use std::collections::HashMap;

/// rust-hdl writes every literal with 32 bits and one `always` block a module. Verilator reports
/// the first as width mismatches and the second as loops; neither is a fault in the design.
const WAIVERS: [&str; 2] = ["WIDTH", "UNOPTFLAT"];

/// Verilog source and the name of its top module.
#[derive(Clone, Debug)]
pub struct Design {
    /// The top module.
    pub top: String,
    /// Every module.
    pub source: String,
}

/// A port of a design's top module.
#[derive(Clone, Debug)]
pub struct Port {
    pub name: String,
    pub bits: usize,
    pub input: bool,
}

impl Design {
    /// The ports of a top module that [`emit`] wrote.
    pub fn ports(&self) -> Vec<Port> {
        let header = format!("module {}(", self.top);
        let lines = self.source.lines();
        let lines = lines.skip_while(|line| !line.starts_with(&header));
        let port = |line: &str| {
            let words: Vec<&str> = line.split([' ', '[', ':', ';']).collect();
            let mut words = words.into_iter().filter(|word| !word.is_empty());
            let direction = words.next().filter(|word| ["input", "output"].contains(word))?;
            let name = words.next_back()?.to_owned();
            let high = words.find_map(|word| word.parse::<usize>().ok());
            Some(Port { name, bits: high.unwrap_or(0) + 1, input: direction == "input" })
        };
        let lines = lines.take_while(|line| !line.starts_with("endmodule"));
        lines.filter_map(port).collect()
    }
}

/// Emits `block` as the module `name`. The modules below it are named `name_...`, and identical
/// ones are merged. An interface's ports at the top are named like `commands_valid`.
///
/// # Panics
/// If a signal is undriven, or a local signal is read before it is written.
pub fn emit(mut block: impl Block, name: &str) -> Design {
    block.connect_all();
    check_all(&block).expect("the design is well formed");
    let mut defines = ModuleDefines::default();
    block.accept("top", &mut defines);
    let text = defines.defines();

    let waivers = |state| WAIVERS.map(|rule| format!("/* verilator lint_{state} {rule} */\n"));
    let source = [waivers("off").concat(), merge_modules(&text, name), waivers("on").concat()];
    Design { top: name.to_owned(), source: source.concat() }
}

/// rust-hdl writes a module for each instance, named by its path, parents before children.
fn merge_modules(text: &str, prefix: &str) -> String {
    let (generated, appended) = text.split_at(end_of_generated(text));
    let mut names: HashMap<&str, String> = HashMap::new();
    let mut bodies: HashMap<String, String> = HashMap::new();
    let mut merged = String::new();
    for module in generated.rsplit("\nmodule top") {
        let Some((path, rest)) = module.split_once('(') else {
            continue;
        };
        let Some((body, _)) = rest.rsplit_once("endmodule // top") else {
            continue;
        };
        let mut body = rename_instances(body, &names);
        if path.is_empty() {
            body = flatten_port_names(&body);
        }
        let name = bodies.entry(body).or_insert_with_key(|body| {
            let name = format!("{prefix}{}", path.replace('$', "__").replacen("__", "_", 1));
            merged += &format!("module {name}({body}endmodule\n\n");
            name
        });
        names.insert(path, name.clone());
    }
    merged + appended
}

/// Where the Verilog that wrappers bring along starts.
fn end_of_generated(text: &str) -> usize {
    let last = text.rfind("endmodule // top").unwrap_or(0);
    text[last..].find('\n').map_or(text.len(), |at| last + at)
}

fn rename_instances(body: &str, names: &HashMap<&str, String>) -> String {
    let rename = |line: &str| {
        let (path, rest) = line.trim_start().strip_prefix("top")?.split_once(' ')?;
        Some(format!("    {} {rest}", names.get(path)?))
    };
    body.lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| rename(line).unwrap_or_else(|| line.to_owned()) + "\n")
        .collect()
}

fn flatten_port_names(body: &str) -> String {
    let ports: Vec<&str> = body.split(')').next().unwrap_or("").split(',').collect();
    let separator = |c: char| !(c.is_alphanumeric() || "_$.".contains(c));
    body.split_inclusive(separator)
        .map(|token| match ports.contains(&token.trim_end_matches(separator)) {
            true => token.replace('$', "_"),
            false => token.to_owned(),
        })
        .collect()
}
