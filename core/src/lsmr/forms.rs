//! Whole least-squares solves on matrices of words, in the form that suits their shape.

use serde::{Deserialize, Serialize};

use super::{GolubKahan, Lanczos, Lsmr, Operator, Process, UNIT, Vectors, WordOperator};
use crate::program::{FULL_SCALE, Matrix, Scalars, ScalarsId, Scaled, safe_scale};

/// How `min |A x - b|^2 + damp^2 |x|^2` is posed to LSMR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// Golub-Kahan on `A`: the accurate one.
    GolubKahan,
    /// Lanczos on `A'A`: the same iterates, cheaper when `A` is tall.
    Gram,
    /// `x = A'y` with `(AA' + damp^2 I) y = b` by Lanczos: the same limit, cheaper when `A` is wide.
    Dual,
}

impl Form {
    /// The cheapest form for a damped problem of this shape.
    pub fn cheapest(rows: usize, cols: usize) -> Self {
        if cols <= rows { Self::Gram } else { Self::Dual }
    }
}

/// `damp^2`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Damping {
    /// In squared words of `A`.
    Absolute(f64),
    /// As a multiple of `|A|_F^2`.
    Relative(f64),
    /// In squared words of `A`, as the program has computed it.
    Stored(ScalarsId),
}

impl Damping {
    fn squared(self, trace: Scalars<'_>) -> Scalars<'_> {
        match self {
            Self::Absolute(squared) => trace.builder().constant(squared),
            Self::Relative(share) => trace * share,
            Self::Stored(id) => trace.builder().stored(id),
        }
    }
}

/// `A'A`, rounded to words and ready for any number of solves.
#[derive(Clone, Copy, Debug)]
pub struct Gram<'b> {
    operator: WordOperator<'b>,
    /// The operator over `A'A`.
    gain: Scalars<'b>,
    trace: Scalars<'b>,
    /// The largest squared norm of a column of `A`.
    largest: Scalars<'b>,
}

impl<'b> Gram<'b> {
    /// Forms `a'a`.
    pub fn of(a: Matrix<'b>) -> Self {
        let diagonal = a.squares();
        let largest = diagonal.largest();
        let scale = (largest.recip() * FULL_SCALE).as_scale();
        let words = a.t().times(a, scale);
        let operator = WordOperator::bounded(words, words.squares().total());
        Self { operator, gain: scale * operator.scale, trace: diagonal.total(), largest }
    }

    /// `a'b`, for the `a` that this was formed from. `b_squares` bounds the squared norm of every
    /// column of `b`.
    pub fn project(&self, a: Matrix<'b>, b: Matrix<'b>, b_squares: Scalars<'b>) -> Scaled<'b> {
        let scale = safe_scale(self.largest, b_squares);
        Scaled { words: a.t().times(b, scale), unit: scale.recip() }
    }

    fn start(
        &self,
        rhs: Matrix<'b>,
        damping: Damping,
    ) -> Lsmr<impl Process<Vectors = Scaled<'b>>, Scaled<'b>> {
        let operator = self.operator;
        let gram = move |v: &Scaled<'b>| operator.apply(v);
        Lsmr::new(Lanczos::new(gram, Scaled::new(rhs, 1.0), damping.squared(self.trace) * self.gain))
    }

    /// `(A'A + damp^2 I)^-1 rhs`, by LSMR.
    pub fn solve(&self, rhs: Matrix<'b>, damping: Damping, iterations: usize) -> Scaled<'b> {
        self.start(rhs, damping).solve(iterations).times(self.gain)
    }

    /// The same for one run after another. Each run adds `carry` times the residual of the one
    /// before to its `rhs`, so directions that a few iterations hardly reach are solved in time.
    pub fn solve_carrying(
        &self,
        rhs: Scaled<'b>,
        carry: f64,
        damping: Damping,
        iterations: usize,
    ) -> Scaled<'b> {
        let (builder, rows, cols) = (rhs.words.builder(), rhs.words.rows(), rhs.words.cols());
        let left = Scaled { words: builder.variable(rows, cols), unit: builder.scalar_variable(cols) };
        let rhs = rhs.combine(builder.constant(1.0), &left, builder.constant(carry));
        let lsmr = (0..iterations).fold(self.start(rhs.words, damping), |lsmr, _| lsmr.step());
        let (x, residual) = lsmr.with_residual();
        left.words.assign(residual.words);
        left.unit.assign(residual.unit * rhs.unit);
        x.times(self.gain * rhs.unit)
    }
}

/// The iterate of `min |a x - b|^2 + damp^2 |x|^2`, in words of `b` per word of `a`.
///
/// `b_squares` bounds the squared norm of every column of `b`.
pub fn least_squares<'b>(
    a: Matrix<'b>,
    (b, b_squares): (Matrix<'b>, Scalars<'b>),
    damping: Damping,
    iterations: usize,
    form: Form,
) -> Scaled<'b> {
    match form {
        Form::GolubKahan => {
            let trace = a.squares().total();
            let operator = WordOperator::bounded(a, trace);
            let damp_squared = damping.squared(trace) * operator.scale * operator.scale;
            Lsmr::new(GolubKahan::new(operator, Scaled::new(b, 1.0), damp_squared))
                .solve(iterations)
                .times(operator.scale)
        }
        Form::Gram => {
            let gram = Gram::of(a);
            let projected = gram.project(a, b, b_squares);
            gram.solve(projected.words, damping, iterations).times(projected.unit)
        }
        Form::Dual => {
            let y = Gram::of(a.transpose()).solve(b, damping, iterations);
            let scale = safe_scale(a.squares().largest(), a.builder().constant(UNIT * UNIT));
            Scaled { words: a.t().times(y.words, scale), unit: y.unit * scale.recip() }
        }
    }
}
