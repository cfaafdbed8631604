//! Splits a graph in two by a semidefinite programme, on the ADMM driver.
//!
//! The likeliest split `x = ±1` of a two-block model maximises `x'(A - lambda 11')x`. With `X = xx'`
//! and the rank left free, that is `max <C, X>` with `X` positive semidefinite and `X_ii = 1`.
//!
//! ```text
//! cargo run --release --example hidden_partition [NAME.edges.csv ...]
//! ```
//!
//! With no files it plants a split. A file has two columns of nodes, counted from 0, and
//! NAME.labels.csv beside it has each node and its side, 0 or 1.

use std::path::Path;

use anyhow::{Result, ensure};
use gradless_data::{ReadOptions, read_matrix};
use gradless_solver::admm::{Admm, Equals, Progress, Proximal, Term};
use gradless_solver::{Engine, Matrix, Sparse};
use linfa_linalg::eigh::{EigSort, EighInto};
use linfa_linalg::qr::QRInto;
use ndarray::{Array1, Array2, Axis, concatenate, s};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

/// The eigenvectors that are followed. The answer is exact if its rank is lower.
const RANK: usize = 16;

/// The largest eigenvalues of `m`, by Rayleigh-Ritz from last time's `vectors`, which it updates.
fn leading(m: &Array2<f64>, vectors: &mut Array2<f64>) -> Array1<f64> {
    let basis = if m.nrows() <= 3 * RANK {
        Array2::eye(m.nrows())
    } else {
        let once = m.dot(vectors);
        concatenate![Axis(1), *vectors, once, m.dot(&once)].qr_into().expect("a tall matrix").generate_q()
    };
    let (values, turns) = basis.t().dot(&m.dot(&basis)).eigh_into().expect("a square matrix").sort_eig_desc();
    let count = RANK.min(values.len());
    *vectors = basis.dot(&turns.slice(s![.., ..count]));
    values.slice_move(s![..count])
}

fn random_vectors(n: usize) -> Array2<f64> {
    let mut random = Pcg32::seed_from_u64(0);
    Array2::from_shape_simple_fn((n, RANK), || random.random_range(-1.0..1.0))
}

/// `-<C, Z>` where `Z` is positive semidefinite.
struct Cone {
    c: Array2<f64>,
    vectors: Array2<f64>,
}

impl Proximal for Cone {
    fn step(&mut self, v: &mut Array2<f64>, rho: f64) {
        let mut z = v.view_mut().into_shape_with_order(self.c.dim()).expect("n^2 entries");
        let values = leading(&(&self.c / rho + &z), &mut self.vectors);
        z.assign(&(&self.vectors * &values.mapv(|value| value.max(0.0))).dot(&self.vectors.t()));
    }
}

/// Each node's side, and how the driver ended.
fn split(adjacency: &Array2<f64>) -> Result<(Vec<bool>, Progress)> {
    let n = adjacency.nrows();
    let density = adjacency.mean().unwrap_or_default();
    let diagonal: Vec<_> = (0..n).map(|i| (i, i * n + i, 1.0)).collect();
    let terms = vec![
        Term::new(Matrix::identity(n * n), Cone { c: adjacency - density, vectors: random_vectors(n) }),
        Term::new(Matrix::Sparse(Sparse::new(n, n * n, &diagonal)?), Equals(Array2::ones((n, 1)))),
    ];
    let admm = Admm { squares: Vec::new(), terms, tolerance: 1e-3, limit: 5000 };
    let mut ended = admm.run(Array2::zeros((n * n, 1)), Engine::Float, |_, _| {})?;
    ensure!(ended.stop.converged(), "{}: {:?}", ended.stop.reason(), ended.progress);

    let (x, mut vectors) = (ended.z.swap_remove(0).into_shape_with_order((n, n))?, random_vectors(n));
    leading(&x, &mut vectors);
    Ok((vectors.column(0).iter().map(|&entry| entry > 0.0).collect(), ended.progress))
}

/// The share of nodes on the right side, whichever way round the sides are named.
fn agreement(found: &[bool], truth: &[bool]) -> f64 {
    let same = found.iter().zip(truth).filter(|(found, truth)| found == truth).count();
    same.max(truth.len() - same) as f64 / truth.len() as f64
}

/// Edges come with probability `a ln(n) / n` within a side and `b ln(n) / n` across. The sides can be
/// recovered exactly when `sqrt(a) - sqrt(b) > sqrt(2)` (Abbe, Bandeira and Hall, 2016).
fn planted(n: usize, a: f64, b: f64, seed: u64) -> (Array2<f64>, Vec<bool>) {
    let (mut random, unit) = (Pcg32::seed_from_u64(seed), (n as f64).ln() / n as f64);
    let upper = Array2::from_shape_fn((n, n), |(i, j)| {
        f64::from(i < j && random.random_bool(unit * if i % 2 == j % 2 { a } else { b }))
    });
    (&upper + &upper.t(), (0..n).map(|node| node % 2 == 0).collect())
}

fn read(edges: &str) -> Result<(Array2<f64>, Vec<bool>)> {
    let table = |path: &str| read_matrix(Path::new(path), &ReadOptions::default()).map(|table| table.values);
    let (labels, edges) = (table(&edges.replace(".edges.", ".labels."))?, table(edges)?);
    let n = labels.nrows();
    let mut nodes = edges.iter().chain(labels.column(0));
    ensure!(edges.ncols() == 2 && labels.ncols() == 2, "expected two columns in each file");
    ensure!(nodes.all(|node| (0.0..n as f64).contains(node)), "expected nodes from 0 to {}", n - 1);
    let (mut adjacency, mut truth) = (Array2::zeros((n, n)), vec![false; n]);
    for edge in edges.rows() {
        let (from, to) = (edge[0] as usize, edge[1] as usize);
        (adjacency[[from, to]], adjacency[[to, from]]) = (1.0, 1.0);
    }
    labels.rows().into_iter().for_each(|row| truth[row[0] as usize] = row[1] > 0.0);
    Ok((adjacency, truth))
}

fn main() -> Result<()> {
    let mut graphs =
        std::env::args().skip(1).map(|path| Ok((read(&path)?, path))).collect::<Result<Vec<_>>>()?;
    if graphs.is_empty() {
        let model = |(a, b): (f64, f64)| {
            (planted(300, a, b, 0), format!("planted, sqrt(a) - sqrt(b) = {:.2}", a.sqrt() - b.sqrt()))
        };
        graphs = [(9.0, 1.0), (10.0, 2.5), (6.0, 2.0), (5.0, 3.0)].map(model).into();
    }
    for ((adjacency, truth), name) in graphs {
        let (found, Progress { iterations, .. }) = split(&adjacency)?;
        println!(
            "{name}: {} nodes, agreement {:.3}, {iterations} iterations",
            truth.len(),
            agreement(&found, &truth)
        );
    }
    Ok(())
}

#[test]
fn recovers_a_planted_split_above_the_threshold_and_not_far_below() {
    let score = |a, b, seed| {
        let (adjacency, truth) = planted(60, a, b, seed);
        agreement(&split(&adjacency).unwrap().0, &truth)
    };
    assert_eq!([0, 1].map(|seed| score(9.0, 1.0, seed)), [1.0; 2]);
    assert!(score(4.0, 3.5, 0) < 0.9);
}
