//! `B'B` as an operator, and rough solves with it.

use gradless_core::lsmr::{Lanczos, Lsmr, Process, Real, Vectors};
use ndarray::{Array2, ArrayView2, Axis, s};

use super::{Lanes, Panel};
use crate::matrix::{LANES, Matrix, Side};

/// `B'B`, multiplied out where that is faster.
pub enum Normal<'a> {
    Formed(Matrix),
    Factored(&'a Matrix),
}

impl<'a> Normal<'a> {
    pub fn of(matrix: &'a Matrix) -> Self {
        matrix.gram().map_or(Self::Factored(matrix), Self::Formed)
    }

    pub fn times(&self, x: ArrayView2<f64>) -> Array2<f64> {
        match self {
            Self::Formed(gram) => gram.times(x),
            Self::Factored(b) => b.transposed_times(b.times(x).view()),
        }
    }

    fn apply<const N: usize>(&self, v: &Panel<N>) -> Panel<N> {
        Panel(match self {
            // The matrix is symmetric, so this takes whichever product is faster.
            Self::Formed(gram) => gram.apply::<N>(if N == 1 { Side::Transposed } else { Side::Plain }, &v.0),
            Self::Factored(b) => b.apply::<N>(Side::Transposed, &b.apply::<N>(Side::Plain, &v.0)),
        })
    }
}

/// `sum of w B'B`, for weights `w`.
pub type Sum<'a> = [(f64, &'a Normal<'a>)];

/// LSMR on `(sum + damp^2 I) x = g`, where the sum's norm is not far from 1.
pub fn lanczos<'a, const N: usize>(
    sum: &'a Sum,
    damp_squared: f64,
    g: Panel<N>,
) -> Lsmr<impl Process<Vectors = Panel<N>> + 'a, Panel<N>> {
    let gram = move |v: &Panel<N>| {
        let mut parts = sum.iter().map(|(weight, part)| (Lanes::all(*weight), part.apply(v)));
        let (weight, first) = parts.next().expect("a part");
        match parts.next() {
            None => first.times(weight),
            Some((other, second)) => parts
                .fold(first.combine(weight, &second, other), |all, (weight, part)| all.shift(weight, &part)),
        }
    };
    Lsmr::new(Lanczos::new(gram, g, Lanes::all(damp_squared)))
}

/// An `x` that leaves at most `share` of each column of `g` unexplained, and the iterations made.
pub fn correct(sum: &Sum, g: ArrayView2<f64>, share: f64, limit: usize) -> (Array2<f64>, usize) {
    if g.ncols() == 1 {
        by_panels::<1>(sum, g, share, limit)
    } else {
        by_panels::<LANES>(sum, g, share, limit)
    }
}

fn by_panels<const N: usize>(
    sum: &Sum,
    g: ArrayView2<f64>,
    share: f64,
    limit: usize,
) -> (Array2<f64>, usize) {
    let (mut x, mut most) = (Array2::zeros(g.dim()), 0);
    for (g, mut x) in g.axis_chunks_iter(Axis(1), N).zip(x.axis_chunks_iter_mut(Axis(1), N)) {
        let lsmr = lanczos(sum, 0.0, Panel::<N>::of(g));
        let enough = lsmr.normal_residual() * Lanes::all(share);
        let (mut lsmr, mut iterations) = (lsmr.step(), 1);
        while iterations < limit && lsmr.normal_residual().above(enough).0 != [0.0; N] {
            (lsmr, iterations) = (lsmr.step(), iterations + 1);
        }
        x.assign(&lsmr.x().expect("a step was made").view().slice(s![.., ..g.ncols()]));
        most = most.max(iterations);
    }
    (x, most)
}
