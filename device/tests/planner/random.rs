//! Seeded random programs of every operation, with odd sizes and extreme values.

use gradless_core::arith::scalar::ScalarOp;
use gradless_core::backend::{Backend, Interpreter, Machine, Precision, Table};
use gradless_core::program::{Builder, Lifetime, Matrix, Merge, Program, RoutineId, Scalars, Slot};
use gradless_core::program::{MatrixId, Op, Reduction, ScalarsId};
use gradless_device::Device;
use gradless_hdl::Config;
use ndarray::Array2;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::{CRAMPED, ecpix5, simulated, trainer};

/// Records random operations on what it has recorded before.
struct Author<'b> {
    builder: &'b Builder,
    random: Pcg32,
    sizes: [usize; 3],
    /// Variables and inputs, which every routine may read.
    lasting: Vec<Matrix<'b>>,
    matrices: Vec<Matrix<'b>>,
    scalars: Vec<Scalars<'b>>,
}

impl<'b> Author<'b> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    fn size(&mut self) -> usize {
        self.pick(&self.sizes.clone())
    }

    fn matrix(&mut self, rows: usize, cols: usize) -> Matrix<'b> {
        let all = self.lasting.iter().chain(&self.matrices).copied();
        let fitting: Vec<_> = all.filter(|matrix| (matrix.rows(), matrix.cols()) == (rows, cols)).collect();
        if !fitting.is_empty() && self.random.random_bool(0.9) {
            return self.pick(&fitting[fitting.len().saturating_sub(4)..]);
        }
        let is_input = self.random.random_bool(0.3);
        let new = if is_input { self.builder.input(rows, cols) } else { self.builder.variable(rows, cols) };
        self.lasting.push(new);
        new
    }

    fn scalars(&mut self, len: usize) -> Scalars<'b> {
        let fitting: Vec<_> =
            self.scalars.iter().copied().filter(|s| [1, len].contains(&s.width())).collect();
        match self.random.random_range(0..6) {
            0 => self.builder.scalar_variable(len),
            1 => self.builder.scalar_input(len),
            2 | 3 if !fitting.is_empty() => self.pick(&fitting),
            _ => self.builder.constant(self.pick(&[
                0.0,
                1.0,
                -1.0,
                0.5,
                0.37,
                2.0,
                -300.0,
                1e9,
                0.5f64.powi(16),
            ])),
        }
    }

    fn product(&mut self, rows: usize, cols: usize) -> Matrix<'b> {
        let depth = self.size();
        let constant = self.builder.constant(0.5f64.powi(self.random.random_range(0..22)));
        let stored = self.builder.scalar_variable(1).as_scale();
        let scale = self.pick(&[constant, constant, stored]);
        match self.random.random_range(0..5) {
            0 => self.matrix(rows, depth).times(self.matrix(depth, cols), scale),
            1 => self.matrix(depth, rows).t().times(self.matrix(depth, cols), scale),
            2 => self.matrix(rows, depth).times(self.matrix(cols, depth).t(), scale),
            3 => self.matrix(rows, depth).affine(self.matrix(depth, cols), scale, self.matrix(1, cols)),
            _ => {
                let a = self.matrix(depth, cols);
                a.t().times(a, scale)
            }
        }
    }

    fn map(&mut self, a: Matrix<'b>) -> Matrix<'b> {
        let (other, scalars) = (self.matrix(a.rows(), a.cols()), self.scalars(a.cols()));
        let merge = self.pick(&[Merge::Add, Merge::Add, Merge::Max, Merge::Min]);
        let result = match self.random.random_range(0..3) {
            0 => a.map(scalars, merge, other),
            1 => a.map(scalars, merge, self.scalars(a.cols())),
            _ => a.multiply(other, self.random.random_range(0..=30), scalars),
        };
        if self.random.random() { result.clamping() } else { result }
    }

    fn select(&mut self, test: Matrix<'b>) -> Matrix<'b> {
        let mut choice = || match self.random.random_range(0..3) {
            0 => self.map(test),
            1 => test.select(self.map(test), None),
            _ => self.matrix(test.rows(), test.cols()),
        };
        let (positive, otherwise) = (choice(), choice());
        test.select(positive, self.random.random_bool(0.7).then_some(otherwise))
    }

    fn scalar_work(&mut self, a: Matrix<'b>) -> Scalars<'b> {
        use ScalarOp::{Above, Add, Max, Min, Mul, PowerOfTwo, Rsqrt, Sub};
        let op = self.pick(&[Add, Sub, Mul, Max, Min, Above, Rsqrt, PowerOfTwo]);
        match self.random.random_range(0..8) {
            0 => a.sums(),
            1 => a.maxima(),
            2 => a.dots(self.matrix(a.rows(), a.cols())),
            3 => a.sums().total(),
            4 => self.scalars(a.cols()).largest(),
            _ => self.scalars(a.cols()).apply(op, self.scalars(a.cols())),
        }
    }

    fn operation(&mut self) {
        let (rows, cols) = (self.size(), self.size());
        let a = self.matrix(rows, cols);
        let result = match self.random.random_range(0..10) {
            0..3 => self.product(rows, cols),
            3 | 4 => self.map(a),
            5 => self.select(a),
            6 => a.transpose(),
            _ => {
                let result = self.scalar_work(a);
                self.builder.scalar_variable(result.width()).assign(result);
                return self.scalars.push(result);
            }
        };
        if self.random.random_bool(0.4) {
            // Often a variable that the operation read.
            let old = self.matrix(result.rows(), result.cols());
            let is_variable = self.builder.program().matrix(old.id()).lifetime == Lifetime::Variable;
            let variable =
                if is_variable { old } else { self.builder.variable(result.rows(), result.cols()) };
            variable.assign(result);
            self.matrices.push(variable);
        } else {
            self.matrices.push(result);
        }
    }

    fn routine(&mut self, operations: usize) {
        (0..operations).for_each(|_| self.operation());
        // Every result reaches a variable, through a checksum that takes little room.
        for matrix in std::mem::take(&mut self.matrices) {
            self.builder.scalar_variable(matrix.cols()).assign(matrix.squares());
        }
        self.scalars.clear();
        self.builder.end_routine();
    }
}

/// Two routines on matrices with sides of at most `largest`, and a third that leaves exact sums.
fn program(random: &mut Pcg32, largest: usize) -> Program {
    let builder = Builder::new(Precision::Fixed);
    let sizes = [3, largest / 3, largest].map(|most| random.random_range(1..=most));
    let random = Pcg32::from_rng(random);
    let mut author =
        Author { builder: &builder, random, sizes, lasting: vec![], matrices: vec![], scalars: vec![] };
    author.routine(24);
    author.routine(6);

    let (a, b) = (author.matrix(sizes[2], sizes[1]), author.matrix(sizes[2], sizes[1]));
    let product = a.t().times(b, 1.0);
    builder.variable(sizes[1], sizes[1]).assign(product);
    for reduction in [a.sums(), a.dots(b)] {
        builder.scalar_variable(sizes[1]).assign(reduction);
    }
    builder.end_routine();
    let mut program = builder.program();
    program.routines[2].retain(|op| match *op {
        Op::Product { out, .. } => {
            program.matrices[out.0].lifetime = Lifetime::Sums;
            true
        }
        Op::Reduce { out, reduction: Reduction::Sum | Reduction::Dot(_), .. } => {
            program.scalars[out.0].lifetime = Lifetime::Sums;
            true
        }
        _ => false,
    });
    program
}

fn word(random: &mut Pcg32, reach: i16) -> i16 {
    match random.random_range(0..12) {
        0 => *[i16::MIN, i16::MAX, 0, -1].choose(random).unwrap(),
        _ => random.random_range(-reach..=reach),
    }
}

/// The same program on the interpreter and on a device.
struct Pair {
    program: Program,
    machines: [Box<dyn Machine>; 2],
    /// A stable table for each matrix.
    tables: Vec<Vec<i16>>,
    random: Pcg32,
    seed: u64,
}

impl Pair {
    const TABLE_ROWS: u32 = 5;

    fn new(device: &Device, seed: u64, largest: usize) -> Self {
        let mut random = Pcg32::seed_from_u64(seed);
        let program = program(&mut random, largest);
        let machines =
            [Interpreter(Precision::Fixed).load(&program), device.load(&program)].map(Result::unwrap);
        let mut table =
            |cols| (0..Self::TABLE_ROWS as usize * cols).map(|_| word(&mut random, 900)).collect();
        let tables = program.matrices.iter().map(|decl| table(decl.cols)).collect();
        let mut pair = Self { program, machines, tables, random, seed };
        pair.fill(Lifetime::Variable, 0.9);
        pair
    }

    fn slots(&self, lifetime: Lifetime) -> Vec<Slot> {
        let matrices = (0..self.program.matrices.len()).map(|id| Slot::Matrix(MatrixId(id)));
        let scalars = (0..self.program.scalars.len()).map(|id| Slot::Scalars(ScalarsId(id)));
        matrices.chain(scalars).filter(|&slot| self.program.lifetime(slot) == lifetime).collect()
    }

    fn fill(&mut self, lifetime: Lifetime, share: f64) {
        for slot in self.slots(lifetime) {
            let Self { program, machines, tables, random, .. } = self;
            match slot {
                _ if !random.random_bool(share) => {}
                Slot::Matrix(id) if random.random_bool(0.3) => {
                    let table = Table { words: &tables[id.0], stable: true };
                    let pick = |_| random.random_range(0..Self::TABLE_ROWS);
                    let rows: Vec<_> = (0..program.matrix(id).rows).map(pick).collect();
                    machines.iter_mut().for_each(|machine| machine.gather(id, table, &rows).unwrap());
                }
                Slot::Matrix(id) => {
                    let (decl, reach) = (program.matrix(id), *[3, 500, i16::MAX].choose(random).unwrap());
                    let words =
                        Array2::from_shape_simple_fn((decl.rows, decl.cols), || word(random, reach).into());
                    machines.iter_mut().for_each(|machine| machine.write(id, words.view()).unwrap());
                }
                Slot::Scalars(id) => {
                    let value = |_| f64::from(word(random, 999)) * 0.5f64.powi(random.random_range(0..26));
                    let values: Vec<_> = (0..program.scalars[id.0].len).map(value).collect();
                    machines.iter_mut().for_each(|machine| machine.write_scalars(id, &values).unwrap());
                }
            }
        }
    }

    fn run(&mut self, routine: usize) {
        self.fill(Lifetime::Input, 1.0);
        self.fill(Lifetime::Variable, 0.05);
        self.machines.iter_mut().for_each(|machine| machine.run(RoutineId(routine)).unwrap());
    }

    fn agree<T: PartialEq + std::fmt::Debug>(&mut self, what: &str, read: impl Fn(&mut dyn Machine) -> T) {
        let [expected, found] = self.machines.each_mut().map(|machine| read(&mut **machine));
        assert_eq!(expected, found, "{what} with seed {}", self.seed);
    }

    fn compare(&mut self) {
        for slot in self.slots(Lifetime::Variable) {
            match slot {
                Slot::Matrix(id) => self.agree("a matrix", |machine| machine.read(id).unwrap()),
                Slot::Scalars(id) => self.agree("scalars", |machine| machine.read_scalars(id).unwrap()),
            }
        }
        for slot in self.slots(Lifetime::Sums) {
            let len = match slot {
                Slot::Matrix(id) => self.program.matrix(id).rows * self.program.matrix(id).cols,
                Slot::Scalars(id) => self.program.scalars[id.0].len,
            };
            self.agree("exact sums", |machine| {
                let mut sums = vec![0; len];
                machine.read_sums(slot, &mut sums).map(|()| sums).unwrap()
            });
        }
        self.agree("saturations", |machine| machine.counters().unwrap().saturations);
    }
}

/// `PLANNER_SEEDS` multiplies the seeds, for a longer search.
fn check(config: Config, seeds: u64, largest: usize) {
    let times = std::env::var("PLANNER_SEEDS").map_or(1, |times| times.parse().unwrap());
    let device = simulated(config);
    for seed in 0..seeds * times {
        let mut pair = Pair::new(&device, seed, largest);
        [0, 1, 1, 0, 2].into_iter().for_each(|routine| pair.run(routine));
        pair.compare();
    }
}

#[test]
fn programs_that_fit_give_the_interpreters_bits() {
    check(trainer(16), 20, 30);
    check(ecpix5(), 12, 70);
}

#[test]
fn programs_that_stream_give_the_interpreters_bits() {
    check(CRAMPED, 12, 40);
    check(CRAMPED, 4, 150);
}

#[test]
fn machines_take_turns_on_one_device() {
    let device = simulated(trainer(16));
    let mut pairs = [100, 101, 102].map(|seed| Pair::new(&device, seed, 20));
    for routine in [0, 1, 0, 2] {
        pairs.iter_mut().for_each(|pair| pair.run(routine));
    }
    pairs.iter_mut().for_each(Pair::compare);
}
