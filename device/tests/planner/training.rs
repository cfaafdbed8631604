//! Training and inference on the core, in every way that a network can be held.

use gradless_core::admm::Loss;
use gradless_core::admm::full::{self, Full};
use gradless_core::admm::tiled::{Constants, Sweep, Tiled};
use gradless_core::backend::{Backend, DeviceCounters, Interpreter, Precision};
use gradless_core::dataset::{Dataset, Targets};
use gradless_core::network::{Activation, Network, Predictor};
use gradless_core::train::{Method, Settings, Trained};
use gradless_device::plan::Plan;
use gradless_hdl::Config;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::{CRAMPED, ecpix5, simulated, trainer};

pub const MODEL: Interpreter = Interpreter(Precision::Fixed);

/// Rows whose class shows in their first input.
pub fn dataset(rows: usize, width: usize, count: usize) -> Dataset {
    let mut random = Pcg32::seed_from_u64(7);
    let inputs: Vec<i16> = (0..rows * width).map(|_| random.random_range(-900..900)).collect();
    let labels = inputs.chunks(width).map(|row| ((row[0] + 900) as usize * count / 1800) as u16).collect();
    Dataset { inputs, width, targets: Targets::Classes { labels, count } }
}

pub fn tiled(backend: &dyn Backend, settings: &Settings, mut data: &Dataset, epochs: usize) -> Trained {
    Tiled { backend, settings, constants: Constants::default() }.train(&mut data, epochs, &mut ()).unwrap()
}

/// The cycles in which no instruction ran.
pub fn transfers(counters: &DeviceCounters) -> u64 {
    counters.breakdown.iter().find(|(name, _)| name == "transfers").unwrap().1
}

/// Gives what the device made, which must be what the model makes.
pub fn same_bits(config: Config, train: impl Fn(&dyn Backend) -> Trained) -> Trained {
    let (expected, found) = (train(&MODEL), train(&simulated(config)));
    assert!(expected.network == found.network, "the networks differ on {config:?}");
    assert_eq!(expected.counters.saturations, found.counters.saturations);
    found
}

#[test]
fn a_network_trains_to_the_same_bits_resident_or_streamed() {
    let data = dataset(150, 11, 3);
    let settings = Settings { hidden: vec![19, 9], tile: 75, ..Settings::default() };
    let [resident, _, streamed] = [ecpix5(), trainer(16), CRAMPED].map(|config| {
        same_bits(config, |backend| tiled(backend, &settings, &data, 2)).counters.device.unwrap()
    });
    let share = |counters: &DeviceCounters| transfers(counters) as f64 / counters.cycles as f64;
    assert!(share(&resident) < 0.3 && share(&streamed) > 0.3, "{resident:?} {streamed:?}");
}

#[test]
fn a_network_that_fits_only_if_recomputed_and_compacted_stays_on_the_chip() {
    let (data, settings) = (dataset(512, 28, 2), Settings { hidden: vec![50; 3], ..Settings::default() });
    let counters =
        same_bits(ecpix5(), |backend| tiled(backend, &settings, &data, 1)).counters.device.unwrap();
    let sweep = Sweep {
        widths: &[28, 50, 50, 50, 2],
        rows: 256,
        activation: &settings.activation,
        loss: Loss::CrossEntropy,
        weighted: false,
        constants: Constants::default().for_run(2),
    };
    let step = sweep.record(Precision::Fixed);
    let plan = Plan::new(&step.program, &ecpix5()).unwrap();
    let plan = plan.with_room_for(&step.program, &[(step.inputs, 512)], 1.0).unwrap_or(plan);
    let cost = plan.cost_after(step.survey, plan.cost(step.routine));
    assert!(cost.data_resident && cost.program_resident);
    assert_eq!(counters.cycles - transfers(&counters), 2 * cost.running);
}

#[test]
fn wide_inputs_weights_and_other_activations_train_to_the_same_bits() {
    let settings = Settings {
        // The first layer takes a sketch, the second a Gram matrix, and the third the dual form.
        hidden: vec![6, 36, 7],
        activation: Activation::named("hard-tanh").unwrap(),
        class_weights: Some(vec![1.0, 3.0]),
        tile: 20,
        ..Settings::default()
    };
    let data = dataset(40, 90, 2);
    for config in [ecpix5(), CRAMPED] {
        same_bits(config, |backend| tiled(backend, &settings, &data, 1));
    }
}

#[test]
fn the_full_schedule_gives_the_same_bits_with_sums_too_deep_for_the_chip() {
    let (data, settings) = (dataset(140, 4, 3), Settings { hidden: vec![5, 5], ..Settings::default() });
    for config in [trainer(16), CRAMPED] {
        same_bits(config, |backend| {
            let constants = full::Constants::default();
            let method = Full { backend, settings: &settings, constants, factorisation: None };
            method.train(&mut &data, 2, &mut ()).unwrap()
        });
    }
}

#[test]
fn inference_gives_the_same_bits() {
    let (data, network) =
        (dataset(300, 21, 2), Network::random(&[21, 40, 5], Activation::relu(), 1).unwrap());
    let outputs = |backend: &dyn Backend| Predictor::new(backend, &network, 300)?.outputs(&data.inputs);
    for config in [ecpix5(), CRAMPED] {
        assert_eq!(outputs(&MODEL).unwrap(), outputs(&simulated(config)).unwrap());
    }
}
