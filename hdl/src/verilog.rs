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
    let source = [
        waivers("off").concat(),
        merge_modules(&text, name),
        waivers("on").concat(),
    ];
    Design {
        top: name.to_owned(),
        source: source.concat(),
    }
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
        .map(
            |token| match ports.contains(&token.trim_end_matches(separator)) {
                true => token.replace('$', "_"),
                false => token.to_owned(),
            },
        )
        .collect()
}
