//! Fits rust-hdl's Verilog, with its one combinational block a module, to event-driven simulators.

use std::collections::BTreeMap;

const OPENING: &str = "    always @(*) begin\n";
const CLOSING: &str = "\n    end\n";

/// The same design, with no glitches between its modules and no clock through a block.
pub fn for_event_simulators(source: &str) -> String {
    let rewrite = |module: &str| {
        let module = wire_clocks(module).unwrap_or_else(|| module.to_owned());
        settle(&module).unwrap_or(module)
    };
    source.split_inclusive("endmodule").map(rewrite).collect()
}

/// What comes before, in and after a module's block, if it has one.
fn around_block(module: &str) -> Option<[&str; 3]> {
    let (head, rest) = module.split_once(OPENING)?;
    rest.split_once(CLOSING).map(|(body, tail)| [head, body, tail])
}

/// A block that hands the clock on runs at every edge, even when the module is idle.
fn wire_clocks(module: &str) -> Option<String> {
    let [head, body, tail] = around_block(module)?;
    let (clocks, others): (Vec<_>, Vec<_>) = body.lines().partition(|line| line.ends_with(" = clock;"));
    let mut head = head.to_owned();
    for line in clocks {
        let name = line.split_whitespace().next()?;
        head = head.replace(&format!("reg  {name};"), &format!("wire {name};"));
        head += &format!("    assign {name} = clock;\n");
    }
    Some([&head, OPENING, &others.join("\n"), CLOSING, tail].concat())
}

/// A block gives a signal its default and then overrides it, and each assignment wakes the signal's
/// readers. Two blocks that do so to each other's `valid` and `ready` never come to rest, so each
/// works on drafts instead.
fn settle(module: &str) -> Option<String> {
    let [head, body, tail] = around_block(module)?;
    let mut assignments = BTreeMap::new();
    for (target, _) in body.lines().filter_map(|line| line.split_once(" = ")) {
        *assignments.entry(target.trim_start().split(is_separator).next()?).or_insert(0) += 1;
    }
    let overridden = |name: &str| assignments.get(name).is_some_and(|&count| count > 1);

    let (mut drafts, mut results) = (String::new(), String::new());
    let declarations = head.lines().filter_map(|line| line.split_once(" reg ")?.1.strip_suffix(';'));
    for (shape, name) in declarations.filter_map(|declaration| declaration.rsplit_once(' ')) {
        if overridden(name) {
            drafts += &format!("    reg {shape} {name}$draft;\n");
            results += &format!("\n        {name} = {name}$draft;");
        }
    }
    let rename = |token: &str| {
        let (name, separator) = token.split_at(token.trim_end_matches(is_separator).len());
        format!("{name}{}{separator}", if overridden(name) { "$draft" } else { "" })
    };
    let body: String = body.split_inclusive(is_separator).map(rename).collect();
    Some([head, &drafts, OPENING, &body, &results, CLOSING, tail].concat())
}

fn is_separator(letter: char) -> bool {
    !(letter.is_ascii_alphanumeric() || "_$'".contains(letter))
}
