//! Whole least-squares solves on matrices of words, in the form that suits their shape.

use serde::{Deserialize, Serialize};

use super::{GolubKahan, Lanczos, Lsmr, Operator, Process, UNIT, WordOperator};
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
    pub(super) operator: WordOperator<'b>,
    /// Whether `operator` is a factor `S`, and stands for `S'S / 2`.
    pub(super) is_factor: bool,
    /// The operator over `A'A`.
    pub(super) gain: Scalars<'b>,
    pub(super) trace: Scalars<'b>,
}

/// `a'b`, where `a_squares` and `b_squares` bound the squared norm of every column of each.
pub fn project<'b>((a, a_squares): Bounded<'b>, (b, b_squares): Bounded<'b>) -> Scaled<'b> {
    let scale = safe_scale(a_squares, b_squares);
    Scaled { words: a.t().times(b, scale), unit: scale.recip() }
}

/// A matrix, and a bound on the squared norm of every column.
type Bounded<'b> = (Matrix<'b>, Scalars<'b>);

impl<'b> Gram<'b> {
    /// Forms `a'a`.
    pub fn of(a: Matrix<'b>) -> Self {
        let (words, scale, trace) = Self::rounded(a);
        let operator = WordOperator::bounded(words, words.squares().total());
        Self { operator, is_factor: false, gain: scale * operator.scale, trace }
    }

    /// The words of `a'a`, the scale that they were rounded at, and its trace.
    pub(super) fn rounded(a: Matrix<'b>) -> (Matrix<'b>, Scalars<'b>, Scalars<'b>) {
        let diagonal = a.squares();
        let scale = (diagonal.largest().recip() * FULL_SCALE).as_scale();
        (a.t().times(a, scale), scale, diagonal.total())
    }

    pub(super) fn start(
        &self,
        rhs: Matrix<'b>,
        damping: Damping,
    ) -> Lsmr<impl Process<Vectors = Scaled<'b>>, Scaled<'b>> {
        let Self { operator, is_factor, .. } = *self;
        let gram = move |v: &Scaled<'b>| match operator.apply(v) {
            // Halving keeps the norm of the two together under 2.
            w if is_factor => WordOperator { scale: operator.scale * 0.5, ..operator }.apply_transposed(&w),
            w => w,
        };
        Lsmr::new(Lanczos::new(gram, Scaled::new(rhs, 1.0), damping.squared(self.trace) * self.gain))
    }

    /// `(A'A + damp^2 I)^-1 rhs`, by LSMR.
    pub fn solve(&self, rhs: Matrix<'b>, damping: Damping, iterations: usize) -> Scaled<'b> {
        self.start(rhs, damping).solve(iterations).times(self.gain)
    }
}

/// The iterate of `min |a x - b|^2 + damp^2 |x|^2`, in words of `b` per word of `a`.
///
/// `b_squares` bounds the squared norm of every column of `b`.
pub fn least_squares<'b>(
    a: Matrix<'b>,
    (b, b_squares): Bounded<'b>,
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
            let projected = project((a, a.squares().largest()), (b, b_squares));
            Gram::of(a).solve(projected.words, damping, iterations).times(projected.unit)
        }
        Form::Dual => {
            let y = Gram::of(a.transpose()).solve(b, damping, iterations);
            project((a, a.squares().largest()), (y.words, a.builder().constant(UNIT * UNIT))).times(y.unit)
        }
    }
}
