//! A model as an ONNX graph: preprocessing, the network in `f32`, and the answers.

mod graph;
mod proto;

use anyhow::Result;
use gradless_core::dataset::{ONE, Value};
use gradless_core::network::{Activation, Network};
use gradless_data::{CLIP, Target};
use ndarray::Axis;
use prost::Message;
use proto::{Attribute, Entry, Graph, Kind, OperatorSet};
use serde_json::json;

use super::columns::{Category, Columns, Number};
use crate::Model;
use crate::model::Link;

/// Where a layer's values saturate in fixed point.
const RAIL: f64 = (1 << (Value::INT_NBITS - 1)) as f64;

/// The model as an ONNX file, for operator set 13.
///
/// It takes `numbers` and `categories`, and gives `label`, `probabilities` and `scores`, or `values`.
pub fn onnx(model: &Model) -> Result<Vec<u8>> {
    let columns = Columns::of(model.preprocessing());
    let mut graph = Graph { name: "gradless".into(), ..Graph::default() };
    let mut blocks = numbers(&mut graph, &columns.numbers);
    blocks.extend(categories(&mut graph, &columns.categories));
    let (tensors, order): (Vec<_>, Vec<_>) =
        blocks.iter().map(|(tensor, inputs)| (&**tensor, &**inputs)).unzip();
    let inputs = match tensors[..] {
        [only] => only.into(),
        _ => graph.apply_with("Concat", &tensors, [Attribute::int("axis", 1)]),
    };
    let outputs = layers(&mut graph, inputs, &order.concat(), model.network());
    answers(&mut graph, &outputs, model);

    let metadata = [
        ("numbers", columns.numbers.iter().map(|column| column.name).collect()),
        ("categories", columns.categories.iter().map(|column| column.name).collect()),
        ("category_values", columns.categories.iter().map(|column| column.values).collect()),
        ("targets", json!(model.preprocessing().target.names())),
        ("classes", json!(model.classes().unwrap_or_default())),
        ("weights_sha256", json!(model.weights_sha256())),
    ];
    let domains = [("", 13)].into_iter().chain((!columns.categories.is_empty()).then_some((graph::ML, 2)));
    let file = proto::Model {
        ir_version: 7,
        producer_name: "gradless".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph,
        opset_import: domains
            .map(|(domain, version)| OperatorSet { domain: domain.into(), version })
            .collect(),
        metadata_props: metadata
            .map(|(key, value)| Entry { key: key.into(), value: value.to_string() })
            .into(),
    };
    Ok(file.encode_to_vec())
}

/// A tensor, and the network's inputs that its columns are.
type Block = (String, Vec<usize>);

/// `Float`, unless it would blur the steps of some column with this centre and step.
fn precise_enough(mut columns: impl Iterator<Item = (f64, f64)>) -> Kind {
    let fits = |(centre, step): (f64, f64)| {
        (1e-30..1e30).contains(&step) && centre.abs() * f64::from(f32::EPSILON) < step
    };
    if columns.all(fits) { Kind::Float } else { Kind::Double }
}

fn numbers(graph: &mut Graph, columns: &[Number]) -> Vec<Block> {
    if columns.is_empty() {
        return Vec::new();
    }
    let kind = precise_enough(columns.iter().map(|column| (column.centre, column.gain.recip())));
    let cells = graph.take("numbers", kind, columns.len());
    let centred = graph.with_row("Sub", &cells, kind, columns.iter().map(|column| column.centre));
    let scaled = graph.with_row("Mul", &centred, kind, columns.iter().map(|column| column.gain / ONE));
    let scaled = if kind == Kind::Float { scaled } else { graph.cast(&scaled, Kind::Float) };
    let (missing, zero) = (graph.apply("IsNaN", &[&scaled]), graph.constant(Kind::Float, &[], [0.0]));
    let filled = graph.apply("Where", &[&missing, &zero, &scaled]);
    let inputs = columns.iter().map(|column| column.input).collect();
    let mut blocks = vec![(graph.clip(&filled, -CLIP / ONE, CLIP / ONE), inputs)];

    let flagged = columns.iter().enumerate().filter_map(|(place, column)| Some((place, column.flag?)));
    let (places, flags): (Vec<_>, Vec<_>) = flagged.unzip();
    if !flags.is_empty() {
        let missing = graph.columns(&missing, &places);
        blocks.push((graph.cast(&missing, Kind::Float), flags));
    }
    blocks
}

