//! Inference. A row's outputs never depend on the rows beside it.

use ndarray::Array2;

use super::{LayerIds, LayerWords, Network};
use crate::Result;
use crate::backend::{Backend, Counters, Machine, Precision, Table};
use crate::dataset::ONE;
use crate::program::{Builder, MatrixId, Program, RoutineId};

/// The program of a forward pass over one tile of rows.
#[derive(Clone, Debug)]
pub struct Inference {
    /// Its one routine holds only products and maps with constants.
    pub program: Program,
    /// That routine.
    pub routine: RoutineId,
    /// The tile.
    pub inputs: MatrixId,
    /// The last layer's values.
    pub outputs: MatrixId,
    /// The network.
    pub layers: Vec<LayerIds>,
}

impl Inference {
    /// Records the pass for `tile` rows.
    pub fn record(network: &Network, tile: usize, precision: Precision) -> Self {
        let builder = Builder::new(precision);
        let inputs = builder.input(tile, network.widths()[0]);
        let (mut values, mut layers) = (inputs, Vec::new());
        for layer in &network.layers {
            let words = LayerWords::new(&builder, values.cols(), layer.bias.len(), layer.weight_one());
            values =
                words.forward(if layers.is_empty() { values } else { network.activation.record(values) });
            layers.push(words.ids());
        }
        let outputs = builder.variable(tile, values.cols());
        outputs.assign(values);
        let routine = builder.end_routine();
        Self { program: builder.program(), routine, inputs: inputs.id(), outputs: outputs.id(), layers }
    }
}

/// A network loaded on a back end.
pub struct Predictor {
    inference: Inference,
    machine: Box<dyn Machine>,
}

impl Predictor {
    /// Rows in a pass.
    const TILE: usize = 256;

    /// Loads `network`. `expected_rows` only spares a small job the cost of a whole tile.
    pub fn new(backend: &dyn Backend, network: &Network, expected_rows: usize) -> Result<Self> {
        network.check()?;
        let inference = Inference::record(network, expected_rows.clamp(1, Self::TILE), backend.precision());
        let mut machine = backend.load(&inference.program)?;
        for (ids, layer) in inference.layers.iter().zip(&network.layers) {
            ids.write(&mut *machine, layer)?;
        }
        Ok(Self { inference, machine })
    }

    /// The last layer's values for `inputs`: [`crate::dataset::Value`] words, row after row.
    pub fn outputs(&mut self, inputs: &[i16]) -> Result<Array2<f64>> {
        let mut values = Vec::new();
        self.for_each_tile(inputs, |outputs| values.extend_from_slice(outputs))?;
        let width = self.inference.program.matrix(self.inference.outputs).cols;
        Ok(Array2::from_shape_vec((values.len() / width, width), values).expect("whole rows"))
    }

    /// Passes the same to `visit`, row after row and a few rows at a time.
    pub fn for_each_tile(&mut self, inputs: &[i16], mut visit: impl FnMut(&mut [f64])) -> Result<()> {
        let Inference { ref program, routine, inputs: tile, outputs, .. } = self.inference;
        let (tile_rows, width) = (program.matrix(tile).rows, program.matrix(tile).cols);
        let mut rows: Vec<u32> = (0..tile_rows as u32).collect();
        for words in inputs.chunks(tile_rows * width) {
            let count = words.len() / width;
            rows[count..].fill(0);
            self.machine.gather(tile, Table { words, stable: false }, &rows)?;
            self.machine.run(routine)?;
            let mut values = self.machine.read(outputs)? * ONE.recip();
            visit(
                &mut values.as_slice_mut().expect("rows lie in order")
                    [..count * program.matrix(outputs).cols],
            );
        }
        Ok(())
    }

    /// What the back end has counted.
    pub fn counters(&mut self) -> Result<Counters> {
        self.machine.counters()
    }
}
