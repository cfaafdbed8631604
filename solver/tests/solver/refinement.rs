//! Refinement takes the fixed-point core to double precision, or says that it could not.

use gradless_core::backend::Cpu;
use gradless_solver::{Engine, Matrix, Options, solve};
use ndarray::Array2;

use crate::support::*;

#[test]
fn condition_200_reaches_a_millionth_with_any_residual() {
    let (a, inverse) = conditioned(120, 30, 30, 200.0);
    let (fitted, noise) = (a.dot(&random(30, 3, 0)), random(120, 3, 1));
    let outside = &noise - a.dot(&inverse.dot(&noise));
    let b = fitted + outside * ndarray::array![0.0, 0.1, 10.0];
    let solution =
        solve(&Matrix::Dense(a), b.view(), &Options::default(), Engine::Cpu(&Cpu::new(1))).unwrap();
    assert!(solution.stop().converged());
    assert_near(solution.x.view(), inverse.dot(&b).view(), 1e-6, "x");
    let refinement = solution.refinement.unwrap();
    assert!(
        refinement.passes > 1 && refinement.unrefined_error > 1e-4 && refinement.counters.saturations == 0
    );
}

#[test]
fn a_matrix_with_a_null_space_gets_the_shortest_answer() {
    for (rows, cols, rank, condition) in
        [(20, 90, 20, 100.0), (20, 90, 12, 10.0), (80, 30, 20, 20.0), (80, 30, 29, 200.0)]
    {
        let ((a, inverse), b) = (conditioned(rows, cols, rank, condition), random(rows, 2, 0));
        let solution =
            solve(&Matrix::Dense(a), b.view(), &Options::default(), Engine::Cpu(&Cpu::new(1))).unwrap();
        assert!(solution.stop().converged(), "{:?}", solution.outcomes);
        assert_near(solution.x.view(), inverse.dot(&b).view(), 1e-6, "x");
    }
}

#[test]
fn maxiter_bounds_all_passes_together() {
    let (a, b, cpu) = (Matrix::Dense(conditioned(8, 20, 8, 10.0).0), random(8, 1, 0), Cpu::new(1));
    for limit in (1..200).step_by(13) {
        let options = Options { maxiter: Some(limit), ..Options::default() };
        assert!(solve(&a, b.view(), &options, Engine::Cpu(&cpu)).unwrap().overall().iterations <= limit);
    }
}

#[test]
fn a_matrix_beyond_sixteen_bits_is_reported() {
    let (a, _) = conditioned(40, 10, 10, 1e7);
    let solution =
        solve(&Matrix::Dense(a), random(40, 1, 0).view(), &Options::default(), Engine::Cpu(&Cpu::new(1)));
    assert!(!solution.unwrap().stop().converged());
}

#[test]
fn a_sparse_matrix_gives_the_same_bits_kept_sparse_or_stored_whole() {
    let a = random(90, 40, 0).mapv(|value| if value.abs() > 0.95 { value } else { 0.0 });
    let (a, b, cpu) = (sparse(&a), random(90, 2, 1), Cpu::new(1));
    let options = Options { damp: 0.1, ..Options::default() };
    let [kept, whole] = [Engine::Cpu(&cpu), Engine::Device(&cpu)]
        .map(|engine| solve(&a, b.view(), &options, engine).unwrap());
    assert!(kept.stop().converged());
    assert_eq!(kept, whole);
}

#[test]
fn a_sparse_matrix_too_large_to_store_whole_is_solved() {
    let n = 20_000;
    let entries: Vec<_> = (0..n).flat_map(|i| [(i, i, 3.0), (i, (i + 1) % n, 1.0)]).collect();
    let a = Matrix::Sparse(gradless_solver::Sparse::new(n, n, &entries).unwrap());
    let (x, cpu): (Array2<f64>, _) = (random(n, 1, 0), Cpu::new(1));
    let b = a.times(x.view());
    assert_near(
        solve(&a, b.view(), &Options::default(), Engine::Cpu(&cpu)).unwrap().x.view(),
        x.view(),
        1e-6,
        "x",
    );
    assert!(
        solve(&a, b.view(), &Options::default(), Engine::Device(&cpu))
            .unwrap_err()
            .to_string()
            .contains("limit")
    );
}
