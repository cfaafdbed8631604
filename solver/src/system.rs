//! The matrix of a linear step: weighted blocks, one above the other.

use gradless_core::lsmr::Operator;

use crate::float::Panel;
use crate::matrix::{Matrix, Side};

/// `[w_1 B_1; w_2 B_2; ...]`.
#[derive(Clone, Debug)]
pub struct System<'a> {
    pub blocks: Vec<(f64, &'a Matrix)>,
}

impl System<'_> {
    pub fn dim(&self) -> (usize, usize) {
        (self.blocks.iter().map(|(_, block)| block.dim().0).sum(), self.blocks[0].1.dim().1)
    }

    /// Each stored value, after its row and column.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let mut next = 0;
        self.blocks.iter().flat_map(move |&(weight, block)| {
            let first = next;
            next += block.dim().0;
            block.entries().map(move |(i, j, value)| (first + i, j, weight * value))
        })
    }

    /// Splits off the later blocks that are multiples of the identity, as `damp^2`.
    pub fn without_damping(&self) -> (Self, f64) {
        let (mut blocks, mut damp_squared) = (self.blocks[..1].to_vec(), 0.0);
        for &(weight, block) in &self.blocks[1..] {
            match block {
                Matrix::Diagonal(d) if d.iter().all(|value| (value - d[0]).abs() <= 1e-14 * d[0].abs()) => {
                    damp_squared += (weight * d[0]).powi(2);
                }
                _ => blocks.push((weight, block)),
            }
        }
        (Self { blocks }, damp_squared)
    }
}

impl<const N: usize> Operator<Panel<N>> for &System<'_> {
    fn apply(&self, v: &Panel<N>) -> Panel<N> {
        let parts =
            self.blocks.iter().map(|&(weight, block)| Panel::product(weight, block, Side::Plain, &v.0));
        parts.reduce(Panel::above).expect("a block")
    }

    fn apply_transposed(&self, u: &Panel<N>) -> Panel<N> {
        let mut rest = &u.0[..];
        let parts = self.blocks.iter().map(|&(weight, block)| {
            let own = rest.split_off(..block.dim().0 * N).expect("a row for each of the block's");
            Panel::product(weight, block, Side::Transposed, own)
        });
        parts.reduce(Panel::plus).expect("a block")
    }
}
