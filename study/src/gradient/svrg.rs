//! SVRG: `w -= rate (g_tile(w) - g_tile(snapshot) + g_all(snapshot))`.
//!
//! The correction's variance vanishes at a minimum, so a constant rate converges, and on a strongly
//! convex problem does so linearly.

use gradless_core::Result;
use gradless_core::train::Rows;

use super::batch::Batch;
use super::{Run, Svrg};

impl Run<'_> {
    pub(super) fn svrg(&mut self, rows: &mut dyn Rows, constants: Svrg) -> Result<()> {
        let batch = |rows| Batch::new(&self.objective, rows, self.threads);
        let (count, tile_rows) = (rows.shape().rows, self.order.tile_rows());
        let (mut whole, mut now, mut then) = (batch(count)?, batch(tile_rows)?, batch(tile_rows)?);
        let (total, period) =
            (self.order.tiles_in(self.epochs)?, self.order.tiles_in(constants.snapshot_every)?);
        let (mut order, decay) = (self.order.clone(), self.descent.weight_decay as f32);
        for first in (0..total).step_by(period) {
            let snapshot = self.parameters.clone();
            let all = whole.over_all(&self.objective, &snapshot, rows)?;
            self.rows_seen += count as u64;
            order.visit(rows, first..total.min(first + period), |index, data, tile| {
                let now = now.over(&self.objective, &self.parameters, data, tile)?;
                let then = then.over(&self.objective, &snapshot, data, tile)?;
                let (rate, sums) =
                    (self.descent.rate_at(index, total), now.sum.iter().zip(then.sum).zip(all.sum));
                for (weight, ((at_weights, at_snapshot), overall)) in self.parameters.iter_mut().zip(sums) {
                    *weight -= rate
                        * ((at_weights - at_snapshot) * now.scale + overall * all.scale + decay * *weight);
                }
                self.advanced(index + 1, total, 2 * tile.len())
            })?;
        }
        Ok(())
    }
}
