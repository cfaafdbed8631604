//! Choosing the length of a run on a validation split.
//!
//! The step size falls to zero over a run, so a run cannot simply be cut short. Instead, longer and
//! longer trial runs are scored on held-back rows, and the best length is run again on all rows.

use ndarray::ArrayView1;
use rand::{Rng, SeedableRng};

use super::{Method, Observer, Rows, Shape, Share, Trained};
use crate::backend::{Counters, Cpu};
use crate::dataset::{Dataset, ONE, Targets};
use crate::network::{Network, Predictor};
use crate::{Error, Result};

/// Tiles in the shortest trial.
const SHORTEST: usize = 32;
/// No trial but the first has more tiles.
const LONGEST: usize = 1 << 15;
/// Each trial is this many times longer than the one before.
const GROWTH: usize = 3;
/// A longer run must lower the error by this share to be worth the next trial.
const WORTHWHILE: f64 = 0.005;
/// Fewer rows than this give no validation split that can tell two runs apart.
const FEWEST_ROWS: usize = 200;
/// The most rows held back.
const MOST_HELD: usize = 20_000;

/// A trial run's result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trial {
    /// Its length.
    pub epochs: usize,
    /// Its error on the validation rows: a smoothed error rate, or the mean squared error.
    pub error: f64,
}

/// The run lengths worth trying on `rows` in tiles of `tile`, shortest first.
pub fn ladder(rows: usize, tile: usize) -> Vec<usize> {
    let tiles = rows.div_ceil(tile);
    if rows < FEWEST_ROWS {
        return vec![(GROWTH * SHORTEST).div_ceil(tiles)];
    }
    let longer = |&epochs: &usize| Some(epochs * GROWTH).filter(|epochs| epochs * tiles <= LONGEST);
    std::iter::successors(Some(SHORTEST.div_ceil(tiles)), longer).collect()
}

/// Trains for `epochs`, or else for the number that does best on a validation split.
///
/// The network is the one that asking for that number of epochs gives.
pub fn fit(
    method: &dyn Method,
    rows: &mut dyn Rows,
    epochs: Option<usize>,
    observer: &mut dyn Observer,
) -> Result<Trained> {
    method.settings().check(rows.shape())?;
    let lengths = epochs.map_or_else(|| method.epochs_to_try(rows.shape().rows), |epochs| vec![epochs]);
    let (mut rows_seen, mut counters) = (0, Counters::default());
    let mut best = Trial { epochs: lengths[0], error: f64::INFINITY };
    if lengths.len() > 1 {
        let mut split = Split::new(rows, method.settings().seed);
        for epochs in lengths {
            observer.started(epochs, true);
            let trained = match method.train(&mut split, epochs, observer) {
                // A shorter run has done well enough to go on with.
                Err(Error::Diverged(_)) if best.error.is_finite() => break,
                outcome => outcome?,
            };
            let trial = Trial {
                epochs,
                error: split.error(&trained.network, method.settings().class_weights.as_deref())?,
            };
            observer.tried(trial);
            rows_seen += trained.rows_seen;
            counters.absorb(trained.counters);
            let worthwhile = trial.error < best.error * (1.0 - WORTHWHILE) - 1e-4;
            if trial.error < best.error {
                best = trial;
            }
            if !worthwhile {
                break;
            }
        }
    }
    observer.started(best.epochs, false);
    let mut trained = method.train(rows, best.epochs, observer)?;
    trained.rows_seen += rows_seen;
    trained.counters.absorb(counters);
    Ok(trained)
}

/// All rows but one from each group of neighbours, which keeps the class shares of a sorted file.
struct Split<'a> {
    all: &'a mut dyn Rows,
    group: usize,
    /// The held-back row of each whole group.
    held: Vec<u32>,
}

impl<'a> Split<'a> {
    fn new(all: &'a mut dyn Rows, seed: u64) -> Self {
        let rows = all.shape().rows;
        let group = if rows < 5000 { 5 } else { rows.div_ceil(MOST_HELD).max(10) };
        let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
        let held =
            (0..rows / group).map(|index| (index * group) as u32 + random.random_range(0..group as u32));
        Self { all, group, held: held.collect() }
    }

    /// Scores on the CPU whatever the back end, which gives the same bits.
    fn error(&mut self, network: &Network, class_weights: Option<&[f64]>) -> Result<f64> {
        let mut predictor = Predictor::new(&Cpu::new(1), network, self.held.len())?;
        let (mut sum, mut count) = (0.0, 0.0);
        for numbers in self.held.clone().chunks_mut(self.all.capacity().clamp(1, 4096)) {
            let data = self.all.fetch_anywhere(numbers)?;
            let inputs: Vec<i16> =
                numbers.iter().flat_map(|&row| row_of(&data.inputs, data.width, row)).copied().collect();
            for (outputs, &row) in predictor.outputs(&inputs)?.outer_iter().zip(&*numbers) {
                let (error, weight) = row_error(outputs, data, row, class_weights);
                (sum, count) = (sum + error * weight, count + weight);
            }
        }
        Ok(sum / count.max(f64::MIN_POSITIVE))
    }
}

fn row_of(words: &[i16], width: usize, row: u32) -> &[i16] {
    &words[row as usize * width..][..width]
}

/// A row's error and its weight. A near miss counts as part of an error, which steadies the score.
fn row_error(
    outputs: ArrayView1<f64>,
    data: &Dataset,
    row: u32,
    class_weights: Option<&[f64]>,
) -> (f64, f64) {
    match &data.targets {
        Targets::Classes { labels, .. } => {
            let label = usize::from(labels[row as usize]);
            let rivals = outputs.iter().enumerate().filter(|&(class, _)| class != label);
            let margin = outputs[label] - rivals.fold(f64::MIN, |most, (_, &output)| most.max(output));
            (
                (0.5 - margin / 4.0).clamp(0.0, 1.0).powi(2),
                class_weights.map_or(1.0, |weights| weights[label]),
            )
        }
        Targets::Values { words, width } => {
            let errors = outputs
                .iter()
                .zip(row_of(words, *width, row))
                .map(|(z, &y)| (z - f64::from(y) / ONE).powi(2));
            (errors.sum::<f64>() / *width as f64, 1.0)
        }
    }
}

impl Rows for Split<'_> {
    fn shape(&self) -> Shape {
        let all = self.all.shape();
        Shape { rows: all.rows - self.held.len(), ..all }
    }

    fn is_resident(&self) -> bool {
        self.all.is_resident()
    }

    fn capacity(&self) -> usize {
        self.all.capacity()
    }

    fn share(&self) -> Share {
        self.all.share()
    }

    fn fetch(&mut self, numbers: &mut [u32]) -> Result<&Dataset> {
        for number in &mut *numbers {
            let group = (*number as usize / (self.group - 1)).min(self.held.len());
            *number += group as u32;
            *number += u32::from(self.held.get(group).is_some_and(|held| *number >= *held));
        }
        self.all.fetch(numbers)
    }
}
