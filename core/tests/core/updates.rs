//! Each block update against the problem that it claims to solve.

use gradless_core::admm::Loss;
use gradless_core::admm::tiled::{ActivationUpdate, WeightSolver, WeightUpdate};
use gradless_core::admm::updates::{Residual, activation_step, output_step};
use gradless_core::backend::{Backend, Interpreter, Precision};
use gradless_core::dataset::ONE;
use gradless_core::lsmr::{Damping, RunningGram};
use gradless_core::network::{Activation, LayerWords, WEIGHT_ONE};
use gradless_core::program::{Builder, Matrix, Scaled};
use ndarray::{Array2, Axis, Zip};
use rand::{Rng, SeedableRng};

fn random_words(rows: usize, cols: usize, reach: i32, seed: u64) -> Array2<f64> {
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, cols), || random.random_range(-reach..=reach).into())
}

/// The real result of each of `runs` runs of `update` on the same words, in fixed point.
fn results<const N: usize>(
    inputs: [&Array2<f64>; N],
    runs: usize,
    update: impl for<'b> Fn([Matrix<'b>; N]) -> Scaled<'b>,
) -> Vec<Array2<f64>> {
    let builder = Builder::new(Precision::Fixed);
    let matrices = inputs.map(|words| builder.variable(words.nrows(), words.ncols()));
    let result = update(matrices);
    let (rows, cols) = (result.words.rows(), result.words.cols());
    let (words, unit) = (builder.variable(rows, cols), builder.scalar_variable(cols));
    words.assign(result.words);
    unit.assign(result.unit);
    let routine = builder.end_routine();
    let mut machine = Interpreter(Precision::Fixed).load(&builder.program()).unwrap();
    for (matrix, words) in matrices.iter().zip(inputs) {
        machine.write(matrix.id(), words.view()).unwrap();
    }
    let run = |_| {
        machine.run(routine).unwrap();
        assert_eq!(machine.counters().unwrap().saturations, 0);
        machine.read(words.id()).unwrap() * ndarray::arr1(&machine.read_scalars(unit.id()).unwrap())
    };
    (0..runs).map(run).collect()
}

fn norm(matrix: &Array2<f64>) -> f64 {
    matrix.pow2().sum().sqrt()
}

#[test]
fn no_value_on_a_fine_grid_beats_the_output_step() {
    let (m, step) = (random_words(40, 8, 2000, 1), random_words(40, 8, 8000, 2));
    for (name, ratio) in Activation::NAMES.into_iter().flat_map(|name| [(name, 0.2), (name, 10.0)]) {
        let h = Activation::named(name).unwrap();
        let moved = results([&m, &step], 1, |[m, step]| {
            output_step(&h, m, h.record(m), Scaled::new(step, 1.0 / 4096.0), ratio)
        });
        Zip::from(&m).and(&step).and(&moved[0]).for_each(|m, step, moved| {
            let (m, x) = (m / ONE, h.value(m / ONE) + step / 4096.0);
            let cost = |z: f64| ratio * (x - h.value(z)).powi(2) + (z - m).powi(2);
            let least = (-800..=800).map(|at| cost(f64::from(at) / 100.0)).fold(f64::MAX, f64::min);
            assert!(cost(m + moved) < least * 1.01 + 0.002, "{name}, ratio {ratio}: m {m}, x {x}");
        });
    }
}

#[test]
fn the_activation_step_solves_its_normal_equations_in_narrowing_and_widening_layers() {
    for (inputs, neurons) in [(12, 5), (5, 12)] {
        let (w, r) = (random_words(inputs, neurons, 2000, 3), random_words(30, neurons, 8000, 4));
        let step = results([&w, &r], 1, |[weights, r]| {
            let layer = LayerWords { weights, bias: weights, weight_one: WEIGHT_ONE };
            let damping = Damping::Absolute(0.25 * WEIGHT_ONE * WEIGHT_ONE);
            activation_step(&layer, &Residual::new(Scaled::new(r, 1.0)), damping, 8)
        });
        let w = w / WEIGHT_ONE;
        let gradient = (step[0].dot(&w) - &r).dot(&w.t()) + 0.25 * &step[0];
        assert!(norm(&gradient) < 0.005 * norm(&r.dot(&w.t())), "{inputs} x {neurons}");
    }
}

