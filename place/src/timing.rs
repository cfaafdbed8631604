//! Estimates path delays, in nanoseconds on the fastest grade. Only their ratios steer placement.

use crate::die::Point;
use crate::netlist::Netlist;
use crate::packed::{Cell, Cells, Direction, Net};
use std::collections::HashMap;

/// Where every path ends.
const END: usize = 0;

/// Along a wire and through the cell at its end.
struct Arc {
    from: usize,
    to: usize,
    wire: usize,
    /// Carries and a LUT's own flip-flop have wires of their own.
    routed: bool,
    cell_delay: f32,
}

pub struct Timing {
    /// Each comes after all arcs into its start.
    arcs: Vec<Arc>,
    /// When each net changes if a register drives it.
    launches: Vec<f32>,
}

/// The delay of general routing over `distance` tiles, fitted to what nextpnr's router achieves.
fn wire_delay(distance: f32, sinks: u32) -> f32 {
    0.35 + 0.05 * distance.min(5.0) + 0.036 * distance + 0.08 * sinks.ilog2() as f32
}

fn clock_to_output(cell: &Cell) -> f32 {
    match cell.kind.as_str() {
        "DP16KD" if cell.parameter("REGMODE_B") == "OUTREG" => 0.7,
        "DP16KD" => 3.5,
        "MULT18X18D" | "TRELLIS_COMB" => 0.6,
        _ => 0.3,
    }
}

fn through_lut(cell: &Cell, input: &str, output: &str) -> f32 {
    match (input, output) {
        ("FCI", "FCO") => 0.025,
        _ if cell.parameter("MODE") == "CCU2" => 0.28,
        _ => 0.15,
    }
}

fn setup(cell: &Cell, port: &str) -> f32 {
    match cell.kind.as_str() {
        "TRELLIS_IO" | "EHXPLLL" => -10.0,
        "TRELLIS_FF" if port != "LSR" => 0.0,
        _ => 0.25,
    }
}

impl Timing {
    pub fn new(cells: &Cells, netlist: &Netlist) -> Self {
        let (mut nodes, mut launches) = (HashMap::<Net, usize>::new(), vec![0.0]);
        for (_, cell) in cells {
            for (_, net) in cell.ports(Direction::Output) {
                nodes.insert(net, launches.len());
                launches.push(clock_to_output(cell));
            }
        }
        let mut arcs = Vec::new();
        for ((_, cell), inputs) in cells.iter().zip(&netlist.inputs) {
            for (port, net, wire) in inputs {
                let routed = !["FCI", "DI"].contains(&port.as_str());
                let arc = |to, cell_delay| Arc { from: nodes[net], to, wire: *wire, routed, cell_delay };
                if cell.kind == "TRELLIS_COMB" && !port.starts_with('W') {
                    let outputs = cell.ports(Direction::Output);
                    arcs.extend(
                        outputs.map(|(output, net)| arc(nodes[&net], through_lut(cell, port, output))),
                    );
                } else {
                    arcs.push(arc(END, setup(cell, port)));
                }
            }
        }
        // Sorting by depth orders them. The netlist has no loops, so the depths settle.
        let mut depths = vec![0; launches.len()];
        while deepen(&arcs, &mut depths) {}
        arcs.sort_by_key(|arc| depths[arc.from]);
        Self { arcs, launches }
    }

    /// The slowest path through each wire.
    pub fn paths(&self, netlist: &Netlist, places: &[Point]) -> Vec<f32> {
        let delay = |arc: &Arc| {
            let wire = &netlist.wires[arc.wire];
            let distance = places[wire.from as usize].distance(places[wire.to as usize]);
            arc.cell_delay + if arc.routed { wire_delay(distance.into(), wire.sinks) } else { 0.0 }
        };
        let delays: Vec<f32> = self.arcs.iter().map(delay).collect();
        let mut arrivals = self.launches.clone();
        for (arc, delay) in self.arcs.iter().zip(&delays) {
            arrivals[arc.to] = arrivals[arc.to].max(arrivals[arc.from] + delay);
        }
        let (mut remaining, mut paths) = (vec![0.0f32; arrivals.len()], vec![0.0f32; netlist.wires.len()]);
        for (arc, delay) in self.arcs.iter().zip(&delays).rev() {
            let onward = delay + remaining[arc.to];
            remaining[arc.from] = remaining[arc.from].max(onward);
            paths[arc.wire] = paths[arc.wire].max(arrivals[arc.from] + onward);
        }
        paths
    }
}

/// Pushes each net below those that feed it. False once nothing moves.
fn deepen(arcs: &[Arc], depths: &mut [u32]) -> bool {
    let mut moved = false;
    for arc in arcs {
        if depths[arc.to] <= depths[arc.from] {
            (depths[arc.to], moved) = (depths[arc.from] + 1, true);
        }
    }
    moved
}