fn categories(graph: &mut Graph, columns: &[Category]) -> Vec<Block> {
    if columns.is_empty() {
        return Vec::new();
    }
    let cells = graph.take("categories", Kind::String, columns.len());
    let one_hot = |(place, column): (usize, &Category)| {
        let (texts, codes) = column.spellings().into_iter().map(|(text, code)| (text, code as i64)).unzip();
        let table = [Attribute::strings("keys_strings", texts), Attribute::ints("values_int64s", codes)];
        let cell = graph.columns(&cells, &[place]);
        // Any other text becomes -1, which equals no code.
        let code = graph.apply_with("LabelEncoder", &[&cell], table);
        let equal =
            graph.with_row("Equal", &code, Kind::Int64, (0..column.inputs.len()).map(|code| code as f64));
        (graph.cast(&equal, Kind::Float), column.inputs.clone().collect())
    };
    columns.iter().enumerate().map(one_hot).collect()
}

/// The last layer's values. Column `i` of `x` is the network's input `order[i]`.
fn layers(graph: &mut Graph, mut x: String, order: &[usize], network: &Network) -> String {
    for (index, layer) in network.layers.iter().enumerate() {
        let weights = if index == 0 { layer.weights.select(Axis(0), order) } else { layer.weights.clone() };
        if index > 0 {
            x = activation(graph, &x, &network.activation);
        }
        let weights = graph.constant(Kind::Float, weights.shape(), weights.iter().copied());
        let bias = graph.constant(Kind::Float, layer.bias.shape(), layer.bias.iter().copied());
        x = graph.apply("Gemm", &[&x, &weights, &bias]);
    }
    graph.clip(&x, -RAIL, RAIL)
}

/// The sum of the activation's pieces, on values that saturate as they did in training.
fn activation(graph: &mut Graph, z: &str, activation: &Activation) -> String {
    let (mut sum, mut offset) = (None::<String>, activation.value(0.0));
    for piece in activation.pieces().filter(|piece| piece.slope > 0.0) {
        let part = graph.clip(z, piece.from.max(-RAIL), piece.to.min(RAIL));
        let part = if piece.slope == 1.0 { part } else { graph.with_scalar("Mul", &part, piece.slope) };
        offset -= piece.slope * piece.anchor();
        sum = Some(sum.map_or_else(|| part.clone(), |sum| graph.apply("Add", &[&sum, &part])));
    }
    let sum = sum.expect("some piece has a slope");
    if offset == 0.0 { sum } else { graph.with_scalar("Add", &sum, offset) }
}

fn answers(graph: &mut Graph, outputs: &str, model: &Model) {
    let width = Some(model.preprocessing().outputs());
    match &model.preprocessing().target {
        Target::Values(targets) => {
            let kind = precise_enough(targets.iter().map(|target| (target.centre, target.scale / ONE)));
            let outputs = graph.cast(outputs, kind);
            let scaled = graph.with_row("Mul", &outputs, kind, targets.iter().map(|target| target.scale));
            let values = graph.with_row("Add", &scaled, kind, targets.iter().map(|target| target.centre));
            graph.give(&values, "values", kind, width);
        }
        Target::Classes { classes, .. } => {
            let best = graph.apply_with(
                "ArgMax",
                &[outputs],
                [Attribute::int("axis", 1), Attribute::int("keepdims", 0)],
            );
            let classes = graph.strings(classes);
            let label = graph.apply("Gather", &[&classes, &best]);
            graph.give(&label, "label", Kind::String, None);
            if let Ok(link) = model.link() {
                let probabilities = probabilities(graph, outputs, link);
                graph.give(&probabilities, "probabilities", Kind::Float, width);
            }
            graph.give(outputs, "scores", Kind::Float, width);
        }
    }
}

fn probabilities(graph: &mut Graph, outputs: &str, link: Link) -> String {
    let shares = match link {
        Link::Softmax { smoothed } => {
            let softmax = graph.apply("Softmax", &[outputs]);
            let less = graph.with_scalar("Sub", &softmax, smoothed);
            let kept = graph.with_scalar("Mul", &softmax, Link::KEPT);
            graph.apply("Max", &[&less, &kept])
        }
        Link::Clipped => graph.with_scalar("Max", outputs, Link::LEAST),
    };
    let sum = graph.with_row("ReduceSum", &shares, Kind::Int64, [1.0].into_iter());
    graph.apply("Div", &[&shares, &sum])
}
