//! Backpropagation through one layer, for the ablation `backprop-lsmr`.

use crate::admm::updates::Residual;
use crate::dataset::ONE;
use crate::network::{Activation, LayerWords};
use crate::program::{Matrix, Scaled, safe_scale};

/// `R W'` times `h'(z)` entry by entry, for `z` in `Value` words. A kink has the slope to its left.
pub fn backpropagate<'b>(
    layer: &LayerWords<'b>,
    residual: &Residual<'b>,
    h: &Activation,
    z: Matrix<'b>,
) -> Scaled<'b> {
    let (back, r) = (layer.weights.transpose(), residual.values);
    let scale = safe_scale(residual.total, back.squares().largest());
    let pulled = r.words.times(back, scale);
    let unit = r.unit * scale.recip() * (h.steepest() / layer.weight_one);
    if h.is_relu() {
        return Scaled { words: z.select(pulled, None), unit };
    }
    let words = h.pieces().fold(None, |to_the_left, piece| {
        let on_piece = pulled.scale(piece.slope / h.steepest());
        Some(match to_the_left {
            None => on_piece,
            Some(_) => z.plus(-piece.from * ONE).clamping().select(on_piece, to_the_left),
        })
    });
    Scaled { words: words.expect("an activation has a piece"), unit }
}
