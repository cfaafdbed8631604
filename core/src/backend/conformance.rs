//! Checks a fixed-point back end against the [`Interpreter`], on random programs.

use ndarray::Array2;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{Backend, Interpreter, Precision, Table};
use crate::arith::scalar::ScalarOp::*;
use crate::program::{
    Builder, Lifetime, Matrix, MatrixId, Merge, Op, Program, Reduction, RoutineId, Scalars, Slot,
};
use crate::{Error, Result};

/// Runs a random program, on matrices with sides up to `largest`, and names the first difference.
pub fn check(backend: &dyn Backend, seed: u64, largest: usize) -> Result<()> {
    let program = random_program(seed, largest);
    let expected = results(&Interpreter(Precision::Fixed), &program, seed)?;
    let found = results(backend, &program, seed)?;
    for ((name, expected), (_, found)) in expected.iter().zip(&found) {
        if let Some(at) = expected.iter().zip(found).position(|(expected, found)| expected != found) {
            let (found, expected) = (found[at], expected[at]);
            return Err(Error::Failed(format!(
                "random program {seed}: {name}[{at}] is {found}, not {expected}"
            )));
        }
    }
    Ok(())
}

/// Words of one random size, up to the extremes.
fn random_words(random: &mut Pcg64Mcg, count: usize) -> Vec<i16> {
    let kind = random.random_range(0..8);
    let word = |_| match kind {
        0 => *[i16::MIN, i16::MIN, i16::MAX, 0, -1].choose(random).expect("five"),
        1 => i16::MIN,
        2 => random.random::<i16>() >> random.random_range(0..12),
        _ => random.random::<i16>() >> (2 * kind - 6),
    };
    (0..count).map(word).collect()
}

fn random_scalar(random: &mut Pcg64Mcg) -> f64 {
    match random.random_range(0..12) {
        0 => *[0.0, 1.0, -1.0, 1e31, -1e-30, 32767.5, -32768.0].choose(random).expect("seven"),
        1 => random.random_range(-40000.0..40000.0),
        2 => 2f64.powi(random.random_range(-20..18)),
        _ => random.random_range(-1.5..1.5),
    }
}

/// Every result of three runs, by name.
fn results(backend: &dyn Backend, program: &Program, seed: u64) -> Result<Vec<(String, Vec<f64>)>> {
    let (mut machine, random) = (backend.load(program)?, &mut Pcg64Mcg::seed_from_u64(!seed));
    let mut results = Vec::new();
    for run in 0..3 {
        for slot in program.slots() {
            let (rows, cols) = size(program, slot);
            match (slot, program.lifetime(slot)) {
                (Slot::Matrix(id), Lifetime::Input) => {
                    let picked: Vec<u32> = (0..rows).map(|_| random.random_range(0..=rows as u32)).collect();
                    let words = &random_words(random, (rows + 1) * cols);
                    machine.gather(id, Table { words, stable: false }, &picked)?;
                }
                (Slot::Matrix(id), Lifetime::Variable) if run == 0 => {
                    let words = Array2::from_shape_vec((rows, cols), random_words(random, rows * cols));
                    machine.write(id, words.expect("its size").mapv(f64::from).view())?;
                }
                (Slot::Scalars(id), Lifetime::Input) => {
                    machine
                        .write_scalars(id, &(0..cols).map(|_| random_scalar(random)).collect::<Vec<_>>())?;
                }
                _ => {}
            }
        }
        machine.run(RoutineId(0))?;
        for slot in program.slots() {
            let values = match (slot, program.lifetime(slot)) {
                (Slot::Matrix(id), Lifetime::Variable) => machine.read(id)?.into_iter().collect(),
                (Slot::Scalars(id), Lifetime::Variable) => machine.read_scalars(id)?,
                (_, Lifetime::Sums) => {
                    let (rows, cols) = size(program, slot);
                    let mut sums = vec![0; rows * cols];
                    machine.read_sums(slot, &mut sums)?;
                    sums.into_iter().map(|sum| sum as f64).collect()
                }
                _ => continue,
            };
            results.push((format!("in run {run}, {slot:?}"), values));
        }
    }
    results.push(("saturations".into(), vec![machine.counters()?.saturations as f64]));
    Ok(results)
}

fn size(program: &Program, slot: Slot) -> (usize, usize) {
    match slot {
        Slot::Matrix(id) => (program.matrix(id).rows, program.matrix(id).cols),
        Slot::Scalars(id) => (1, program.scalars[id.0].len),
    }
}

/// The values recorded so far, from which each new operation draws its operands.
struct Pool<'b> {
    builder: &'b Builder,
    random: Pcg64Mcg,
    sides: [usize; 3],
    matrices: Vec<Matrix<'b>>,
    scalars: Vec<Scalars<'b>>,
}

impl<'b> Pool<'b> {
    fn side(&mut self) -> usize {
        self.sides[self.random.random_range(0..self.sides.len())]
    }

