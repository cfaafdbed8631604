//! The answers of PyTorch and SciPy, which `peers/answers.py` records.

use gradless_core::dataset::{Dataset, Targets};
use gradless_core::network::{Activation, Layer, Network};
use gradless_core::train::Settings;
use gradless_study::gradient::{Adam, Descent, Rule, Sgd};
use gradless_study::statistics::{Summary, Welch, exponent};
use ndarray::{Array2, s};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::support::{descend, distance, flat, plain, steady};

fn answer<T: DeserializeOwned>(key: &str) -> T {
    let all: Value = serde_json::from_str(include_str!("../peers/answers.json")).unwrap();
    T::deserialize(&all[key]).unwrap()
}

#[test]
fn sgd_and_adam_take_pytorchs_steps() {
    let widths: Vec<usize> = answer("widths");
    let layer = |(values, pair): (Vec<f64>, &[usize])| {
        let both = Array2::from_shape_vec((pair[0] + 1, pair[1]), values).unwrap();
        Layer { weights: both.slice(s![..-1, ..]).to_owned(), bias: both.row(pair[0]).to_owned() }
    };
    let layers = answer::<Vec<_>>("start").into_iter().zip(widths.windows(2)).map(layer).collect();
    let settings =
        Settings { start: Some(Network { layers, activation: Activation::relu() }), ..Settings::default() };
    let targets = Targets::Classes { labels: answer("labels"), count: widths[widths.len() - 1] };
    let data = Dataset { inputs: answer("words"), width: widths[0], targets };

    let momentum =
        Sgd { descent: Descent { weight_decay: 0.01, smoothing: 0.1, ..steady(0.05) }, momentum: 0.9 };
    let descent = Descent { weight_decay: 0.1, ..steady(0.02) };
    for (name, rule) in [
        ("sgd", Rule::Sgd(plain(0.1))),
        ("momentum", Rule::Sgd(momentum)),
        ("momentum", Rule::Gd(momentum)),
        ("adam", Rule::Adam(Adam { descent: steady(0.01), ..Adam::default() })),
        ("adamw", Rule::Adam(Adam { descent, beta1: 0.8, beta2: 0.9, epsilon: 1e-3 })),
    ] {
        let ours = flat(&descend(rule, &settings, &data, answer("steps")));
        let gap = distance(&ours, &answer::<Vec<f64>>(name));
        assert!(gap < 5e-6, "{name}: {gap}");
    }
}

#[test]
fn welchs_test_gives_scipys_figures() {
    for case in answer::<Vec<Value>>("welch") {
        let list = |key: &str| serde_json::from_value::<Vec<f64>>(case[key].clone()).unwrap();
        let Welch { t, df, p, interval: [low, high], .. } =
            Welch::between(Summary::of(&list("first")), Summary::of(&list("second"))).unwrap();
        for (ours, theirs) in [t, df, p, low, high].into_iter().zip(list("figures")) {
            assert!((ours / theirs - 1.0).abs() < 1e-8, "{ours} against {theirs}");
        }
    }
}

#[test]
fn there_is_no_test_without_spread() {
    let test = |a: &[f64], b: &[f64]| Welch::between(Summary::of(a), Summary::of(b));
    assert_eq!(test(&[0.1; 7], &[0.7; 3]), None);
    assert_eq!(test(&[0.1], &[0.2, 0.3]), None);
    assert_eq!(test(&[], &[0.2, 0.3]), None);
}

#[test]
fn a_power_law_gives_its_exponent() {
    let points = [5.0, 20.0, 100.0f64].map(|x| (x, 3e-7 * x.powf(2.5)));
    assert!((exponent(&points) - 2.5).abs() < 1e-12);
}
