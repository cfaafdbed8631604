//! Seeded rows, and a plain model of a network's loss.

use gradless_core::admm::Loss;
use gradless_core::dataset::{Dataset, ONE, Targets};
use gradless_core::network::Network;
use gradless_core::train::{Method, Settings};
use gradless_study::gradient::{Descent, Gradient, Rule, Sgd};
use ndarray::Array2;
use rand::{Rng, SeedableRng};

fn random_words(count: usize, seed: u64) -> Vec<i16> {
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    (0..count).map(|_| random.random_range(-900..900)).collect()
}

/// Rows whose class is the largest of their first three inputs.
pub fn classes(rows: usize, width: usize) -> Dataset {
    let inputs = random_words(rows * width, 1);
    let labels = inputs.chunks(width).map(|row| (0..3).max_by_key(|&class| row[class as usize]).unwrap());
    Dataset { targets: Targets::Classes { labels: labels.collect(), count: 3 }, inputs, width }
}

/// Rows with two noisy targets.
pub fn values(rows: usize, width: usize) -> Dataset {
    let (inputs, noise) = (random_words(rows * width, 2), random_words(rows, 3));
    let words =
        inputs.chunks(width).zip(noise).flat_map(|(row, noise)| [row[0] - row[1], row[2].abs() + noise / 4]);
    Dataset { targets: Targets::Values { words: words.collect(), width: 2 }, inputs, width }
}

fn real(words: &[i16], width: usize) -> Array2<f64> {
    Array2::from_shape_fn((words.len() / width, width), |(i, j)| f64::from(words[i * width + j]) / ONE)
}

pub fn inputs(data: &Dataset) -> Array2<f64> {
    real(&data.inputs, data.width)
}

/// The numbers to predict, or a 1 for each row's class.
pub fn targets(data: &Dataset) -> Array2<f64> {
    match &data.targets {
        Targets::Values { words, width } => real(words, *width),
        Targets::Classes { labels, count } => {
            Array2::from_shape_fn((labels.len(), *count), |(i, j)| f64::from(usize::from(labels[i]) == j))
        }
    }
}

pub fn outputs(network: &Network, data: &Dataset) -> Array2<f64> {
    let mut z = inputs(data).dot(&network.layers[0].weights) + &network.layers[0].bias;
    for layer in &network.layers[1..] {
        z = z.mapv(|z| network.activation.value(z)).dot(&layer.weights) + &layer.bias;
    }
    z
}

/// Each row's loss.
pub fn losses(loss: Loss, z: &Array2<f64>, y: &Array2<f64>) -> Vec<f64> {
    let rows = z.outer_iter().zip(y.outer_iter());
    rows.map(|(z, y)| match loss {
        Loss::CrossEntropy => z.exp().sum().ln() - z.dot(&y),
        Loss::Hinge => z.iter().zip(y).map(|(z, y)| (1.0 - (2.0 * y - 1.0) * z).max(0.0)).sum(),
        Loss::Squared => (&z - &y).pow2().sum(),
    })
    .collect()
}

pub fn accuracy(network: &Network, data: &Dataset) -> f64 {
    let (z, y) = (outputs(network, data), targets(data));
    let right = z.outer_iter().zip(y.outer_iter()).filter(|(z, y)| z.iter().all(|&other| other <= z.dot(y)));
    right.count() as f64 / z.nrows() as f64
}

pub fn flat(network: &Network) -> Vec<f64> {
    network.layers.iter().flat_map(|layer| layer.values()).collect()
}

/// The largest difference between matching numbers.
pub fn distance<'a>(a: impl IntoIterator<Item = &'a f64>, b: impl IntoIterator<Item = &'a f64>) -> f64 {
    let gaps = a.into_iter().zip(b).map(|(a, b)| (a - b).abs());
    gaps.max_by(f64::total_cmp).expect("something to compare")
}

/// A constant learning rate.
pub fn steady(learning_rate: f64) -> Descent {
    Descent { anneal: 0.0, ..Descent::at(learning_rate) }
}

/// A constant learning rate and no momentum.
pub fn plain(learning_rate: f64) -> Sgd {
    Sgd { descent: steady(learning_rate), momentum: 0.0 }
}

/// Trains by a gradient method, in floats and on one thread.
pub fn descend(rule: Rule, settings: &Settings, mut data: &Dataset, epochs: usize) -> Network {
    Gradient { settings, rule, threads: 1, bits: None }.train(&mut data, epochs, &mut ()).unwrap().network
}
