//! Float LSMR gives SciPy's iterates, estimates and stops.

use gradless_core::lsmr;
use gradless_solver::{Engine, Form, Matrix, Options, Stop, solve};
use ndarray::{Array2, Axis, s};
use serde_json::Value;

use crate::support::*;

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

#[test]
fn iterates_and_estimates_match_in_every_form() {
    let (a, b) = known_problem();
    let b = b.slice_move(s![.., ..1]);
    for case in answers()["iterates"].as_array().unwrap() {
        let (damp, count) = (case["damp"].as_f64().unwrap(), case["iterations"].as_u64().unwrap() as usize);
        let exact = Array2::from_shape_vec((12, 1), numbers(&case["x"])).unwrap();
        for form in [lsmr::Form::GolubKahan, lsmr::Form::Gram] {
            let x = recorded(&FLOAT, (&(&a * 1024.0), &(&b * 1024.0)), damp * 1024.0, count, form);
            assert_near(x.view(), exact.view(), 1e-12, &format!("recorded {form:?}"));
        }
        for (matrix, form) in [Matrix::Dense(a.clone()), sparse(&a)]
            .iter()
            .flat_map(|a| [(a, Form::GolubKahan), (a, Form::Gram)])
        {
            let options = Options { damp, maxiter: Some(count), form: Some(form), ..Options::default() };
            let solution = solve(matrix, b.view(), &options, Engine::Float).unwrap();
            assert_near(solution.x.view(), exact.view(), 1e-12, &format!("{form:?}"));
            let own = solution.outcomes[0];
            assert_eq!((own.stop, own.iterations), (Stop::IterationLimit, count));
            let norms = [
                own.damped_residual_norm,
                own.normal_residual_norm,
                own.matrix_norm,
                own.condition,
                own.solution_norm,
            ];
            for (index, (own, theirs)) in norms.into_iter().zip(numbers(&case["norms"])).enumerate() {
                assert!((own / theirs - 1.0).abs() < 1e-9, "{form:?}, norm {index}: {own} against {theirs}");
            }
        }
    }
}

#[test]
fn stops_come_for_the_same_reason_at_the_same_iteration() {
    let (a, b) = known_problem();
    for case in answers()["stops"].as_array().unwrap() {
        let b = if case["consistent"] == 1 { a.sum_axis(Axis(1)) } else { b.column(0).to_owned() };
        for form in [Form::GolubKahan, Form::Gram] {
            let (tolerance, conlim) = (case["tolerance"].as_f64(), case["conlim"].as_f64());
            let options =
                Options { atol: tolerance, btol: tolerance, conlim, form: Some(form), ..Options::default() };
            let own =
                solve(&sparse(&a), b.view().insert_axis(Axis(1)), &options, Engine::Float).unwrap().overall();
            assert!(
                case["stop"] == own.stop as u8 && case["iterations"] == own.iterations,
                "{own:?} for {case}"
            );
        }
    }
}

#[test]
fn damping_applies_to_x_and_not_to_the_step_from_x0() {
    let (a, b) = known_problem();
    let cpu = gradless_core::backend::Cpu::new(1);
    for (engine, form) in
        [(Engine::Float, Form::GolubKahan), (Engine::Float, Form::Gram), (Engine::Cpu(&cpu), Form::Gram)]
    {
        let options =
            Options { damp: 2.0, x0: Some(random(12, 2, 0) * 5.0), form: Some(form), ..Options::default() };
        let x = solve(&Matrix::Dense(a.clone()), b.view(), &options, engine).unwrap().x;
        assert_near(a.t().dot(&(&b - a.dot(&x))).view(), (x * 4.0).view(), 1e-7, "the optimality condition");
    }
}

#[test]
fn many_right_hand_sides_each_get_their_own_answer_on_any_number_of_threads() {
    let (a, inverse) = conditioned(700, 45, 45, 30.0);
    let b = random(700, 19, 3) * ndarray::Array1::geomspace(1e-9, 1e9, 19).unwrap();
    for form in [Form::GolubKahan, Form::Gram] {
        let options = Options { form: Some(form), ..Options::default() };
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| solve(&Matrix::Dense(a.clone()), b.view(), &options, Engine::Float).unwrap())
        });
        assert_near(one.x.view(), inverse.dot(&b).view(), 1e-6, &format!("{form:?}"));
        assert_eq!(one, three);
    }
}

#[test]
fn golub_kahan_takes_over_where_the_gram_matrix_has_no_digits() {
    let (a, _) = conditioned(60, 8, 8, 1e7);
    let x = random(8, 1, 4);
    let options =
        Options { form: Some(Form::Gram), atol: Some(1e-14), btol: Some(1e-14), ..Options::default() };
    let solution = solve(&Matrix::Dense(a.clone()), a.dot(&x).view(), &options, Engine::Float).unwrap();
    assert!(solution.stop().converged());
    assert_near(solution.x.view(), x.view(), 1e-6, "x");
}

#[test]
fn a_polynomial_in_raw_powers_gets_its_coefficients() {
    // NIST's Wampler1, whose certified coefficients are all 1.
    let a = Array2::from_shape_fn((21, 6), |(x, power)| (x as f64).powi(power as i32));
    let b = a.sum_axis(Axis(1)).insert_axis(Axis(1));
    let solution = solve(&Matrix::Dense(a), b.view(), &Options::default(), Engine::Float).unwrap();
    assert!(solution.columns_scaled && solution.stop().converged());
    assert_near(solution.x.view(), Array2::ones((6, 1)).view(), 1e-8, "the coefficients");
}
