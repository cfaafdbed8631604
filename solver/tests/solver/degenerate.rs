//! Cases that have broken other solvers, each in float, in fixed point and on the RTL, both as
//! `solve` runs LSMR and as training records it.

use gradless_core::backend::Cpu;
use gradless_core::lsmr;
use gradless_solver::{Engine, Form, Matrix, Options, Solution, Stop, solve};
use ndarray::{Array2, Axis, concatenate, s};

use crate::support::*;

/// Checks all three against `exact`, the shortest answer, and gives their solutions.
fn check(a: &Array2<f64>, b: &Array2<f64>, exact: &Array2<f64>) -> [Solution; 3] {
    let (cpu, rtl) = (Cpu::new(1), rtl());
    let run = |a: &Matrix, form, engine, what: &str| {
        let solution =
            solve(a, b.view(), &Options { form: Some(form), ..Options::default() }, engine).unwrap();
        assert!(solution.stop().converged(), "{what}: {solution:?}");
        assert_near(solution.x.view(), exact.view(), 1e-8, what);
        solution
    };
    let dense = Matrix::Dense(a.clone());
    run(&dense, Form::Gram, Engine::Float, "float, Gram");
    run(&sparse(a), Form::GolubKahan, Engine::Float, "float, sparse");
    let engines =
        [(Engine::Float, "float"), (Engine::Cpu(&cpu), "fixed point"), (Engine::Device(&rtl), "RTL")];
    let solutions = engines.map(|(engine, what)| run(&dense, Form::GolubKahan, engine, what));
    assert_eq!(solutions[1].x, solutions[2].x);

    let to_words = |m: &Array2<f64>| 8192.0 / m.fold(1e-30, |most: f64, value| most.max(value.abs()));
    let words = (&(a * to_words(a)), &(b * to_words(b)));
    let exact = exact * (to_words(b) / to_words(a));
    for form in [lsmr::Form::GolubKahan, lsmr::Form::Gram] {
        // More iterations than the rank, so that they run on past the end.
        let [float, fixed, hardware] = [&FLOAT as &dyn gradless_core::backend::Backend, &cpu, &rtl]
            .map(|backend| recorded(backend, words, 0.0, 10, form));
        assert_near(float.view(), exact.view(), 1e-9, &format!("recorded {form:?} in float"));
        assert_near(fixed.view(), exact.view(), 5e-3, &format!("recorded {form:?} in fixed point"));
        assert_eq!(fixed, hardware);
    }
    solutions
}

/// `A`, `B` and `X` of an ordinary problem.
fn ordinary() -> [Array2<f64>; 3] {
    let ((a, inverse), b) = (conditioned(11, 5, 5, 3.0), random(11, 3, 0));
    let x = inverse.dot(&b);
    [a, b, x]
}

#[test]
fn a_zero_right_hand_side_alone() {
    for solution in check(&ordinary()[0], &Array2::zeros((11, 1)), &Array2::zeros((5, 1))) {
        assert_eq!((solution.stop(), solution.overall().iterations), (Stop::AtStart, 0));
    }
}

#[test]
fn a_zero_right_hand_side_among_others() {
    let [a, mut b, mut x] = ordinary();
    b.column_mut(1).fill(0.0);
    x.column_mut(1).fill(0.0);
    for solution in check(&a, &b, &x) {
        assert_eq!(solution.outcomes[1].stop, Stop::AtStart);
    }
}

#[test]
fn the_identity_ends_after_one_step() {
    let b = random(7, 2, 0);
    let [float, fixed, _] = check(&Array2::eye(7), &b, &b);
    assert_eq!(float.overall().iterations, 1);
    assert_eq!(fixed.overall().iterations, fixed.refinement.unwrap().passes);
}

#[test]
fn a_zero_column() {
    let [a, b, x] = ordinary();
    let a = concatenate![Axis(1), Array2::zeros((11, 1)), a];
    check(&a, &b, &concatenate![Axis(0), Array2::zeros((1, 3)), x]);
}

#[test]
fn a_repeated_column() {
    let [a, b, mut x] = ordinary();
    x.row_mut(0).mapv_inplace(|value| value / 2.0);
    check(
        &concatenate![Axis(1), a, a.slice(s![.., ..1])],
        &b,
        &concatenate![Axis(0), x, x.slice(s![..1, ..])],
    );
}

#[test]
fn a_zero_matrix() {
    check(&Array2::zeros((4, 3)), &random(4, 1, 0), &Array2::zeros((3, 1)));
}

#[test]
fn more_columns_than_rows() {
    let ((a, inverse), b) = (conditioned(4, 9, 4, 3.0), random(4, 2, 0));
    check(&a, &b, &inverse.dot(&b));
}

#[test]
fn inputs_scaled_by_a_million_either_way() {
    let [a, b, x] = ordinary();
    for (a_scale, b_scale) in [(1e-6, 1e-6), (1e6, 1e6), (1e-6, 1e6), (1e6, 1e-6)] {
        check(&(&a * a_scale), &(&b * b_scale), &(&x * (b_scale / a_scale)));
    }
}

#[test]
fn inputs_whose_squares_leave_the_range_of_f64() {
    let [a, b, x] = ordinary();
    let run = |a_scale: f64, b_scale: f64| {
        solve(&Matrix::Dense(&a * a_scale), (&b * b_scale).view(), &Options::default(), Engine::Float)
            .unwrap()
    };
    for (a_scale, b_scale) in [(1e-200, 1e-200), (1e200, 1e200), (1.0, 1e-250), (1e250, 1.0)] {
        assert_near(run(a_scale, b_scale).x.view(), (&x * (b_scale / a_scale)).view(), 1e-8, "x");
    }
    assert_eq!(run(1e-200, 1e200).stop(), Stop::NotFinite);
}
