//! The proximal steps that make weights, and whole neurons and inputs, exactly zero.

use crate::arith::scalar::ScalarOp;
use crate::network::WEIGHT_ONE;
use crate::program::{Matrix, Scalars};

/// The tiles over which the multiplier of `l1` averages.
const MEMORY: f64 = 64.0;
/// A group that would be gone in so many tiles is dropped at once, since noise never lets it reach 0.
const DOOMED: f64 = 16.0;
/// The most that weakness multiplies the pull by, so that a group which the rows need can hold out.
const WEAKEST: f64 = 4.0;
/// The pull on an input over that on a neuron. No other input can take up a lost one's work.
const INPUT_SHARE: f64 = 0.15;
/// The pull on groups fades out between these rates, which leaves the survivors time to recover.
const FADE: (f64, f64) = (0.8, 0.6);

/// What each penalty takes off a weight, as a share of a typical step. With both 0, nothing is recorded.
#[derive(Clone, Copy, Debug)]
pub struct Sparsity {
    /// Of the sum of `|w|`.
    pub l1: f64,
    /// Of the norms of the weights into each hidden neuron, and out of each input.
    pub group: f64,
}

impl Sparsity {
    /// Records the steps for a layer whose neurons have each just moved by about `rate * trust`.
    pub fn record<'b>(
        self,
        weights: Matrix<'b>,
        trust: f64,
        rate: Scalars<'b>,
        is_first: bool,
        is_output: bool,
    ) {
        let step = trust / (weights.rows() as f64).sqrt() * WEIGHT_ONE;
        if self.group > 0.0 && !is_output {
            weights.assign(shrink_groups(weights, self.group * step, rate));
        }
        if self.group > 0.0 && is_first {
            let pull = self.group * step * INPUT_SHARE;
            weights.assign(shrink_groups(weights.transpose(), pull, rate).transpose());
        }
        if self.l1 > 0.0 {
            shrink_each(weights, self.l1 * step, rate);
        }
    }
}

/// Soft thresholding with a multiplier `U`, as in ADMM: a share of `U` pulls on the weights, then
/// `W = prox(W + U)`, and `U` becomes what that took off. A live weight thus loses `rate * pull` words.
/// For a zero one, `U` averages recent updates, so that the noise of one tile does not revive it.
fn shrink_each<'b>(weights: Matrix<'b>, pull: f64, rate: Scalars<'b>) {
    let [multiplier, kept] = [(); 2].map(|()| rate.builder().variable(weights.rows(), weights.cols()));
    // What is too small to move a word is kept for the next tile.
    let owed = multiplier.scale_add(rate, kept);
    let whole = owed.scale(MEMORY.recip());
    kept.assign(whole.scale_add(-MEMORY, owed));
    let sum = whole.scale_add(-1.0, multiplier).plus(weights);
    let threshold = (pull * MEMORY).min(WEIGHT_ONE).ceil();
    multiplier.assign(sum.at_most(threshold).at_least(-threshold));
    weights.assign(multiplier.scale_add(-1.0, sum));
}

/// Shortens each column, in a reweighted group lasso: the weaker the column the more, and the strongest
/// not at all. Every neuron takes steps of one length, so an even pull would shrink them all together.
fn shrink_groups<'b>(columns: Matrix<'b>, pull: f64, rate: Scalars<'b>) -> Matrix<'b> {
    let builder = rate.builder();
    let [zero, one, end] = [0.0, 1.0, FADE.1].map(|value| builder.constant(value));
    let dropped = builder.scalar_variable(columns.cols());
    let squares = columns.squares() * (one - dropped);
    let mean = squares.total() * (columns.cols() as f64).recip();
    let weakness = (mean * (squares.recip() - squares.largest().recip())).max(zero).at_most(WEAKEST);
    let fade = ((rate - end) * (FADE.0 - FADE.1).recip()).max(zero).at_most(1.0);
    let share = weakness * squares.rsqrt() * (fade * (pull * (columns.rows() as f64).sqrt()));
    dropped.assign(dropped.max((share * DOOMED).apply(ScalarOp::Above, one).at_most(1.0)));
    columns.scale(one - share.at_most(1.0).max(dropped))
}
