//! Yosys's netlist of ECP5 cells, as Verilog that Verilator compiles quickly.

use gradless_hdl::verilog::Design;
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Deserialize)]
struct Netlist {
    modules: BTreeMap<String, Module>,
}

#[derive(Deserialize)]
struct Module {
    ports: BTreeMap<String, Port>,
    cells: BTreeMap<String, Cell>,
}

#[derive(Deserialize)]
struct Port {
    direction: String,
    bits: Vec<Value>,
}

#[derive(Deserialize)]
struct Cell {
    #[serde(rename = "type")]
    kind: String,
    parameters: BTreeMap<String, String>,
    connections: BTreeMap<String, Vec<Value>>,
}

/// A bit is a net's number, or a constant as text.
fn net(bit: &Value) -> String {
    bit.as_u64().map_or_else(|| format!("1'b{}", u8::from(bit == "1")), |number| format!("n{number}"))
}

fn bus<'a>(low_first: impl DoubleEndedIterator<Item = &'a Value>) -> String {
    format!("{{{}}}", low_first.rev().map(net).collect::<Vec<_>>().join(","))
}

fn literal(value: &str) -> String {
    match value.bytes().all(|digit| b"01x".contains(&digit)) {
        true => format!("{}'b{}", value.len(), value.replace('x', "0")),
        false => format!("\"{}\"", value.trim_end()),
    }
}

impl Cell {
    fn pin(&self, name: &str) -> String {
        net(&self.connections[name][0])
    }

    fn setting(&self, name: &str) -> &str {
        self.parameters.get(name).map_or("", |value| value.trim_end())
    }

    fn lut(&self) -> String {
        let [z, a, b, c, d] = ["Z", "A", "B", "C", "D"].map(|name| self.pin(name));
        format!("assign {z} = {} >> {{{d},{c},{b},{a}}};\n", literal(self.setting("INIT")))
    }

    fn flip_flop(&self, index: usize) -> String {
        assert!(self.setting("CLKMUX") == "CLK" && self.setting("LSRMUX") == "LSR");
        assert_ne!(self.setting("SRMODE"), "ASYNC");
        let [q, d, clock, reset] = ["Q", "DI", "CLK", "LSR"].map(|name| self.pin(name));
        let preset = u8::from(self.setting("REGSET") == "SET");
        let next = match self.setting("CEMUX") {
            "1" => d,
            "CE" => format!("{} ? {d} : {q}", self.pin("CE")),
            "INV" => format!("{} ? {q} : {d}", self.pin("CE")),
            other => panic!("an enable of {other}"),
        };
        format!(
            "reg q{index} = {preset}; assign {q} = q{index};
             always @(posedge {clock}) q{index} <= {reset} ? 1'b{preset} : {next};\n"
        )
    }

    fn instance(&self, index: usize) -> String {
        let (contents, others): (Vec<_>, Vec<_>) =
            self.parameters.iter().partition(|(name, _)| name.starts_with("INITVAL"));
        let contents: String = contents.iter().rev().map(|(_, bits)| bits.as_str()).collect();
        let contents = contents.contains('1').then(|| format!(".INITVAL({})", literal(&contents)));
        let others = others.iter().map(|(name, value)| format!(".{name}({})", literal(value)));
        let parameters: Vec<_> = others.chain(contents).collect();

        let mut buses = BTreeMap::<_, BTreeMap<usize, _>>::new();
        for (pin, bits) in &self.connections {
            let name = pin.trim_end_matches(char::is_numeric);
            let first = pin[name.len()..].parse().unwrap_or(0);
            buses.entry(name).or_default().extend((first..).zip(bits));
        }
        let connect = |(name, bits): (_, BTreeMap<usize, &Value>)| {
            assert!(bits.keys().copied().eq(0..bits.len()), "{}'s {name} has a gap", self.kind);
            format!(".{name}({})", bus(bits.into_values()))
        };
        let connections: Vec<_> = buses.into_iter().map(connect).collect();
        format!("{} #({}) c{index} ({});\n", self.kind, parameters.join(", "), connections.join(", "))
    }
}

/// The module `top` of Yosys's JSON.
pub fn design(json: &[u8], top: &str) -> Design {
    let netlist: Netlist = serde_json::from_slice(json).unwrap();
    let Module { ports, cells } = &netlist.modules[top];
    let declare = |(name, port): (_, &Port)| format!("{} [{}:0] {name}", port.direction, port.bits.len() - 1);
    let mut source = format!("module {top}({});\n", ports.iter().map(declare).collect::<Vec<_>>().join(", "));
    let bits = cells.values().flat_map(|cell| cell.connections.values().flatten());
    let nets: BTreeSet<_> = bits.filter_map(Value::as_u64).collect();
    source.extend(nets.iter().map(|number| format!("wire n{number};\n")));
    source.extend(ports.iter().map(|(name, port)| match port.direction.as_str() {
        "input" => format!("assign {} = {name};\n", bus(port.bits.iter())),
        _ => format!("assign {name} = {};\n", bus(port.bits.iter())),
    }));
    source.extend(cells.values().enumerate().map(|(index, cell)| match cell.kind.as_str() {
        "$scopeinfo" => String::new(),
        "LUT4" => cell.lut(),
        "TRELLIS_FF" => cell.flip_flop(index),
        _ => cell.instance(index),
    }));
    Design { top: top.to_owned(), source: source + "endmodule\n" + include_str!("cells.v") }
}
