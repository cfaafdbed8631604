//! Runs programs plainly, one whole operation at a time, in either precision.

use ndarray::{Array2, ArrayView2, Axis, Zip};

use super::{Backend, Counters, Machine, Precision, Table};
use crate::Result;
use crate::arith::scalar::{self, ScalarOp};
use crate::arith::word::{self, Gain};
use crate::program::{
    Factor, Fold, Lifetime, MatrixId, Merge, Op, Operand, Program, Reduction, RoutineId, Scalar, ScalarsId,
    Slot, Term,
};

/// In [`Precision::Float`] this is the `float` back end. In [`Precision::Fixed`] it is the plain
/// model against which the vector kernels and the RTL are checked; its sums are exact up to 2^53.
#[derive(Clone, Copy, Debug)]
pub struct Interpreter(pub Precision);

impl Backend for Interpreter {
    fn precision(&self) -> Precision {
        self.0
    }

    fn load(&self, program: &Program) -> Result<Box<dyn Machine>> {
        let matrices = program.matrices.iter().map(|decl| match decl.lifetime {
            Lifetime::Temporary => Array2::zeros((0, 0)),
            _ => Array2::zeros((decl.rows, decl.cols)),
        });
        Ok(Box::new(State {
            fixed: self.0 == Precision::Fixed,
            matrices: matrices.collect(),
            scalars: program.scalars.iter().map(|decl| vec![0.0; decl.len]).collect(),
            routines: program.routines.iter().map(|ops| with_last_reads(program, ops)).collect(),
            program: program.clone(),
            saturations: 0,
        }))
    }
}

/// Pairs each operation with the temporaries that nothing reads after it.
fn with_last_reads(program: &Program, ops: &[Op]) -> Vec<(Op, Vec<MatrixId>)> {
    let mut read_later = vec![false; program.matrices.len()];
    let mut last_read = |slot| match slot {
        Slot::Matrix(id) if program.lifetime(slot) == Lifetime::Temporary => {
            (!std::mem::replace(&mut read_later[id.0], true)).then_some(id)
        }
        _ => None,
    };
    let mut steps: Vec<_> =
        ops.iter().rev().map(|op| (*op, op.inputs().filter_map(&mut last_read).collect())).collect();
    steps.reverse();
    steps
}

struct State {
    fixed: bool,
    matrices: Vec<Array2<f64>>,
    scalars: Vec<Vec<f64>>,
    routines: Vec<Vec<(Op, Vec<MatrixId>)>>,
    program: Program,
    saturations: u64,
}

impl State {
    fn real(&self, value: f64) -> f64 {
        if self.fixed { scalar::from_real(value).into() } else { value }
    }

    fn scalar(&self, scalar: Scalar, column: usize) -> f64 {
        match scalar {
            Scalar::Constant(value) => self.real(value),
            Scalar::Stored(id) => self.scalars[id.0][column.min(self.scalars[id.0].len() - 1)],
        }
    }

    fn apply(&self, op: ScalarOp, a: f64, b: f64) -> f64 {
        if self.fixed { op.fixed(a as f32, b as f32).into() } else { op.float(a, b) }
    }

