//! Hogwild: threads sample tiles, read the shared weights and write their steps, all without locks.
//!
//! Weights are relaxed atomics, so a race may lose a step but is never undefined behaviour. In the
//! first layer a step reads and writes only the weights of its rows' non-zeros.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::thread;

use aligned_vec::AVec;
use gradless_core::Result;
use gradless_core::train::{Progress, Rows};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::layout::zeros;
use super::pass::{Objective, Pass, Source};
use super::sparse::SparseRows;
use super::{Descent, Run};

/// What the threads share.
struct Shared<'a> {
    objective: &'a Objective,
    data: &'a SparseRows,
    descent: Descent,
    rows: u32,
    tile_rows: usize,
    seed: u64,
    total: usize,
    /// The next step that no thread has taken.
    next: AtomicUsize,
    weights: AVec<AtomicU32>,
}

impl Shared<'_> {
    /// The weights as they are, for dense rows.
    fn snapshot(&self) -> AVec<f32> {
        let mut parameters = zeros(self.weights.len());
        self.read(0..parameters.len(), &mut parameters);
        self.data.shift_biases(self.objective.layout.layers[0], &mut parameters, -1.0);
        parameters
    }

    fn read(&self, range: Range<usize>, parameters: &mut [f32]) {
        for (own, shared) in parameters[range.clone()].iter_mut().zip(&self.weights[range]) {
            *own = f32::from_bits(shared.load(Relaxed));
        }
    }

    /// Takes steps until none is left, and calls `after` with the number of each. A failure ends
    /// the other threads too.
    fn work(&self, after: impl FnMut(usize) -> Result<()>) -> Result<()> {
        self.take_steps(after).inspect_err(|_| self.next.store(self.total, Relaxed))
    }

    fn take_steps(&self, mut after: impl FnMut(usize) -> Result<()>) -> Result<()> {
        let (layout, decay) = (&self.objective.layout, self.descent.weight_decay as f32);
        let first = layout.layers[0];
        let (mut pass, mut parameters) = (Pass::new(self.objective, self.tile_rows), zeros(layout.len));
        let (mut tile, mut touched) = (vec![0; self.tile_rows], Vec::new());
        let mut last_used = vec![usize::MAX; first.inputs];
        loop {
            let step = self.next.fetch_add(1, Relaxed);
            if step >= self.total {
                return Ok(());
            }
            let mut random = Pcg64Mcg::seed_from_u64(self.seed.rotate_left(32) ^ step as u64);
            tile.fill_with(|| random.random_range(0..self.rows));
            touched.clear();
            for (input, _) in tile.iter().flat_map(|&row| self.data.row(row)) {
                if std::mem::replace(&mut last_used[input], step) != step {
                    touched.push(first.row(input));
                }
            }
            touched.push(first.bias().start..layout.len);
            for range in &touched {
                self.read(range.clone(), &mut parameters);
                pass.gradient[range.clone()].fill(0.0);
            }
            pass.weight = 0.0;
            pass.add(self.objective, &parameters, Source::Sparse(self.data), &tile);
            let (mean, rate) = (pass.mean()?, self.descent.rate_at(step, self.total));
            let (kept, along) = (1.0 - rate * decay, rate * mean.scale);
            for range in &touched {
                for (shared, sum) in self.weights[range.clone()].iter().zip(&mean.sum[range.clone()]) {
                    let weight = f32::from_bits(shared.load(Relaxed));
                    shared.store((kept * weight - along * sum).to_bits(), Relaxed);
                }
            }
            after(step)?;
        }
    }
}

impl Run<'_> {
    pub(super) fn hogwild(&mut self, rows: &mut dyn Rows, seed: u64) -> Result<()> {
        let (objective, tile_rows) = (&self.objective, self.order.tile_rows());
        let (data, total) = (&SparseRows::read(rows, objective.bits)?, self.order.tiles_in(self.epochs)?);
        data.shift_biases(objective.layout.layers[0], &mut self.parameters, 1.0);
        let weights =
            AVec::from_iter(0, self.parameters.iter().map(|weight| AtomicU32::new(weight.to_bits())));
        let (descent, rows, next) = (self.descent, rows.shape().rows as u32, AtomicUsize::new(0));
        let shared = &Shared { objective, data, descent, rows, tile_rows, seed, total, next, weights };
        thread::scope(|scope| {
            let helpers: Vec<_> =
                (1..self.threads).map(|_| scope.spawn(|| shared.work(|_| Ok(())))).collect();
            shared.work(|step| {
                let (done, network) = (step + 1, &mut || objective.network(&shared.snapshot()));
                self.observer.advanced(&mut Progress {
                    done,
                    total,
                    rows_seen: (done * tile_rows) as u64,
                    network,
                })
            })?;
            helpers.into_iter().try_for_each(|helper| helper.join().expect("a step does not panic"))
        })?;
        (self.parameters, self.rows_seen) = (shared.snapshot(), (total * tile_rows) as u64);
        Ok(())
    }
}
