//! What the tiled schedule promises, on generated tables.

use gradless_core::admm::tiled::{Constants, Tiled};
use gradless_core::backend::{Backend, Cpu, Interpreter, Precision};
use gradless_core::dataset::{Dataset, ONE, Targets};
use gradless_core::network::Predictor;
use gradless_core::train::{Method, Observer, Rows, Settings, Trained, fit};
use gradless_core::{Error, Result};
use ndarray::{Array2, Axis};
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;

fn gaussian(rows: usize, cols: usize, seed: u64) -> Array2<f64> {
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, cols), || random.sample(StandardNormal))
}

fn words(values: &Array2<f64>) -> Vec<i16> {
    values.iter().map(|value| (value * ONE).round() as i16).collect()
}

fn classes(x: &Array2<f64>, count: usize, class: impl Fn(&[f64]) -> u16) -> Dataset {
    let labels = x.outer_iter().map(|row| class(row.as_slice().unwrap())).collect();
    Dataset { inputs: words(x), width: x.ncols(), targets: Targets::Classes { labels, count } }
}

/// Two classes that no linear model tells apart.
fn quadrants(rows: usize, seed: u64) -> Dataset {
    classes(&gaussian(rows, 5, seed), 2, |x| u16::from(x[0] * x[1] + 0.3 * x[2] > 0.0))
}

fn train(backend: &dyn Backend, mut data: &Dataset, hidden: &[usize], epochs: usize) -> Trained {
    let settings = &Settings { hidden: hidden.into(), ..Settings::default() };
    Tiled { backend, settings, constants: Constants::default() }.train(&mut data, epochs, &mut ()).unwrap()
}

fn outputs(trained: &Trained, data: &Dataset) -> Array2<f64> {
    Predictor::new(&Cpu::new(1), &trained.network, data.rows()).unwrap().outputs(&data.inputs).unwrap()
}

/// The share of the rows of `counted` classes that it gets right.
fn accuracy(trained: &Trained, data: &Dataset, counted: impl Fn(u16) -> bool) -> f64 {
    let (Targets::Classes { labels, .. }, outputs) = (&data.targets, outputs(trained, data)) else {
        panic!()
    };
    let rows = outputs.outer_iter().zip(labels).filter(|&(_, &label)| counted(label));
    let right: Vec<_> =
        rows.map(|(z, &label)| z.iter().all(|&other| other <= z[usize::from(label)])).collect();
    right.iter().filter(|&&right| right).count() as f64 / right.len() as f64
}

#[test]
fn fixed_point_scores_within_half_a_point_of_floating_point() {
    let (data, test) = (quadrants(4000, 1), quadrants(10_000, 2));
    let [fixed, float] = [&Cpu::new(1) as &dyn Backend, &Interpreter(Precision::Float)]
        .map(|backend| accuracy(&train(backend, &data, &[16, 16], 10), &test, |_| true));
    assert!(float > 0.97 && (fixed - float).abs() < 0.005, "{fixed} in fixed point, {float} in float");
}

#[test]
fn more_tiles_allocate_no_more() {
    let (data, cpu) = (quadrants(2000, 1), Cpu::new(1));
    let [short, long] = [5, 50]
        .map(|epochs| allocation_counter::measure(|| drop(train(&cpu, &data, &[40], epochs))).count_total);
    // The longer has 360 more tiles. Hash tables make set-up vary by a few.
    assert!(short > 0 && long < short + 10, "{short} allocations, then {long}");
}

#[test]
fn a_long_run_on_noise_keeps_every_value_in_range() {
    let data = classes(&gaussian(8192, 4, 1), 2, |x| u16::from(x[0] + (x[1] * 1e3).sin() > 0.0));
    let trained = train(&Cpu::new(1), &data, &[16, 16, 16], 1000);
    assert_eq!(trained.counters.saturations, 0);
    assert!(trained.network.layers.iter().flat_map(|layer| layer.values()).all(|value| value.abs() < 6.0));
}

#[test]
fn shrinking_does_not_drive_the_biases_of_a_narrow_network_outwards() {
    let centres = gaussian(26, 16, 2);
    let nearest = |x: &[f64]| {
        let fits = centres.dot(&ndarray::arr1(x));
        (0..26).max_by(|&a, &b| fits[a].abs().total_cmp(&fits[b].abs())).unwrap() as u16
    };
    let (data, settings) = (
        classes(&gaussian(4096, 16, 1), 26, nearest),
        Settings { hidden: vec![8, 8], ..Settings::default() },
    );
    let constants = Constants { shrink: 0.01, ..Constants::default() };
    let trained = Tiled { backend: &Cpu::new(1), settings: &settings, constants }
        .train(&mut &data, 1000, &mut ())
        .unwrap();
    let largest = trained
        .network
        .layers
        .iter()
        .flat_map(|layer| &layer.bias)
        .fold(0.0, |most, bias| bias.abs().max(most));
    assert!(largest < 8.0, "a bias of {largest}");
}

