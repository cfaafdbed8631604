//! The host's copies of a plan's arrays, and its share of sums too deep for the chip.

use std::collections::HashMap;

use gradless_core::arith::scalar::from_real;
use gradless_core::arith::word::{at_rail, product_shift, round_shift, saturate};
use gradless_hdl::isa::{SUM_BITS, SUM_SLICES};
use ndarray::{Array2, ArrayViewMut2, Axis};

use crate::plan::{ArrayId, HostWork, Plan, Purpose, join, pieces, split};

/// An array takes no room until it is first used.
#[derive(Default)]
pub(super) struct Store {
    arrays: HashMap<ArrayId, Array2<i16>>,
    /// The sums being added up.
    sums: Array2<i64>,
    /// Finished sums that the program wants unrounded.
    pub exact: HashMap<ArrayId, Array2<i64>>,
    /// Those of the results that the host rounded.
    pub saturations: u64,
}

impl Store {
    pub fn words(&mut self, plan: &Plan, id: ArrayId) -> ArrayViewMut2<'_, i16> {
        let array = &plan.arrays[id];
        let first = || match &array.purpose {
            Purpose::Constant(words) => words.clone(),
            _ => Array2::zeros((array.rows, array.cols)),
        };
        self.arrays.entry(id).or_insert_with(first).view_mut()
    }

    pub fn forget(&mut self, id: ArrayId) {
        self.arrays.remove(&id);
    }

    pub fn scalars(&mut self, plan: &Plan, id: ArrayId) -> Vec<f32> {
        self.words(plan, id).rows().into_iter().map(|row| f32::from_bits(join(&[row[0], row[1]]))).collect()
    }

    pub fn set_scalars(&mut self, plan: &Plan, id: ArrayId, values: impl Iterator<Item = f64>) {
        let halves = values.flat_map(|value| split(from_real(value).to_bits()));
        self.words(plan, id).iter_mut().zip(halves).for_each(|(to, half)| *to = half);
    }

    pub fn work(&mut self, plan: &Plan, work: HostWork) {
        match work {
            HostWork::Fetch => {}
            HostWork::Begin { rows, cols } => self.sums = Array2::zeros((rows, cols)),
            HostWork::Add { part, row } => self.add(part, row, plan.config.rows()),
            HostWork::Diagonal => {
                let (rows, cols) = self.sums.dim();
                self.sums = Array2::from_shape_fn((1, cols), |(_, col)| self.sums[(col % rows, col)]);
            }
            HostWork::Round { out, scale, bias } => {
                let shift = product_shift(self.scalars(plan, scale)[0]);
                let mut sums = std::mem::take(&mut self.sums).mapv_into(|sum| round_shift(sum, shift));
                if let Some(bias) = bias {
                    sums += &self.words(plan, bias).mapv(i64::from).index_axis(Axis(0), 0);
                }
                let words = sums.mapv(saturate);
                self.saturations += words.iter().filter(|&&word| at_rail(word)).count() as u64;
                self.arrays.insert(out, words);
            }
            HostWork::Collect { out } => {
                let sums = std::mem::take(&mut self.sums);
                self.set_scalars(plan, out, sums.iter().map(|&sum| sum as f64));
            }
            HostWork::Keep { out } => {
                self.exact.insert(out, std::mem::take(&mut self.sums));
            }
        }
    }

    /// A raw product stores each tile of rows once for each slice, the lowest first.
    fn add(&mut self, part: ArrayId, first_row: usize, tile_rows: usize) {
        const SPARE: usize = 64 - SUM_BITS;
        let part = &self.arrays[&part];
        for tile in pieces(0..part.nrows() / SUM_SLICES, tile_rows) {
            for (place, row) in tile.clone().enumerate() {
                for (col, sum) in self.sums.row_mut(first_row + row).iter_mut().enumerate() {
                    let slice =
                        |index| part[(SUM_SLICES * tile.start + index * tile.len() + place, col)] as u16;
                    let bits =
                        (0..SUM_SLICES).rev().fold(0, |high, index| high << 16 | i64::from(slice(index)));
                    *sum += bits << SPARE >> SPARE;
                }
            }
        }
    }
}
