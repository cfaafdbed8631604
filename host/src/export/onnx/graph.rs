//! Adds to a graph. Each method returns the name of the tensor that it made.

use super::proto::{Attribute, Graph, Kind, Node, Tensor, ValueInfo};

/// The domain of the operators on strings.
pub const ML: &str = "ai.onnx.ml";

impl Graph {
    pub fn take(&mut self, name: &str, kind: Kind, columns: usize) -> String {
        self.input.push(ValueInfo::rows(name, kind, Some(columns)));
        name.into()
    }

    pub fn give(&mut self, tensor: &str, name: &str, kind: Kind, columns: Option<usize>) {
        self.apply("Identity", &[tensor]);
        self.node.last_mut().expect("just added").output = vec![name.into()];
        self.output.push(ValueInfo::rows(name, kind, columns));
    }

    fn tensor(&mut self, kind: Kind, shape: &[usize], contents: Tensor) -> String {
        let name = format!("constant_{}", self.initializer.len());
        let dims = shape.iter().map(|&size| size as i64).collect();
        self.initializer.push(Tensor { dims, data_type: kind as i32, name: name.clone(), ..contents });
        name
    }

    pub fn constant(&mut self, kind: Kind, shape: &[usize], values: impl IntoIterator<Item = f64>) -> String {
        let mut raw_data = Vec::new();
        for value in values {
            match kind {
                Kind::Float => raw_data.extend((value as f32).to_le_bytes()),
                Kind::Double => raw_data.extend(value.to_le_bytes()),
                Kind::Int64 => raw_data.extend((value as i64).to_le_bytes()),
                Kind::String => unreachable!("numbers are not text"),
            }
        }
        self.tensor(kind, shape, Tensor { raw_data, ..Tensor::default() })
    }

    pub fn strings(&mut self, texts: &[String]) -> String {
        self.tensor(Kind::String, &[texts.len()], Tensor { string_data: texts.to_vec(), ..Tensor::default() })
    }

    pub fn apply_with<const N: usize>(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: [Attribute; N],
    ) -> String {
        let name = format!("{}_{}", operator.to_lowercase(), self.node.len());
        self.node.push(Node {
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: vec![name.clone()],
            op_type: operator.into(),
            attribute: attributes.into(),
            domain: if operator == "LabelEncoder" { ML } else { "" }.into(),
        });
        name
    }

    pub fn apply(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.apply_with(operator, inputs, [])
    }

    /// An operator of `x` and one number.
    pub fn with_scalar(&mut self, operator: &str, x: &str, value: f64) -> String {
        let value = self.constant(Kind::Float, &[], [value]);
        self.apply(operator, &[x, &value])
    }

    /// An operator of `x` and a number for each column.
    pub fn with_row(
        &mut self,
        operator: &str,
        x: &str,
        kind: Kind,
        row: impl ExactSizeIterator<Item = f64>,
    ) -> String {
        let row = self.constant(kind, &[row.len()], row);
        self.apply(operator, &[x, &row])
    }

    pub fn clip(&mut self, x: &str, low: f64, high: f64) -> String {
        let [low, high] = [low, high].map(|end| self.constant(Kind::Float, &[], [end]));
        self.apply("Clip", &[x, &low, &high])
    }

    pub fn cast(&mut self, x: &str, kind: Kind) -> String {
        self.apply_with("Cast", &[x], [Attribute::int("to", kind as i64)])
    }

    /// Some columns of `x`.
    pub fn columns(&mut self, x: &str, places: &[usize]) -> String {
        let places = self.constant(Kind::Int64, &[places.len()], places.iter().map(|&place| place as f64));
        self.apply_with("Gather", &[x, &places], [Attribute::int("axis", 1)])
    }
}
