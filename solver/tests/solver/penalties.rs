//! Penalised and constrained fits reach the objectives of scikit-learn and CVXPY.

use gradless_core::backend::Cpu;
use gradless_solver::Penalty::{Fused, Group, L1, TotalVariation};
use gradless_solver::{Engine, Fit, Groups, Matrix, Options, Penalty, Stop, fit};
use ndarray::{Array1, Array2, array, s};

use crate::support::*;

fn known_fit(penalties: &[Penalty], constrained: bool, options: &Options, engine: Engine) -> Fit {
    let (a, b) = known_problem();
    let (c, d) = (Matrix::Dense(a.slice(s![..3, ..]).to_owned()), &b.slice(s![..3, ..]) * 2.0);
    fit(&Matrix::Dense(a), b.view(), penalties, constrained.then_some((&c, d.view())), options, engine)
        .unwrap()
}

#[test]
fn objectives_match_in_float_and_in_fixed_point() {
    let cases = [
        ("lasso", vec![L1(3.0)]),
        ("multi-task", vec![Group(3.0, Groups::Rows)]),
        ("groups", vec![Group(4.0, Groups::Labels((0..12).map(|row| row / 3).collect()))]),
        ("fused", vec![Fused(2.0)]),
        ("fused lasso", vec![L1(1.0), Fused(1.0)]),
        ("variation", vec![TotalVariation(1.0, (3, 4))]),
        ("damped lasso", vec![L1(2.0)]),
        ("constrained", vec![]),
        ("constrained lasso", vec![L1(2.0)]),
    ];
    let (cpu, answers) = (Cpu::new(1), answers());
    for (name, penalties) in cases {
        for engine in [Engine::Float, Engine::Cpu(&cpu)] {
            let options =
                Options { damp: if name.contains("damped") { 3.0 } else { 0.0 }, ..Options::default() };
            let fitted = known_fit(&penalties, name.contains("constrained"), &options, engine);
            let excess = fitted.objective / answers["objectives"][name].as_f64().unwrap() - 1.0;
            assert!(fitted.stop.converged() && excess.abs() < 1e-6, "{name}: {excess:e} {fitted:?}");
            assert!(fitted.constraint_norm.is_none_or(|norm| norm < 1e-6), "{name}");
            let makes_zeros = penalties.iter().any(|penalty| matches!(penalty, L1(_) | Group(..)));
            assert_eq!(fitted.x.iter().any(|&value| value == 0.0), makes_zeros, "{name}");
        }
    }
}

#[test]
fn the_rtl_gives_the_bits_of_the_cpu_and_a_short_run_is_reported() {
    let options = Options { maxiter: Some(6), ..Options::default() };
    let (cpu, rtl) = (Cpu::new(1), rtl());
    let [software, hardware] =
        [Engine::Cpu(&cpu), Engine::Device(&rtl)].map(|engine| known_fit(&[L1(2.0)], true, &options, engine));
    assert_eq!((software.x, software.stop), (hardware.x, Stop::IterationLimit));
}

#[test]
fn the_lasso_and_the_fused_penalty_meet_their_optimality_conditions_on_uneven_columns() {
    for seed in 0..20 {
        let (rows, weight) = (8 + 2 * seed as usize, 0.02 * 1.4f64.powi(seed as i32));
        let a = random(rows, 16, seed) * Array1::geomspace(0.1, 10.0, 16).unwrap();
        let (b, options) = (random(rows, 1, 100 + seed), Options { atol: Some(1e-10), ..Options::default() });
        for penalty in [L1(weight), Fused(weight)] {
            let fitted =
                fit(&sparse(&a), b.view(), std::slice::from_ref(&penalty), None, &options, Engine::Float)
                    .unwrap();
            assert!(fitted.stop.converged(), "{penalty:?} {fitted:?}");
            let (mut values, mut pulls) =
                (fitted.x.column(0).to_vec(), a.t().dot(&(&b - a.dot(&fitted.x))).column(0).to_vec());
            if penalty == Fused(weight) {
                // In terms of the differences, this is a lasso.
                values = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
                pulls = (1..16).map(|first| pulls[first..].iter().sum()).collect();
            }
            for (value, pull) in values.into_iter().zip(pulls) {
                let missed = if value.abs() > 1e-12 {
                    (pull - weight * value.signum()).abs()
                } else {
                    pull.abs() - weight
                };
                assert!(missed < 1e-6 * weight.max(1.0), "{penalty:?}: {value} is pulled by {pull}");
            }
        }
    }
}

#[test]
fn extreme_weights_and_a_zero_right_hand_side_end_well() {
    let ((a, b), options) = (known_problem(), Options::default());
    let run = |b: &Array2<f64>, penalty| {
        let fitted =
            fit(&Matrix::Dense(a.clone()), b.view(), &[penalty], None, &options, Engine::Float).unwrap();
        assert!(fitted.stop.converged(), "{fitted:?}");
        fitted.x
    };
    assert_eq!(run(&b, L1(1e30)), Array2::<f64>::zeros((12, 2)));
    assert_eq!(run(&(&b * 0.0), TotalVariation(1.0, (1, 12))), Array2::<f64>::zeros((12, 2)));
    assert_near(run(&b, L1(1e-12)).view(), run(&b, L1(0.0)).view(), 1e-6, "no penalty");
    assert_near(run(&b, TotalVariation(1e3, (3, 4))).view(), run(&b, Fused(1e30)).view(), 1e-3, "a constant");
}

#[test]
fn repeated_constraints_are_met_and_contradictory_ones_refused() {
    let (a, b, c) =
        (Matrix::identity(2), array![[0.0], [4.0]], Matrix::Dense(array![[1.0, 1.0], [2.0, 2.0]]));
    let run =
        |d: Array2<f64>| fit(&a, b.view(), &[], Some((&c, d.view())), &Options::default(), Engine::Float);
    assert_near(run(array![[2.0], [4.0]]).unwrap().x.view(), array![[-1.0], [3.0]].view(), 1e-9, "x");
    assert!(run(array![[2.0], [5.0]]).unwrap_err().to_string().contains("contradict"));
}
