//! A short program that uses every unit and every multiplier, and ends with two iterations of LSMR.

use gradless_core::Result;
use gradless_core::arith::scalar::ScalarOp;
use gradless_core::backend::{Backend, Cpu, Machine, Precision};
use gradless_core::lsmr::{Damping, Form, least_squares};
use gradless_core::program::{Builder, Matrix, MatrixId, Program, RoutineId, Scalars, Slot};
use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::Device;
use crate::plan::split;

const ITERATIONS: usize = 2;

/// How a device fared.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// How many words were compared.
    pub compared: usize,
    /// The results that differ, by name.
    pub wrong: Vec<&'static str>,
}

/// Runs the test on `device` and on the CPU.
pub fn run(device: &Device) -> Result<Verdict> {
    let test = SelfTest::new(device.config().width());
    let outcome = |backend: &dyn Backend| -> Result<_> {
        let mut machine = backend.load(&test.program)?;
        Ok((test.results(machine.as_mut())?, machine.counters()?.saturations))
    };
    let ((expected, saturations), (found, counted)) = (outcome(&Cpu::new(1))?, outcome(device)?);
    let differing = (0..expected.len()).filter(|&index| expected[index] != found[index]);
    let names = differing.map(|index| test.outputs[index].0);
    Ok(Verdict {
        compared: expected.iter().map(Array2::len).sum(),
        wrong: names.chain((counted != saturations).then_some("the count of saturations")).collect(),
    })
}

pub(crate) struct SelfTest {
    pub program: Program,
    pub routine: RoutineId,
    pub inputs: [(MatrixId, Array2<i16>); 3],
    pub outputs: Vec<(&'static str, Slot)>,
}

fn keep(value: Matrix) -> Slot {
    let variable = value.builder().variable(value.rows(), value.cols());
    variable.assign(value);
    Slot::Matrix(variable.id())
}

fn keep_scalars(value: Scalars) -> Slot {
    let variable = value.builder().scalar_variable(value.width());
    variable.assign(value);
    Slot::Scalars(variable.id())
}

/// Words of any size, with many at the rails.
fn noise(matrix: Matrix) -> (MatrixId, Array2<i16>) {
    let mut random = Pcg32::seed_from_u64(matrix.id().0 as u64);
    let word = || match random.random_range(0..16) {
        0 => i16::MIN,
        1 => i16::MAX,
        _ => random.random(),
    };
    (matrix.id(), Array2::from_shape_simple_fn((matrix.rows(), matrix.cols()), word))
}

impl SelfTest {
    /// Sizes just past a line of `width` words fill the array, and leave partial tiles too.
    pub fn new(width: usize) -> Self {
        let builder = Builder::new(Precision::Fixed);
        let (rows, cols) = (width + 3, width + 1);
        let inputs =
            [(rows, cols), (rows, width), (1, width)].map(|(rows, cols)| builder.variable(rows, cols));
        let [a, b, bias] = inputs;
        let transposed = a.t().times(b, 0.5_f64.powi(17));
        let product = a.affine(transposed, 0.5_f64.powi(15), bias);
        let mapped = b.select(product.scale_add(-0.75, b), Some(product.multiply(b, 15, 3.0).at_least(b)));
        let (sums, peaks) = (mapped.sums(), mapped.maxima());
        let scalars = (b.dots(mapped) - sums).max(peaks).rsqrt() * sums.apply(ScalarOp::Min, peaks);
        let sides = (b, b.squares().largest());
        let x = least_squares(a, sides, Damping::Relative(0.01), ITERATIONS, Form::GolubKahan);
        let outputs = vec![
            ("the transposed product", keep(transposed)),
            ("the product", keep(product)),
            ("the element-wise maps", keep(mapped)),
            ("the reductions and scalars", keep_scalars(scalars)),
            ("LSMR's solution", keep(x.words)),
            ("LSMR's units", keep_scalars(x.unit)),
        ];
        let routine = builder.end_routine();
        Self { program: builder.program(), routine, inputs: inputs.map(noise), outputs }
    }

    /// The words of each output. A scalar is a row of two halves, as on the chip.
    pub fn results(&self, machine: &mut dyn Machine) -> Result<Vec<Array2<i16>>> {
        for (id, words) in &self.inputs {
            machine.write(*id, words.mapv(f64::from).view())?;
        }
        machine.run(self.routine)?;
        let read = |&(_, slot): &(_, Slot)| match slot {
            Slot::Matrix(id) => Ok(machine.read(id)?.mapv(|word| word as i16)),
            Slot::Scalars(id) => {
                let halves =
                    machine.read_scalars(id)?.into_iter().map(|value| split((value as f32).to_bits()));
                Ok(halves.collect::<Vec<_>>().into())
            }
        };
        self.outputs.iter().map(read).collect()
    }
}
