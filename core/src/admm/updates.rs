//! The block updates that both schedules are built from.

use crate::dataset::ONE;
use crate::lsmr::{Damping, Gram, UNIT};
use crate::network::{Activation, LayerWords, Piece};
use crate::program::{Matrix, Merge, Scalars, Scaled, safe_scale};

/// A layer's residual `z - x W - bias`, with one unit for all columns.
#[derive(Clone, Copy, Debug)]
pub struct Residual<'b> {
    /// The residual.
    pub values: Scaled<'b>,
    /// The squared norm of its longest column, in words.
    pub longest_column: Scalars<'b>,
    /// Its squared Frobenius norm, in words.
    pub total: Scalars<'b>,
}

impl<'b> Residual<'b> {
    /// Measures `values`.
    pub fn new(values: Scaled<'b>) -> Self {
        let squares = values.words.squares();
        Self { values, longest_column: squares.largest(), total: squares.total() }
    }

    /// Its Frobenius norm.
    pub fn norm(&self) -> Scalars<'b> {
        self.total.sqrt() * self.values.unit
    }

    /// The same direction with another Frobenius norm.
    pub fn with_norm(self, norm: Scalars<'b>) -> Self {
        Self { values: Scaled { unit: norm * self.total.rsqrt(), ..self.values }, ..self }
    }
}

/// The activation update, as the step from `h(z)`: `argmin over D of |D W - R|^2 + damp^2 |D|^2`.
///
/// That is `R P`, where `P` is the damped pseudo-inverse of `W`: one solve serves all rows.
/// `damp^2` is the paper's `gamma / beta`.
pub fn activation_step<'b>(
    layer: &LayerWords<'b>,
    residual: &Residual<'b>,
    damping: Damping,
    iterations: usize,
) -> Scaled<'b> {
    let p = pseudo_inverse(layer.weights, damping, iterations).with_shared_unit();
    // LSMR bounds the columns of its answer, which are those of `P` unless it is transposed.
    let longest = is_narrowing(layer.weights).then(|| layer.weights.builder().constant(UNIT * UNIT));
    step_along(layer, residual, p, longest)
}

fn is_narrowing(w: Matrix) -> bool {
    w.cols() <= w.rows()
}

/// `W` or `W'`, whichever has fewer rows.
pub(super) fn wide(w: Matrix) -> Matrix {
    if is_narrowing(w) { w.transpose() } else { w }
}

/// `P` or `P'`, in the shape of [`wide`], which takes the smaller Gram matrix.
pub(super) fn pseudo_inverse(w: Matrix, damping: Damping, iterations: usize) -> Scaled {
    Gram::of(if is_narrowing(w) { w } else { w.transpose() }).solve(wide(w), damping, iterations)
}

/// `R P`, for a `p` in the shape of [`wide`] with one unit. `longest` may bound `P`'s squared columns.
pub(super) fn step_along<'b>(
    layer: &LayerWords<'b>,
    residual: &Residual<'b>,
    p: Scaled<'b>,
    longest: Option<Scalars<'b>>,
) -> Scaled<'b> {
    let (r, words) =
        (residual.values, if is_narrowing(layer.weights) { p.words } else { p.words.transpose() });
    let scale = safe_scale(residual.total, longest.unwrap_or_else(|| words.squares().largest()));
    Scaled { words: r.words.times(words, scale), unit: r.unit * p.unit * scale.recip() * layer.weight_one }
}

/// The output update: `z - m`, where `z` minimises `ratio (x - h(z))^2 + (z - m)^2` entry by entry.
///
/// `m` and `at_m = h(m)` are `Value` words, and `step = x - h(m)` has one unit. The minimiser is the
/// projection of `(m, x)` on the graph of `h`. The bisector at each kink says which piece is nearer,
/// so no distance is squared, and values far from a kink may saturate without changing the choice.
pub fn output_step<'b>(
    h: &Activation,
    m: Matrix<'b>,
    at_m: Matrix<'b>,
    step: Scaled<'b>,
    ratio: f64,
) -> Scaled<'b> {
    let d = step.words;
    let fine = step.unit.recip() * ONE.recip();
    let pull = |slope: f64| ratio * slope / (1.0 + ratio * slope * slope);
    // How much `m - kink` weighs against `x - h(kink)` on the bisector between two slopes.
    let lean = |left: f64, right: f64| {
        let length = |slope: f64| (1.0 + ratio * slope * slope).sqrt().recip();
        (length(left) + length(right)) / (ratio * (left * length(left) + right * length(right)))
    };
    if h.is_relu() {
        // Half the passes of the general case: where m > 0, `at_m` is `m`, and elsewhere 0.
        let stays_on = m.map(fine * -pull(1.0).recip(), Merge::Max, d).clamping();
        let turned_on = m.scale_add(-fine, d).clamping();
        let turns_on = m.scale_add(fine * lean(0.0, 1.0), d).clamping();
        let words = m.select(stays_on, Some(turns_on.select(turned_on, None)));
        return Scaled { words, unit: step.unit * pull(1.0) };
    }
    let project = |piece: Piece| {
        let line_at_zero = h.value(piece.anchor()) - piece.slope * piece.anchor();
        let above_line = m.scale_add(-piece.slope, at_m).clamping().plus(-line_at_zero * ONE).clamping();
        let free = above_line.scale_add(fine, d).clamping().scale(pull(piece.slope)).clamping();
        let ends = [(piece.from, Merge::Max), (piece.to, Merge::Min)];
        ends.into_iter()
            .filter(|(end, _)| end.is_finite())
            .fold(free, |r, (end, merge)| m.plus(-end * ONE).clamping().map(-fine, merge, r).clamping())
    };
    let pieces: Vec<Piece> = h.pieces().collect();
    let words = pieces.windows(2).fold(project(pieces[0]), |nearest, pair| {
        let (kink, lean) = (pair[1].from, lean(pair[0].slope, pair[1].slope).min(1024.0));
        let height = at_m.plus(-h.value(kink) * ONE).clamping();
        let along = m.plus(-kink * ONE).clamping().scale_add(lean, height).clamping();
        along.scale_add(fine, d).clamping().select(project(pair[1]), Some(nearest))
    });
    Scaled { words, unit: step.unit }
}
