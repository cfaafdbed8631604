//! Four methods on one separable problem, with their convergence plotted:
//! `min sum of 1/2 |A_i x_i - b_i|^2` subject to `sum of C_i x_i = d`. Every minimisation is by LSMR.
//!
//! ```text
//! cargo run --release --example dual_methods [PLOT.svg]
//! ```

use anyhow::{Result, ensure};
use gradless::report::{Axis, Chart};
use gradless_solver::admm::{Admm, Equals, Proximal, Term};
use gradless_solver::{Engine, Matrix, Options, solve};
use ndarray::{Array2, ArrayView2, concatenate, s};
use rand::{Rng, SeedableRng};

const BLOCKS: usize = 4;
/// The shape of each `A_i`.
const ROWS: usize = 20;
const COLS: usize = 6;
const CONSTRAINTS: usize = 5;
const TOLERANCE: f64 = 1e-10;
const LIMIT: usize = 2000;

/// Iterations, and `x` after each.
type Path = Vec<(usize, Array2<f64>)>;

fn least_squares(a: ArrayView2<f64>, b: &Array2<f64>) -> Array2<f64> {
    let options = Options { atol: Some(1e-14), btol: Some(1e-14), ..Options::default() };
    solve(&Matrix::Dense(a.to_owned()), b.view(), &options, Engine::Float).expect("shapes that fit").x
}

fn norm(values: &Array2<f64>) -> f64 {
    values.pow2().sum().sqrt()
}

/// The blocks side by side: `a` is block diagonal.
struct Problem {
    a: Array2<f64>,
    b: Array2<f64>,
    c: Array2<f64>,
    d: Array2<f64>,
}

impl Problem {
    fn random() -> Self {
        let mut random = rand_pcg::Pcg32::seed_from_u64(0);
        let mut matrix =
            |rows, cols| Array2::from_shape_simple_fn((rows, cols), || random.random_range(-0.4..0.4));
        let mut a = Array2::zeros((BLOCKS * ROWS, BLOCKS * COLS));
        for i in 0..BLOCKS {
            a.slice_mut(s![i * ROWS..(i + 1) * ROWS, i * COLS..(i + 1) * COLS]).assign(&matrix(ROWS, COLS));
        }
        Self {
            a,
            b: matrix(BLOCKS * ROWS, 1),
            c: matrix(CONSTRAINTS, BLOCKS * COLS),
            d: matrix(CONSTRAINTS, 1),
        }
    }

    /// The answer of the optimality conditions, solved as one linear system.
    fn optimum(&self) -> Array2<f64> {
        let (down, across, Self { a, b, c, d }) = (ndarray::Axis(0), ndarray::Axis(1), self);
        let corner = Array2::zeros((CONSTRAINTS, CONSTRAINTS));
        let system =
            concatenate![down, concatenate![across, a.t().dot(a), c.t()], concatenate![across, *c, corner]];
        least_squares(system.view(), &concatenate![down, a.t().dot(b), *d]).slice_move(s![..a.ncols(), ..])
    }

    /// Gradient ascent on the dual: `x` minimises the Lagrangian, then `y += step (C x - d)`.
    /// With one part this is dual ascent. With a part for each block it is dual decomposition, whose
    /// parts see only their own data and `y`.
    fn ascend(&self, parts: usize) -> Path {
        let (rows, cols) = (self.a.nrows() / parts, self.a.ncols() / parts);
        // With A'S = C', the price y'C x moves b by S y.
        let part = |i: usize| {
            let (rows, cols) = (i * rows..(i + 1) * rows, i * cols..(i + 1) * cols);
            let a = self.a.slice(s![rows.clone(), cols.clone()]);
            (a, self.b.slice(s![rows, ..]), least_squares(a.t(), &self.c.slice(s![.., cols]).t().to_owned()))
        };
        let parts: Vec<_> = (0..parts).map(part).collect();
        let step = parts.iter().map(|(_, _, shift)| shift.pow2().sum()).sum::<f64>().recip() * 1.9;
        let (mut y, mut path) = (Array2::zeros(self.d.dim()), Path::new());
        for iteration in 1..=LIMIT {
            let x = parts.iter().flat_map(|(a, b, shift)| least_squares(*a, &(b - shift.dot(&y))));
            let x = ndarray::Array1::from_iter(x).insert_axis(ndarray::Axis(1));
            let excess = self.c.dot(&x) - &self.d;
            y.scaled_add(step, &excess);
            path.push((iteration, x));
            if norm(&excess) < TOLERANCE * norm(&self.d) {
                break;
            }
        }
        path
    }