    fn operand(&self, operand: Operand) -> ArrayView2<'_, f64> {
        let matrix = &self.matrices[operand.matrix.0];
        if operand.transposed { matrix.t() } else { matrix.view() }
    }

    fn store(&mut self, out: MatrixId, mut result: Array2<f64>, counted: bool) {
        if self.fixed {
            for value in &mut result {
                let word = word::saturate(*value as i64);
                self.saturations += u64::from(counted && word::at_rail(word));
                *value = word.into();
            }
        }
        self.matrices[out.0] = result;
    }

    fn product(&self, a: Operand, b: Operand, scale: Scalar) -> Array2<f64> {
        let (sums, scale) = (self.operand(a).dot(&self.operand(b)), self.scalar(scale, 0));
        if !self.fixed {
            return sums * scale;
        }
        sums.mapv_into(|sum| word::round_shift(sum as i64, word::product_shift(scale as f32)) as f64)
    }

    fn per_column(&self, scalar: Scalar, cols: usize) -> Array2<f64> {
        Array2::from_shape_fn((1, cols), |(_, column)| self.scalar(scalar, column))
    }

    fn map(&self, a: MatrixId, factor: Factor, merge: Merge, term: Term) -> Array2<f64> {
        let a = &self.matrices[a.0];
        let mut result = match factor {
            Factor::Scalar(factor) if self.fixed => Zip::from(a)
                .and_broadcast(&self.per_column(factor, a.ncols()))
                .map_collect(|&word, &factor| Gain::of(factor as f32).apply(word as i16).into()),
            Factor::Scalar(factor) => a * &self.per_column(factor, a.ncols()),
            Factor::Matrix(b, shift) if self.fixed => {
                (a * &self.matrices[b.0]).mapv_into(|product| word::round_shift(product as i64, shift) as f64)
            }
            Factor::Matrix(b, shift) => a * &self.matrices[b.0] * 0.5f64.powi(shift as i32),
        };
        let term = match term {
            Term::Matrix(b) => &self.matrices[b.0],
            Term::Scalar(term) if self.fixed => {
                &self.per_column(term, a.ncols()).mapv_into(|term| word::from_scalar(term as f32).into())
            }
            Term::Scalar(term) => &self.per_column(term, a.ncols()),
        };
        match merge {
            Merge::Add => result += term,
            Merge::Max => result.zip_mut_with(term, |value, &term| *value = value.max(term)),
            Merge::Min => result.zip_mut_with(term, |value, &term| *value = value.min(term)),
        }
        result
    }

    fn execute(&mut self, op: Op) {
        let unrounded = self.program.lifetime(op.output()) == Lifetime::Sums;
        match op {
            Op::Product { out, a, b, .. } if unrounded => {
                self.matrices[out.0] = self.operand(a).dot(&self.operand(b))
            }
            Op::Product { out, a, b, scale, bias } => {
                let mut result = self.product(a, b, scale);
                if let Some(bias) = bias {
                    result += &self.matrices[bias.0];
                }
                self.store(out, result, true);
            }
            Op::Map { out, a, factor, merge, term, clamps } => {
                self.store(out, self.map(a, factor, merge, term), !clamps)
            }
            Op::Select { out, test, positive, otherwise } => {
                let zero = Array2::zeros((1, 1));
                self.matrices[out.0] = Zip::from(&self.matrices[test.0])
                    .and(&self.matrices[positive.0])
                    .and_broadcast(otherwise.map_or(&zero, |id| &self.matrices[id.0]))
                    .map_collect(
                        |&test, &positive, &otherwise| {
                            if test > 0.0 { positive } else { otherwise }
                        },
                    );
            }
            Op::Transpose { out, a } => {
                self.matrices[out.0] = self.matrices[a.0].t().as_standard_layout().into_owned()
            }
            Op::Reduce { out, a, reduction } => {
                let a = &self.matrices[a.0];
                let exact = match reduction {
                    Reduction::Sum => a.sum_axis(Axis(0)),
                    Reduction::Max => a.fold_axis(Axis(0), f64::MIN, |most, value| most.max(*value)),
                    Reduction::Dot(b) => (a * &self.matrices[b.0]).sum_axis(Axis(0)),
                };
                let round = |&value: &f64| if unrounded { value } else { self.real(value) };
                self.scalars[out.0] = exact.iter().map(round).collect();
            }
            Op::Scalar { out, op, a, b } => {
                for column in 0..self.scalars[out.0].len() {
                    self.scalars[out.0][column] =
                        self.apply(op, self.scalar(a, column), self.scalar(b, column));
                }
            }
            Op::Fold { out, a, fold } => {
                let op = if fold == Fold::Total { ScalarOp::Add } else { ScalarOp::Max };
                let mut values: Vec<f64> = self.scalars[a.0].iter().map(|value| value.abs()).collect();
                while values.len() > 1 {
                    let upper = values.split_off(values.len().div_ceil(2));
                    values.iter_mut().zip(upper).for_each(|(low, high)| *low = self.apply(op, *low, high));
                }
                self.scalars[out.0] = values;
            }
        }
    }
}

impl Machine for State {
    fn write(&mut self, matrix: MatrixId, words: ArrayView2<f64>) -> Result<()> {
        let fixed = self.fixed;
        Zip::from(&mut self.matrices[matrix.0])
            .and(words)
            .for_each(|stored, &value| *stored = if fixed { word::quantise(value).into() } else { value });
        Ok(())
    }

    fn gather(&mut self, matrix: MatrixId, table: Table, rows: &[u32]) -> Result<()> {
        let matrix = &mut self.matrices[matrix.0];
        let cols = matrix.ncols();
        *matrix =
            Array2::from_shape_fn(matrix.dim(), |(i, j)| table.words[rows[i] as usize * cols + j].into());
        Ok(())
    }

    fn write_scalars(&mut self, scalars: ScalarsId, values: &[f64]) -> Result<()> {
        assert_eq!(values.len(), self.scalars[scalars.0].len());
        self.scalars[scalars.0] = values.iter().map(|&value| self.real(value)).collect();
        Ok(())
    }

    fn run(&mut self, routine: RoutineId) -> Result<()> {
        let steps = std::mem::take(&mut self.routines[routine.0]);
        for (op, spent) in &steps {
            self.execute(*op);
            spent.iter().for_each(|id| self.matrices[id.0] = Array2::zeros((0, 0)));
        }
        self.routines[routine.0] = steps;
        Ok(())
    }

    fn read(&mut self, matrix: MatrixId) -> Result<Array2<f64>> {
        Ok(self.matrices[matrix.0].clone())
    }

    fn read_scalars(&mut self, scalars: ScalarsId) -> Result<Vec<f64>> {
        Ok(self.scalars[scalars.0].clone())
    }

    fn read_sums(&mut self, slot: Slot, sums: &mut [i64]) -> Result<()> {
        let copy = |(sum, &value): (&mut i64, &f64)| *sum = value as i64;
        match slot {
            Slot::Matrix(id) => sums.iter_mut().zip(&self.matrices[id.0]).for_each(copy),
            Slot::Scalars(id) => sums.iter_mut().zip(&self.scalars[id.0]).for_each(copy),
        }
        Ok(())
    }

    fn counters(&mut self) -> Result<Counters> {
        Ok(Counters { saturations: self.saturations, device: None })
    }
}