#[test]
fn surveyed_factors_give_the_activation_step_of_one_iteration() {
    for (inputs, neurons) in [(12, 5), (5, 12)] {
        let (w, r) = (random_words(inputs, neurons, 2000, 3), random_words(30, neurons, 8000, 4));
        let [surveyed, solved] = [true, false].map(|surveys| {
            let steps = results([&w, &r], 1, |[weights, r]| {
                let layer = LayerWords { weights, bias: weights, weight_one: WEIGHT_ONE };
                let (update, residual) =
                    (ActivationUpdate::new(layer, 0.5, 1), Residual::new(Scaled::new(r, 1.0)));
                update.survey();
                if surveys {
                    update.step(&residual)
                } else {
                    activation_step(&layer, &residual, Damping::Relative(0.1), 1)
                }
            });
            steps[0].clone()
        });
        assert!(norm(&(surveyed - &solved)) < 0.002 * norm(&solved), "{inputs} x {neurons}");
    }
}

#[test]
fn a_running_gram_matrix_is_the_weighted_mean_of_its_tiles() {
    let (first, second, b) =
        (random_words(40, 6, 9000, 1), random_words(40, 6, 2000, 2), random_words(6, 3, 8000, 3));
    let x = results([&first, &second, &b], 1, |[first, second, b]| {
        let gram = RunningGram::mean(b.builder(), 6, 0.25);
        [first, second].into_iter().for_each(|tile| gram.absorb(tile));
        gram.solve_carrying(Scaled::new(b, 1.0), 0.0, Damping::Relative(0.1), 6)
    });
    let mean = (0.25 * first.t().dot(&first) + second.t().dot(&second)) / 1.25;
    assert!(norm(&(mean.dot(&x[0]) + 0.1 * mean.diag().sum() * &x[0] - &b)) < 0.002 * norm(&b));
}

#[test]
fn a_sketch_solves_with_the_gram_matrix_of_the_folded_rows() {
    let (a, b, folding) =
        (random_words(21, 30, 9000, 1), random_words(30, 3, 8000, 3), RunningGram::folding(21, 4));
    let x = results([&a, &b, &folding], 1, |[a, b, folding]| {
        let gram = RunningGram::sketch(folding, 30);
        gram.absorb(a);
        gram.solve_carrying(Scaled::new(b, 1.0), 0.0, Damping::Relative(0.1), 5)
    });
    let folded = folding.t().dot(&a);
    let gram = folded.t().dot(&folded);
    assert!(norm(&(gram.dot(&x[0]) + 0.1 * gram.diag().sum() * &x[0] - &b)) < 0.005 * norm(&b));
}

#[test]
fn one_iteration_that_carries_its_residual_solves_the_problem_over_many_tiles() {
    let column_scales = ndarray::Array1::from_iter((1..=10).map(f64::from));
    let (x, r) = (random_words(64, 10, 200, 5) * column_scales + 300.0, random_words(64, 3, 8000, 6));
    let a = (&x - &x.mean_axis(Axis(0)).unwrap()) / ONE;
    let damping = 0.05 * a.pow2().sum() / 10.0;
    let error_of_mean = |carry| {
        let solver = WeightSolver {
            damping: 0.05,
            iterations: 1,
            carry,
            sketch_carry: 0.0,
            memory: 0.6,
            dual_iterations: 1,
        };
        let changes = results([&x, &r], 200, |[x, r]| {
            let update = WeightUpdate::new(solver, x.rows(), x.builder().variable(10, 3), |_| unreachable!());
            update.survey(x);
            update.fit(x, &Residual::new(Scaled::new(r, 1.0))).weights
        });
        let mean = changes[100..].iter().fold(Array2::zeros((10, 3)), |sum, change| sum + change) / 100.0;
        norm(&(a.t().dot(&(a.dot(&mean) - &r)) + damping * &mean)) / norm(&a.t().dot(&r))
    };
    let (with, without) = (error_of_mean(0.999), error_of_mean(0.0));
    assert!(with < 0.01 && without > 0.2, "{with} with a carry, {without} without");
}

#[test]
fn the_cross_entropy_step_is_the_target_less_the_softmax() {
    for reach in [500, 5000, 32767] {
        let z = random_words(33, 7, reach, 7);
        let step = results([&z, &Array2::zeros((33, 7))], 1, |[z, y]| Loss::CrossEntropy.proximal_step(z, y));
        let powers = (z / ONE).exp();
        let softmax = &powers / &powers.sum_axis(Axis(1)).insert_axis(Axis(1));
        assert!((softmax + &step[0]).iter().all(|error| error.abs() < 0.004), "logits up to {reach}");
    }
}
