//! The proximal steps that make weights, and whole neurons, exactly zero.
//!
//! Each penalty `g` keeps a multiplier `U` beside the weights, as in ADMM. A share of `U` pulls on the
//! weights, then `W = prox_g(W + U)`, and `U` becomes what that took off. A live weight thus loses the
//! penalty's weight in each tile. For a zero one, `U` is an average of recent updates, so that the
//! noise of one tile does not revive it.

use crate::network::{LayerWords, WEIGHT_ONE};
use crate::program::{Matrix, Scalars};

/// The tiles over which a multiplier averages.
const MEMORY: f64 = 64.0;
/// How many times finer than a weight the pull is counted.
const FINE: f64 = 64.0;

/// What each penalty takes off a weight in a tile. With both 0, nothing is recorded.
#[derive(Clone, Copy, Debug)]
pub struct Sparsity {
    /// Of the sum of `|w|`.
    pub l1: f64,
    /// Of the sum, over the weights into or out of each neuron and input, of their norm times the
    /// root of their number.
    pub group: f64,
}

/// The projection on a penalty's dual ball, which is what its proximal step takes off.
type Projection<'a, 'b> = &'a dyn Fn(Matrix<'b>) -> Matrix<'b>;

impl Sparsity {
    /// Records the steps for every layer, in a tile that moves the weights at `rate`.
    pub fn record<'b>(self, layers: &[LayerWords<'b>], rate: Scalars<'b>) {
        let [l1, group] = [self.l1, self.group].map(|weight| weight * MEMORY * WEIGHT_ONE);
        for (index, layer) in layers.iter().enumerate() {
            // The outputs stay, so the weights into one are no group.
            let penalties: [(bool, Projection); 3] = [
                (group > 0.0 && index + 1 < layers.len(), &|sum| within_ball(sum, group)),
                (group > 0.0, &|sum| within_ball(sum.transpose(), group).transpose()),
                (l1 > 0.0, &|sum| sum.at_most(l1.ceil()).at_least(-l1.ceil())),
            ];
            for (_, project) in penalties.into_iter().filter(|(applies, _)| *applies) {
                proximal_step(layer.weights, project, rate);
            }
        }
    }
}

fn proximal_step<'b>(weights: Matrix<'b>, project: Projection<'_, 'b>, rate: Scalars<'b>) {
    let [multiplier, carry] = [(); 2].map(|()| rate.builder().variable(weights.rows(), weights.cols()));
    // What is too small to move a word is carried to the next tile.
    let owed = multiplier.scale_add(rate * (FINE / MEMORY), carry);
    let pull = owed.scale(FINE.recip());
    carry.assign(pull.scale_add(-FINE, owed));
    let sum = pull.scale_add(-1.0, multiplier).plus(weights);
    multiplier.assign(project(sum));
    weights.assign(multiplier.scale_add(-1.0, sum));
}

/// Shortens each column until its root mean square is at most `radius`.
fn within_ball(columns: Matrix<'_>, radius: f64) -> Matrix<'_> {
    columns.scale((columns.squares().rsqrt() * (radius * (columns.rows() as f64).sqrt())).at_most(1.0))
}
