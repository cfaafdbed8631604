//! When LSMR stops, and why. The rules and their numbers are those of SciPy's `lsmr`.

use super::Estimates;

/// Why a solve ended. The value is SciPy's `istop`, which has no 8 or 9.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    /// The starting point is a solution.
    AtStart = 0,
    /// `|r| <= btol |b| + atol |A| |x|`.
    Solved = 1,
    /// `|A'r| <= atol |A| |r|`.
    LeastSquares = 2,
    /// The estimate of `cond(A)` reached `conlim`.
    ConditionLimit = 3,
    /// As [`Self::Solved`], with tolerances of the machine's precision.
    SolvedToRounding = 4,
    /// As [`Self::LeastSquares`], with a tolerance of the machine's precision.
    LeastSquaresToRounding = 5,
    /// As [`Self::ConditionLimit`], with the limit that the machine's precision sets.
    IllConditioned = 6,
    /// The iterations ran out.
    IterationLimit = 7,
    /// The recomputed residuals miss the tolerances, and further passes do not lower them.
    Stalled = 8,
    /// The answer is too large for `f64`.
    NotFinite = 9,
}

impl Stop {
    /// Whether the answer met its tolerance.
    pub fn converged(self) -> bool {
        use Stop::*;
        matches!(self, AtStart | Solved | LeastSquares | SolvedToRounding | LeastSquaresToRounding)
    }

    /// The reason in words.
    pub fn reason(self) -> &'static str {
        match self {
            Self::AtStart => "the starting point is a solution",
            Self::Solved => "Ax = b holds within atol and btol",
            Self::LeastSquares => "x is a least-squares solution within atol",
            Self::ConditionLimit => "the estimate of cond(A) reached conlim",
            Self::SolvedToRounding => "Ax = b holds within rounding errors",
            Self::LeastSquaresToRounding => "x is a least-squares solution within rounding errors",
            Self::IllConditioned => "cond(A) is too large for double precision",
            Self::IterationLimit => "the iteration limit was reached",
            Self::Stalled => "refinement stalled, as cond(A) is too large for this arithmetic",
            Self::NotFinite => "the answer is not finite",
        }
    }
}

/// The stopping tolerances.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerances {
    /// The relative error that `A` may be taken to have.
    pub atol: f64,
    /// The relative error that `b` may be taken to have.
    pub btol: f64,
    /// The largest `cond(A)` to accept. 0 sets no limit.
    pub conlim: f64,
}

impl Tolerances {
    /// The first rule that holds, given `|b|` and `|x|`.
    pub fn test(&self, estimates: &Estimates, b: f64, x: f64) -> Option<Stop> {
        const ROUNDING: f64 = f64::EPSILON / 2.0;
        let Estimates { residual, normal_residual, matrix, condition } = *estimates;
        let rules = [
            (Stop::Solved, residual <= self.btol * b + self.atol * matrix * x),
            (Stop::LeastSquares, normal_residual <= self.atol * matrix * residual),
            (Stop::ConditionLimit, self.conlim > 0.0 && condition >= self.conlim),
            (Stop::SolvedToRounding, residual <= ROUNDING * (b + matrix * x)),
            (Stop::LeastSquaresToRounding, normal_residual <= ROUNDING * matrix * residual),
            (Stop::IllConditioned, condition * ROUNDING >= 1.0),
        ];
        rules.into_iter().find_map(|(stop, holds)| holds.then_some(stop))
    }
}
