//! Fixed-point LSMR whose state stays in a machine's variables, so that a host chooses the number of
//! iterations while it runs.

use super::floating::{Floating, FloatingOperator, Reach};
use super::iterate::Carried;
use super::{GolubKahan, Lsmr, Process, Turn, UpperBidiagonal};
use crate::Result;
use crate::backend::Machine;
use crate::program::{Builder, MatrixId, RoutineId, Scalars, ScalarsId};

/// What a word of `A` is worth inside, which keeps fourth powers of `|A|` in the scalars' range.
const WORD: f64 = 1.0 / 32768.0;

/// A matrix `A` and a damping, while solves with them are recorded.
pub struct Resident<'b> {
    operator: FloatingOperator<'b>,
    damp_squared: Scalars<'b>,
}

/// The variables that a host writes once for each `A`.
#[derive(Clone, Copy, Debug)]
pub struct ResidentIds {
    /// `A`.
    pub a: MatrixId,
    /// `damp^2`, in squared words of `A`.
    pub damp_squared: ScalarsId,
    /// Bounds, in words, on the 1-norm and the 2-norm of every row, then of every column. Loose
    /// bounds only cost precision.
    pub bounds: [ScalarsId; 4],
}

/// A recorded solve: write `rhs`, run `start`, then `step` any number of times.
#[derive(Clone, Copy, Debug)]
pub struct Iteration {
    /// The right-hand sides, one a column.
    pub rhs: MatrixId,
    /// Makes the first iteration.
    pub start: RoutineId,
    /// Makes one more.
    pub step: RoutineId,
    /// The words of the iterate.
    pub x: MatrixId,
    /// What a word of each column of `x` is worth, where the words of `A` and `rhs` are worth 1.
    pub unit: ScalarsId,
    /// Each column's `|A'r| / |A'b|`. Once it is 0, further steps change nothing.
    pub progress: ScalarsId,
    /// Each column's estimate of `cond(A)`.
    pub condition: ScalarsId,
}

impl<'b> Resident<'b> {
    /// Declares the variables for an `A` of this shape.
    pub fn new(builder: &'b Builder, rows: usize, cols: usize) -> Self {
        let reach = || Reach { sum: builder.scalar_variable(1), length: builder.scalar_variable(1) };
        let words = builder.variable(rows, cols);
        Self {
            operator: FloatingOperator { words, unit: WORD, rows: reach(), columns: reach() },
            damp_squared: builder.scalar_variable(1),
        }
    }

    /// Where the host writes them.
    pub fn ids(&self) -> ResidentIds {
        let FloatingOperator { words, rows, columns, .. } = self.operator;
        let bounds = [rows.sum, rows.length, columns.sum, columns.length].map(Scalars::id);
        ResidentIds { a: words.id(), damp_squared: self.damp_squared.id(), bounds }
    }

    /// Records a routine that works out the bounds from `A`, for a machine with no host. Those on
    /// rows are loose, since only columns can be measured.
    pub fn find_bounds(&self) -> RoutineId {
        let FloatingOperator { words, rows, columns, .. } = self.operator;
        let squares = words.squares();
        let lengths = [
            (rows, squares.at_most(WORD.powi(-2)).total(), words.cols()),
            (columns, squares.largest(), words.rows()),
        ];
        for (reach, squared_length, terms) in lengths {
            let length = squared_length.sqrt();
            reach.sum.assign(length * (terms as f64).sqrt());
            reach.length.assign(length);
        }
        words.builder().end_routine()
    }

    /// Records `min |A x - b|^2 + damp^2 |x|^2` for `width` columns `b`.
    pub fn least_squares(&self, width: usize) -> Iteration {
        self.record((self.operator.words.rows(), width), WORD, GolubKahan::new)
    }

    /// Records `(A'A + damp^2 I) x = g` for `width` columns `g`.
    pub fn normal_equations(&self, width: usize) -> Iteration {
        self.record((self.operator.words.cols(), width), WORD * WORD, UpperBidiagonal::new)
    }

