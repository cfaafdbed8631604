//! Products with a dense matrix. Threads take bands of rows that depend on the shape alone, and
//! their sums are added in order, so no result depends on the number of threads.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use std::ops::Range;

use super::{Side, kernels};

/// Multiplications that are worth handing to another thread.
const TASK: usize = 1 << 18;

/// `work` for each band of `rows`, each of which costs `row_cost` multiplications.
fn bands<T: Send>(rows: usize, row_cost: usize, work: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
    let height = (TASK / row_cost.max(1)).max(256).max(rows.div_ceil(16)).next_multiple_of(8);
    let band = |index: usize| work(index * height..rows.min((index + 1) * height));
    match rows.div_ceil(height) {
        0 | 1 => vec![band(0)],
        count => (0..count).into_par_iter().map(band).collect(),
    }
}

fn total<T: for<'a> std::ops::AddAssign<&'a T>>(parts: impl IntoIterator<Item = T>) -> T {
    let add = |mut sum: T, part: T| {
        sum += &part;
        sum
    };
    parts.into_iter().reduce(add).expect("at least one band")
}

fn rows_of<'a>(a: ArrayView2<'a, f64>, band: &Range<usize>) -> ArrayView2<'a, f64> {
    a.slice_move(s![band.clone(), ..])
}

pub fn product(a: ArrayView2<f64>, side: Side, x: ArrayView2<f64>) -> Array2<f64> {
    let (rows, cost) = (a.nrows(), a.ncols() * x.ncols());
    if side == Side::Transposed {
        return total(bands(rows, cost, |band| rows_of(a, &band).t().dot(&rows_of(x, &band))));
    }
    let mut parts = bands(rows, cost, |band| rows_of(a, &band).dot(&x)).into_iter();
    let mut out = parts.next().expect("at least one band");
    parts.for_each(|part| out.append(Axis(0), part.view()).expect("equal widths"));
    out
}

pub fn apply<const N: usize>(a: ArrayView2<f64>, side: Side, x: &[f64]) -> Vec<f64> {
    let (rows, cols) = a.dim();
    let Some(values) = a.as_slice() else {
        let out = product(a, side, ArrayView2::from_shape((x.len() / N, N), x).expect("N columns"));
        return out.iter().copied().collect();
    };
    let stored = |band: &Range<usize>| &values[band.start * cols..band.end * cols];
    let lanes = x.as_chunks::<N>().0;
    match side {
        Side::Plain => bands(rows, cols, |band| {
            let mut out = vec![0.0; band.len() * N];
            match N {
                1 => kernels::row_dots(stored(&band), x, &mut out),
                _ => kernels::panel_dots(stored(&band), lanes, out.as_chunks_mut().0),
            }
            out
        })
        .concat(),
        Side::Transposed => total(bands(rows, cols, |band| {
            let mut out = vec![0.0; cols * N];
            match N {
                1 => kernels::add_rows(stored(&band), &x[band], &mut out),
                _ => kernels::panel_add_rows(stored(&band), &lanes[band], out.as_chunks_mut().0),
            }
            Array1::from(out)
        }))
        .to_vec(),
    }
}

/// The lengths of the columns of `r = b - A x`, and `A'r`, with `r` never leaving the cache.
pub fn residual(a: ArrayView2<f64>, b: ArrayView2<f64>, x: ArrayView2<f64>) -> (Array1<f64>, Array2<f64>) {
    let at_origin = x.iter().all(|&value| value == 0.0);
    let parts = bands(a.nrows(), x.len(), |band| {
        let (a, mut r) = (rows_of(a, &band), ndarray::CowArray::from(rows_of(b, &band)));
        if !at_origin {
            general_mat_mul(-1.0, &a, &x, 1.0, &mut r);
        }
        (column_squares(r.view()), a.t().dot(&r))
    });
    let (squares, gradients): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    (total(squares).mapv_into(f64::sqrt), total(gradients))
}

/// `A'A`, of which only the blocks on and above the diagonal are multiplied out.
pub fn gram(a: ArrayView2<f64>) -> Array2<f64> {
    let n = a.ncols();
    let height = n.div_ceil(8).max(32).next_multiple_of(8);
    let strip =
        |first: usize| a.slice(s![.., first..n.min(first + height)]).t().dot(&a.slice(s![.., first..]));
    let firsts: Vec<usize> = (0..n).step_by(height).collect();
    let strips: Vec<_> = match a.len() * n < 16 * TASK {
        true => firsts.iter().copied().map(strip).collect(),
        false => firsts.par_iter().copied().map(strip).collect(),
    };
    let mut gram = Array2::zeros((n, n));
    for (first, strip) in firsts.into_iter().zip(strips) {
        let own = first..first + strip.nrows();
        gram.slice_mut(s![own.clone(), first..]).assign(&strip);
        gram.slice_mut(s![first.., own]).assign(&strip.t());
    }
    gram
}

pub fn column_squares(a: ArrayView2<f64>) -> Array1<f64> {
    let (mut squares, a) = (vec![0.0; a.ncols()], a.as_standard_layout());
    let values = a.as_slice().expect("standard layout");
    match a.ncols() {
        0 => {}
        1 => squares[0] = kernels::fold::<1>(kernels::products(values, values))[0],
        _ => kernels::add_squares(values, &mut squares),
    }
    squares.into()
}
