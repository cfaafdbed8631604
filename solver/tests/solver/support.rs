//! Problems, back ends and measures that several tests share.

use gradless_core::backend::{Backend, Interpreter, Precision};
use gradless_core::lsmr::{Damping, Form, least_squares};
use gradless_core::program::Builder;
use gradless_device::Device;
use gradless_hdl::Config;
use gradless_solver::{Matrix, Sparse};
use ndarray::{Array1, Array2, ArrayView2, AsArray, Dimension};
use rand::{Rng, SeedableRng};
use serde_json::Value;

pub const FLOAT: Interpreter = Interpreter(Precision::Float);

/// The generated Verilog, under Verilator.
pub fn rtl() -> Device {
    Device::simulated(Config::trainer(16).unwrap(), None).unwrap()
}

/// What answers.py printed.
pub fn answers() -> Value {
    serde_json::from_str(include_str!("answers.json")).unwrap()
}

/// The `A` and `B` of answers.py.
pub fn known_problem() -> (Array2<f64>, Array2<f64>) {
    let waves = |speed, cols| {
        Array2::from_shape_fn((30, cols), |(i, j)| ((speed * (i + 1) * (j + 2) + i * i) as f64).sin())
    };
    (waves(1, 12), waves(9, 2))
}

/// Seeded entries from -1 to 1.
pub fn random(rows: usize, cols: usize, seed: u64) -> Array2<f64> {
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, cols), || random.random_range(-1.0..1.0))
}

/// Orthonormal columns, by Gram-Schmidt done twice.
pub fn orthonormal(rows: usize, cols: usize, seed: u64) -> Array2<f64> {
    let mut q = random(rows, cols, seed);
    for j in 0..cols {
        let mut column = q.column(j).to_owned();
        for earlier in (0..j).chain(0..j) {
            column.scaled_add(-column.dot(&q.column(earlier)), &q.column(earlier));
        }
        q.column_mut(j).assign(&(&column / norm(&column)));
    }
    q
}

/// A matrix of the given rank and condition, and its pseudo-inverse.
pub fn conditioned(rows: usize, cols: usize, rank: usize, condition: f64) -> (Array2<f64>, Array2<f64>) {
    let (u, v) = (orthonormal(rows, rank, 1), orthonormal(cols, rank, 2));
    let values = Array1::geomspace(1.0, condition.recip(), rank).unwrap();
    ((&u * &values).dot(&v.t()), (v / values).dot(&u.t()))
}

pub fn sparse(a: &Array2<f64>) -> Matrix {
    let entries: Vec<_> = a.indexed_iter().map(|((i, j), &value)| (i, j, value)).collect();
    Matrix::Sparse(Sparse::new(a.nrows(), a.ncols(), &entries).unwrap())
}

pub fn norm<'a, D: Dimension>(values: impl AsArray<'a, f64, D>) -> f64 {
    values.into().fold(0.0, |length, value| value.hypot(length))
}

/// Checks each column against its own length, so a zero column must be exactly zero.
#[track_caller]
pub fn assert_near(x: ArrayView2<f64>, exact: ArrayView2<f64>, tolerance: f64, what: &str) {
    assert_eq!(x.dim(), exact.dim(), "{what}");
    for (x, exact) in x.columns().into_iter().zip(exact.columns()) {
        let error = norm(&(&x - &exact));
        assert!(error <= tolerance * norm(exact), "{what}: off by {:e}\n{x}\n{exact}", error / norm(exact));
    }
}

/// The LSMR that training records, on words.
pub fn recorded(
    backend: &dyn Backend,
    (a, b): (&Array2<f64>, &Array2<f64>),
    damp: f64,
    iterations: usize,
    form: Form,
) -> Array2<f64> {
    let builder = Builder::new(backend.precision());
    let (a_words, b_words) = (builder.variable(a.nrows(), a.ncols()), builder.variable(b.nrows(), b.ncols()));
    let damping = Damping::Absolute(damp * damp);
    let x = least_squares(a_words, (b_words, b_words.squares().largest()), damping, iterations, form);
    let (words, unit) = (builder.variable(a.ncols(), b.ncols()), builder.scalar_variable(b.ncols()));
    words.assign(x.words);
    unit.assign(x.unit);
    let routine = builder.end_routine();

    let mut machine = backend.load(&builder.program()).unwrap();
    machine.write(a_words.id(), a.view()).unwrap();
    machine.write(b_words.id(), b.view()).unwrap();
    machine.run(routine).unwrap();
    assert_eq!(machine.counters().unwrap().saturations, 0);
    machine.read(words.id()).unwrap() * Array1::from(machine.read_scalars(unit.id()).unwrap())
}