    fn matrix(&mut self, rows: usize, cols: usize) -> Matrix<'b> {
        let fitting: Vec<_> = self.matrices.iter().filter(|m| (m.rows(), m.cols()) == (rows, cols)).collect();
        if let Some(&&matrix) = fitting.choose(&mut self.random).filter(|_| self.random.random_ratio(3, 4)) {
            return matrix;
        }
        let is_input = self.random.random();
        self.matrices.push(if is_input {
            self.builder.input(rows, cols)
        } else {
            self.builder.variable(rows, cols)
        });
        self.matrices[self.matrices.len() - 1]
    }

    fn scalars(&mut self, len: usize) -> Scalars<'b> {
        let fitting: Vec<_> = self.scalars.iter().filter(|s| [1, len].contains(&s.width())).collect();
        match (self.random.random_range(0..5), fitting.choose(&mut self.random)) {
            (0, _) => self.builder.constant(*[0.0, 1.0].choose(&mut self.random).expect("two")),
            (1, _) => self.builder.constant(random_scalar(&mut self.random)),
            (2 | 3, Some(&&scalars)) => scalars,
            _ => self.builder.scalar_input(len),
        }
    }

    fn new_matrix(&mut self) -> Matrix<'b> {
        let (rows, depth, cols) = (self.side(), self.side(), self.side());
        let scale = self.builder.constant(0.5f64.powi(self.random.random_range(0..36)));
        let scale = if self.random.random_ratio(1, 4) { (self.scalars(1) * scale).as_scale() } else { scale };
        let scale = if scale.as_constant() == Some(0.0) { self.builder.constant(1.0) } else { scale };
        let merge = *[Merge::Add, Merge::Add, Merge::Max, Merge::Min].choose(&mut self.random).expect("four");
        let a = self.matrix(rows, cols);
        match self.random.random_range(0..12) {
            0 => a.times(self.matrix(cols, depth), scale),
            1 => a.affine(self.matrix(cols, depth), scale, self.matrix(1, depth)),
            2 => a.t().times(self.matrix(rows, depth), scale),
            3 => a.times(self.matrix(depth, cols).t(), scale),
            4 if self.random.random() => a.t().times(a, scale),
            4 => a.times(a.t(), scale),
            5 => a.transpose(),
            6 => a.multiply(self.matrix(rows, cols), self.random.random_range(0..=20), self.scalars(cols)),
            7 => a.select(
                self.matrix(rows, cols),
                self.random.random::<bool>().then(|| self.matrix(rows, cols)),
            ),
            8 => a.map(self.scalars(cols), merge, self.scalars(cols)),
            9 => a.map(self.scalars(cols), merge, self.scalars(cols)).clamping(),
            _ => a.map(self.scalars(cols), merge, self.matrix(rows, cols)),
        }
    }

    fn new_scalars(&mut self) -> Scalars<'b> {
        let (rows, cols) = (self.side(), self.side());
        let op =
            *[Add, Sub, Mul, Max, Min, Above, Rsqrt, PowerOfTwo].choose(&mut self.random).expect("eight");
        match self.random.random_range(0..10) {
            0 => self.matrix(rows, cols).sums(),
            1 => self.matrix(rows, cols).maxima(),
            2 => self.matrix(rows, cols).dots(self.matrix(rows, cols)),
            3 => self.scalars(cols).total(),
            4 => self.scalars(cols).largest(),
            _ => self.scalars(cols).apply(op, self.scalars(cols)),
        }
    }

    /// Records one operation, and stores most results so that they are compared.
    fn grow(&mut self) {
        if self.random.random_ratio(2, 5) {
            let scalars = self.new_scalars();
            self.builder.scalar_variable(scalars.width()).assign(scalars);
            self.scalars.push(scalars);
            return;
        }
        let result = self.new_matrix();
        let (rows, cols) = (result.rows(), result.cols());
        match self.random.random_range(0..4) {
            0 => self.matrices.push(result),
            1 => {
                // An operand is overwritten, perhaps by its own map.
                let variable = self.matrix(rows, cols);
                if self.builder.program().matrix(variable.id()).lifetime == Lifetime::Variable {
                    variable.assign(result);
                }
            }
            _ => {
                self.builder.variable(rows, cols).assign(result.plus(0.0).clamping());
                self.matrices.push(result);
            }
        }
    }
}

/// One routine of some dozens of operations. With an even seed, some sums are also left unrounded.
pub fn random_program(seed: u64, largest: usize) -> Program {
    let (builder, mut random) = (Builder::new(Precision::Fixed), Pcg64Mcg::seed_from_u64(seed));
    let sides = [largest.min(3), largest.min(40), largest].map(|most| random.random_range(1..=most));
    let mut pool = Pool { builder: &builder, random, sides, matrices: Vec::new(), scalars: Vec::new() };
    (0..30).for_each(|_| pool.grow());
    builder.end_routine();
    let mut program = builder.program();
    if seed.is_multiple_of(2) {
        let ops = std::mem::take(&mut program.routines[0]);
        program.routines[0] =
            ops.into_iter().flat_map(|op| [unrounded(&mut program, op), Some(op)]).flatten().collect();
    }
    program
}

/// A copy of `op` that keeps its exact sums, if it has any over rows.
fn unrounded(program: &mut Program, mut op: Op) -> Option<Op> {
    match &mut op {
        Op::Product { out, a, bias: None, .. } if a.transposed => {
            program.matrices.push(program.matrix(*out));
            *out = MatrixId(program.matrices.len() - 1);
            program.matrices[out.0].lifetime = Lifetime::Sums;
        }
        Op::Reduce { out, reduction: Reduction::Sum | Reduction::Dot(_), .. } => {
            program.scalars.push(program.scalars[out.0]);
            out.0 = program.scalars.len() - 1;
            program.scalars[out.0].lifetime = Lifetime::Sums;
        }
        _ => return None,
    }
    Some(op)
}