#[test]
fn deep_networks_and_layers_of_one_neuron_learn() {
    let data = classes(&gaussian(3000, 5, 1), 2, |x| u16::from(x[0] + x[1] > 0.0));
    for hidden in [&[16; 30][..], &[1], &[2, 2], &[300, 300], &[500, 500, 20], &[]] {
        let accuracy = accuracy(&train(&Cpu::new(1), &data, hidden, 10), &data, |_| true);
        assert!(accuracy > 0.97, "{accuracy} with {hidden:?}");
    }
}

#[test]
fn many_noisy_copies_of_a_few_factors_are_not_overfitted() {
    let table = |seed| {
        let factors = gaussian(1200, 10, seed);
        let x = (factors.dot(&gaussian(10, 900, 9)) + gaussian(1200, 900, seed + 5) * 3.0) / 4.0;
        let y = factors.map_axis(Axis(1), |f| (f[0] * f[1] + f[2]) / 2f64.sqrt()).insert_axis(Axis(1));
        (
            Dataset {
                inputs: words(&x),
                width: 900,
                targets: Targets::Values { words: words(&y), width: 1 },
            },
            y,
        )
    };
    let (test, y) = table(2);
    let error = (outputs(&train(&Cpu::new(1), &table(1).0, &[32], 20), &test) - y).pow2().mean().unwrap();
    assert!(error < 0.2, "a mean squared error of {error}");
}

#[test]
fn a_class_that_most_tiles_lack_is_learnt() {
    let table = |seed| {
        let mut x = gaussian(20_000, 5, seed);
        x.outer_iter_mut().step_by(800).for_each(|mut row| row[3] += 12.0);
        classes(&x, 3, |x| if x[3] > 6.0 { 2 } else { u16::from(x[0] * x[1] > 0.0) })
    };
    let recall = accuracy(&train(&Cpu::new(1), &table(1), &[32, 32], 5), &table(2), |class| class == 2);
    assert!(recall > 0.9, "{recall}");
}

#[test]
fn predictions_of_a_skewed_target_have_the_mean_of_each_group() {
    let mut x = gaussian(20_000, 3, 1);
    x.column_mut(0).mapv_inplace(f64::signum);
    // Log-normal noise, whose mean is over twice its median, in two groups of unequal scale.
    let y = (gaussian(20_000, 1, 2) * 1.3).exp() * (&x.column(0) + 2.0).insert_axis(Axis(1));
    let (mean, deviation) = (y.mean().unwrap(), y.std(0.0));
    let targets = Targets::Values { words: words(&((&y - mean) / deviation)), width: 1 };
    let data = Dataset { inputs: words(&x), width: 3, targets };
    for (epochs, tolerance) in [(1, 0.1), (10, 0.03)] {
        let predicted = outputs(&train(&Cpu::new(1), &data, &[32, 32], epochs), &data) * deviation + mean;
        for group in [-1.0, 1.0] {
            let members = x.column(0).mapv(|sign| f64::from(sign == group));
            let ratio = members.dot(&predicted)[0] / members.dot(&y)[0];
            assert!(
                (ratio - 1.0).abs() < tolerance,
                "{ratio} of the mean in group {group} after {epochs} epochs"
            );
        }
    }
}

#[test]
fn a_trial_that_diverges_leaves_the_shorter_runs_to_choose_from() {
    struct Fragile<'a>(Tiled<'a>);
    impl Method for Fragile<'_> {
        fn settings(&self) -> &Settings {
            self.0.settings
        }

        fn train(&self, rows: &mut dyn Rows, epochs: usize, observer: &mut dyn Observer) -> Result<Trained> {
            if epochs > 4 {
                Err(Error::Diverged("too long".into()))
            } else {
                self.0.train(rows, epochs, observer)
            }
        }
    }
    let (backend, settings) = (&Cpu::new(1), &Settings::default());
    let method = Fragile(Tiled { backend, settings, constants: Constants::default() });
    assert_eq!(fit(&method, &mut &quadrants(2048, 1), None, &mut ()).unwrap().epochs, 4);
}

#[test]
fn threads_that_join_a_run_change_no_bit() {
    let data = quadrants(2000, 1);
    for (hidden, epochs) in [(&[32, 32][..], 100), (&[300, 70], 8)] {
        let alone = train(&Cpu::new(1), &data, hidden, epochs);
        assert!([2, 5].iter().all(|&threads| train(&Cpu::new(threads), &data, hidden, epochs) == alone));
    }
}