    fn record<P: Process<Vectors = Floating<'b>> + Carried<Floating<'b>>>(
        &self,
        (rows, width): (usize, usize),
        worth: f64,
        process: impl FnOnce(FloatingOperator<'b>, Floating<'b>, Scalars<'b>) -> P,
    ) -> Iteration {
        let builder = self.damp_squared.builder();
        let rhs = builder.variable(rows, width);
        let [unit, progress, condition, first_inverse, most, least_inverse] =
            [(); 6].map(|()| builder.scalar_variable(width));
        let report = |turn: Turn<Scalars<'b>>, x: &Floating<'b>, before: [Scalars<'b>; 2]| {
            most.assign(before[0].max(turn.rho_turned));
            least_inverse.assign(before[1].max(turn.rho_turned.recip()));
            condition.assign(most * least_inverse);
            progress.assign(turn.zeta_bar * first_inverse);
            unit.assign(x.unit * worth);
        };

        let b = Floating::new(rhs, builder.constant(1.0));
        let lsmr = Lsmr::new(process(self.operator, b, self.damp_squared * (WORD * WORD)));
        first_inverse.assign(lsmr.normal_residual().recip());
        let (mut lsmr, turn) = lsmr.turn();
        let variables = Variables::like(&mut lsmr, width);
        variables.take_over(&mut lsmr);
        let x = *lsmr.x().expect("a step was made");
        report(turn, &x, [builder.constant(0.0); 2]);
        let start = builder.end_routine();

        let (mut lsmr, turn) = lsmr.turn();
        variables.take_over(&mut lsmr);
        report(turn, &x, [most, least_inverse]);
        let step = builder.end_routine();

        let [unit, progress, condition] = [unit, progress, condition].map(Scalars::id);
        Iteration { rhs: rhs.id(), start, step, x: x.words.id(), unit, progress, condition }
    }
}

impl ResidentIds {
    /// Writes the bounds for an `A` with these rows, columns and words. Zeros may be left out.
    /// Gives the longest row or column, which is a lower bound on `|A|`.
    pub fn write_bounds(
        &self,
        machine: &mut dyn Machine,
        (rows, cols): (usize, usize),
        entries: impl Iterator<Item = (usize, usize, f64)>,
    ) -> Result<f64> {
        let mut totals = [rows, rows, cols, cols].map(|len| vec![0.0; len]);
        entries.for_each(|(row, col, word)| {
            totals[0][row] += word.abs();
            totals[1][row] += word * word;
            totals[2][col] += word.abs();
            totals[3][col] += word * word;
        });
        let [row_sum, row_squares, col_sum, col_squares] =
            totals.map(|all| all.into_iter().fold(0.0, f64::max));
        let bounds = [row_sum, row_squares.sqrt(), col_sum, col_squares.sqrt()];
        self.bounds.iter().zip(bounds).try_for_each(|(&id, bound)| machine.write_scalars(id, &[bound]))?;
        Ok(bounds[1].max(bounds[3]))
    }
}

/// A variable for everything that an iteration carries.
struct Variables<'b> {
    vectors: Vec<Floating<'b>>,
    reals: Vec<Scalars<'b>>,
}

impl<'b> Variables<'b> {
    fn like(state: &mut impl Carried<Floating<'b>>, width: usize) -> Self {
        let (vectors, reals) = state.carried();
        let scalars = |like: Scalars<'b>| like.builder().scalar_variable(width);
        let vectors = vectors.into_iter().map(|vector| {
            let mut variable = *vector;
            variable.words = vector.words.builder().variable(vector.words.rows(), width);
            (variable.unit, variable.peak) = (scalars(vector.unit), scalars(vector.peak));
            variable
        });
        Self { vectors: vectors.collect(), reals: reals.into_iter().map(|real| scalars(*real)).collect() }
    }

    /// Stores the state, which from then on reads the variables.
    fn take_over(&self, state: &mut impl Carried<Floating<'b>>) {
        let (vectors, reals) = state.carried();
        for (variable, vector) in self.vectors.iter().zip(vectors) {
            variable.words.assign(vector.words);
            variable.unit.assign(vector.unit);
            variable.peak.assign(vector.peak);
            *vector = *variable;
        }
        for (variable, real) in self.reals.iter().zip(reals) {
            variable.assign(*real);
            *real = *variable;
        }
    }
}
