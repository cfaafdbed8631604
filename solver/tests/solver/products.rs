//! Every kind of matrix multiplies as ndarray does, at sizes that end between blocks.

use gradless_solver::{Engine, Form, Matrix, Options, solve};

use crate::support::*;

#[test]
fn products_match_a_plain_one() {
    for (seed, (rows, cols, width)) in
        [(1, 1, 1), (7, 3, 2), (33, 65, 1), (5, 2100, 9), (2051, 37, 8), (600, 501, 1)]
            .into_iter()
            .enumerate()
    {
        let a = random(rows, cols, seed as u64).mapv(|value| if value < -0.5 { 0.0 } else { value });
        let (x, y) = (random(cols, width, 10), random(rows, width, 11));
        let column_major = a.t().as_standard_layout().into_owned().reversed_axes();
        for matrix in [Matrix::Dense(a.clone()), Matrix::Dense(column_major), sparse(&a)] {
            assert_near(matrix.times(x.view()).view(), a.dot(&x).view(), 1e-13, "A x");
            assert_near(matrix.transposed_times(y.view()).view(), a.t().dot(&y).view(), 1e-13, "A'y");
            // One iteration of LSMR goes along A'y, through the kernels for panels.
            let options = Options { maxiter: Some(1), form: Some(Form::GolubKahan), ..Options::default() };
            let step = solve(&matrix, y.view(), &options, Engine::Float).unwrap().x;
            let g = a.t().dot(&y);
            let turned = a.t().dot(&a.dot(&g));
            let lengths =
                (&g * &turned).sum_axis(ndarray::Axis(0)) / turned.pow2().sum_axis(ndarray::Axis(0));
            assert_near(
                step.view(),
                (g * lengths.mapv(|length| if length.is_nan() { 0.0 } else { length })).view(),
                1e-12,
                "one step",
            );
            assert_eq!(matrix.into_dense().unwrap(), a);
        }
    }
}
