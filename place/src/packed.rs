//! nextpnr's JSON netlist.

use crate::die::Point;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

#[derive(Deserialize, Serialize)]
pub struct Design {
    modules: BTreeMap<String, Module>,
}

#[derive(Deserialize, Serialize)]
struct Module {
    settings: Box<RawValue>,
    attributes: Box<RawValue>,
    ports: Box<RawValue>,
    cells: BTreeMap<String, Cell>,
    netnames: Box<RawValue>,
}

#[derive(Deserialize, Serialize)]
pub struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    parameters: BTreeMap<String, String>,
    pub attributes: BTreeMap<String, String>,
    port_directions: BTreeMap<String, Direction>,
    #[serde(serialize_with = "keep_open_ports")]
    connections: BTreeMap<String, Vec<Net>>,
}

/// nextpnr writes an open port with no bits, but reads it back only with an undefined one.
fn keep_open_ports<S: Serializer>(ports: &BTreeMap<String, Vec<Net>>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(
        ports.iter().map(|(port, nets)| (port, if nets.is_empty() { json!(["x"]) } else { json!(nets) })),
    )
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Input,
    Output,
    Inout,
}

/// The number of a wire.
pub type Net = u32;
/// Cells with their names.
pub type Cells<'a> = [(&'a String, &'a mut Cell)];

impl Design {
    pub fn cells_mut(&mut self) -> Vec<(&String, &mut Cell)> {
        self.modules.values_mut().flat_map(|module| &mut module.cells).collect()
    }
}

impl Cell {
    /// Empty if it is not set.
    pub fn parameter(&self, name: &str) -> &str {
        self.parameters.get(name).map_or("", |value| value.trim_end())
    }

    pub fn net(&self, port: &str) -> Option<Net> {
        self.connections.get(port)?.first().copied()
    }

    /// The connected ports of one direction.
    pub fn ports(&self, direction: Direction) -> impl Iterator<Item = (&str, Net)> {
        let ports = self.port_directions.iter().filter(move |(_, own)| **own == direction);
        ports.filter_map(|(port, _)| Some((port.as_str(), self.net(port)?)))
    }

    /// Where the packer fixed it, from a name such as `X18/Y0/PIOA`.
    pub fn fixed_at(&self) -> Option<Point> {
        let mut parts = self.attributes.get("BEL")?.split('/').map(|part| part.get(1..)?.parse().ok());
        Some(Point { x: parts.next()??, y: parts.next()?? })
    }
}