    /// The driver, with the constraint as `term`.
    fn drive(&self, term: Term) -> Result<Path> {
        let (a, mut path) = (Matrix::Dense(self.a.clone()), Path::new());
        let admm = Admm {
            squares: vec![(&a, self.b.view())],
            terms: vec![term],
            tolerance: TOLERANCE,
            limit: LIMIT,
        };
        let start = Array2::zeros((self.a.ncols(), 1));
        let ended =
            admm.run(start, Engine::Float, |progress, x| path.push((progress.iterations, x.to_owned())))?;
        ensure!(ended.stop.converged(), "{}", ended.stop.reason());
        Ok(path)
    }
}

/// The set `C z = d`. Its proximal step is the shortest move onto it.
struct Plane(Array2<f64>, Array2<f64>);

impl Proximal for Plane {
    fn step(&mut self, v: &mut Array2<f64>, _: f64) {
        *v += &least_squares(self.0.view(), &(&self.1 - self.0.dot(v)));
    }
}

/// A method's name, and its relative distance from the optimum after so many iterations.
type Curve = (&'static str, Vec<(f64, f64)>);

fn curves() -> Result<[Curve; 4]> {
    let problem = Problem::random();
    let (c, d, optimum) = (problem.c.clone(), problem.d.clone(), problem.optimum());
    let paths = [
        ("dual ascent", problem.ascend(1)),
        ("dual decomposition", problem.ascend(BLOCKS)),
        // The penalty on C x - d is robust, but ties the blocks together in the linear step.
        ("method of multipliers", problem.drive(Term::new(Matrix::Dense(c.clone()), Equals(d.clone())))?),
        // A copy z of x takes the constraint, so the linear step separates again.
        ("ADMM", problem.drive(Term::new(Matrix::identity(c.ncols()), Plane(c, d)))?),
    ];
    let distance =
        |(iteration, x): (usize, Array2<f64>)| (iteration as f64, norm(&(x - &optimum)) / norm(&optimum));
    Ok(paths.map(|(name, path)| (name, path.into_iter().map(distance).collect())))
}

fn plot(curves: [Curve; 4]) -> Result<String> {
    let chart = Chart::new(Axis::linear("iterations"), Axis::log("relative distance from the optimum"));
    // Decomposition makes the same iterates as ascent, so a line would hide that one.
    let add = |chart: Chart, (name, points): Curve| match name {
        "dual decomposition" => chart.points(name, points),
        _ => chart.line(name, points),
    };
    curves.into_iter().fold(chart, add).svg()
}

fn main() -> Result<()> {
    let curves = curves()?;
    for (name, points) in &curves {
        let (iterations, distance) = points[points.len() - 1];
        println!("{name}: {distance:.1e} from the optimum after {iterations} iterations");
    }
    let path = std::env::args().nth(1).unwrap_or("dual_methods.svg".into());
    std::fs::write(&path, plot(curves)?)?;
    println!("the plot is in {path}");
    Ok(())
}

#[test]
fn all_four_reach_the_same_optimum_and_are_plotted() {
    let curves = curves().unwrap();
    let svg = plot(curves.clone()).unwrap();
    for (name, points) in curves {
        assert!(points[0].1 > 1e-2 && points[points.len() - 1].1 < 1e-8, "{name}: {points:?}");
        assert!(svg.contains(name));
    }
}
