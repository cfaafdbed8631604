//! The backward pass and the methods on it.

use gradless_core::Error;
use gradless_core::admm::Loss;
use gradless_core::dataset::{Dataset, Targets};
use gradless_core::network::{Activation, Network};
use gradless_core::train::{Method, Rows, Settings};
use gradless_study::direct::pseudo_inverse_times;
use gradless_study::gradient::{Adam, Descent, Gradient, Rule, Sgd, Svrg};
use ndarray::{Array2, Axis, concatenate};

use crate::support::*;

#[test]
fn gradients_match_finite_differences() {
    let bent = Activation::new("bent", &[-0.5, 0.3], &[0.2, 1.5, 0.6], 0.1).unwrap();
    let activations = Activation::NAMES.map(|name| Activation::named(name).unwrap());
    // The sizes take every shape of block in the product, and more than one chunk of rows.
    let (classes, values) = (classes(147, 7), values(147, 7));
    let tasks = [
        (&classes, Loss::CrossEntropy, Some(vec![1.0, 3.0, 0.5])),
        (&classes, Loss::Hinge, None),
        (&classes, Loss::Squared, Some(vec![0.0, 1.0, 2.0])),
        (&values, Loss::Squared, None),
    ];
    for activation in activations.into_iter().chain([bent]) {
        for (data, loss, class_weights) in tasks.clone() {
            let mut start =
                Network::random(&[7, 35, 13, data.targets.outputs()], activation.clone(), 4).unwrap();
            start.layers.iter_mut().for_each(|layer| layer.bias += 0.1234567);
            let y = targets(data);
            let row_weights =
                y.map_axis(Axis(1), |y| class_weights.as_ref().map_or(1.0, |w| y.dot(&ndarray::aview1(w))));
            let mean_loss = |network: &Network| {
                row_weights.dot(&ndarray::aview1(&losses(loss, &outputs(network, data), &y)))
                    / row_weights.sum()
            };
            let settings = Settings {
                start: Some(start.clone()),
                loss: Some(loss),
                class_weights: class_weights.clone(),
                ..Settings::default()
            };
            let stepped = descend(Rule::Gd(plain(1.0)), &settings, data, 1);
            for (l, layer) in start.layers.iter().enumerate() {
                let (inputs, neurons) = layer.weights.dim();
                // A diagonal band of weights, and in the row after them, biases.
                for (i, j) in (0..inputs.max(neurons) + 1).map(|k| (k % (inputs + 1), k % neurons)) {
                    let value = |network: &mut Network, change: f64| {
                        let layer = &mut network.layers[l];
                        let value = if i < inputs { &mut layer.weights[(i, j)] } else { &mut layer.bias[j] };
                        *value += change;
                        *value
                    };
                    let [mut above, mut below] = [start.clone(), start.clone()];
                    let width = value(&mut above, 1e-8) - value(&mut below, -1e-8);
                    let expected = (mean_loss(&above) - mean_loss(&below)) / width;
                    let found = value(&mut start.clone(), 0.0) - value(&mut stepped.clone(), 0.0);
                    let name = activation.name();
                    assert!(
                        (found - expected).abs() < 1e-5,
                        "{name} {loss:?} {l} {i} {j}: {found}, not {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn svrg_converges_linearly_on_ridge_regression_where_sgd_stalls() {
    let (data, decay) = (values(256, 6), 0.1);
    let a = concatenate![Axis(1), inputs(&data), Array2::ones((256, 1))];
    let hessian = a.t().dot(&a) / 128.0 + Array2::<f64>::eye(7) * decay;
    let best = pseudo_inverse_times(&hessian, &(a.t().dot(&targets(&data)) / 128.0), 0.0).unwrap();
    let settings = Settings { hidden: Vec::new(), tile: 4, ..Settings::default() };
    let descent = Descent { weight_decay: decay, ..steady(0.01) };
    let error = |rule, epochs| distance(&flat(&descend(rule, &settings, &data, epochs)), &best);

    let svrg = [2, 4, 6, 8, 10].map(|epochs| error(Rule::Svrg(Svrg { descent, snapshot_every: 1 }), epochs));
    assert!(svrg.windows(2).all(|pair| pair[1] < pair[0] / 8.0), "{svrg:?}");
    let sgd = error(Rule::Sgd(Sgd { descent, momentum: 0.0 }), 10);
    assert!(sgd > 500.0 * svrg[4], "{sgd} against {svrg:?}");
}

/// Rows as standardising leaves one-hot ones: three inputs of each 12 are high and the last is never.
fn sparse(rows: usize) -> Dataset {
    let hot = |row: usize| [row % 3, 3 + row / 3 % 4, 7 + row / 12 % 4];
    let inputs = (0..rows)
        .flat_map(|row| (0..12).map(move |input| if hot(row).contains(&input) { 700 } else { -300 }));
    let labels = (0..rows).map(|row| ((hot(row)[0] + hot(row)[1]) % 2) as u16).collect();
    Dataset { inputs: inputs.collect(), width: 12, targets: Targets::Classes { labels, count: 2 } }
}

#[test]
fn hogwild_learns_on_any_threads_and_leaves_the_weights_of_zeros_alone() {
    let (data, settings) = (sparse(480), Settings { tile: 8, ..Settings::default() });
    let start = settings.first_network((&data).shape()).unwrap();
    let rule = Rule::Hogwild(Descent { weight_decay: 1e-3, ..Descent::at(0.1) });
    for threads in [1, 2, 4] {
        let method = Gradient { settings: &settings, rule, threads, bits: None };
        let trained = method.train(&mut &data, 20, &mut ()).unwrap();
        assert_eq!((accuracy(&trained.network, &data), trained.rows_seen), (1.0, 9600));
        let moved =
            |input| trained.network.layers[0].weights.row(input) != start.layers[0].weights.row(input);
        assert_eq!((0..12).filter(|&input| !moved(input)).collect::<Vec<_>>(), [11]);
    }
}

#[test]
fn hogwilds_sparse_rows_give_the_dense_function() {
    let (data, settings) = (sparse(48), Settings::default());
    let start = settings.first_network((&data).shape()).unwrap();
    let barely_moved = descend(Rule::Hogwild(steady(1e-9)), &settings, &data, 1);
    assert!(distance(&flat(&barely_moved), &flat(&start)) < 1e-6);
}

#[test]
fn threads_change_no_weight() {
    let (data, settings) = (classes(512, 200), Settings { hidden: vec![96], ..Settings::default() });
    let train = |threads| {
        let method = Gradient { settings: &settings, rule: Rule::Adam(Adam::default()), threads, bits: None };
        method.train(&mut &data, 10, &mut ()).unwrap().network
    };
    let alone = train(1);
    assert!(accuracy(&alone, &data) > 0.95);
    assert_eq!(alone, train(3));
}

#[test]
fn steps_that_are_too_long_are_reported() {
    let (data, settings, descent) = (values(300, 5), Settings::default(), steady(50.0));
    let sgd = Sgd { descent, momentum: 0.9 };
    for rule in [
        Rule::Gd(sgd),
        Rule::Sgd(sgd),
        Rule::Svrg(Svrg { descent, snapshot_every: 1 }),
        Rule::Hogwild(descent),
    ] {
        let result =
            Gradient { settings: &settings, rule, threads: 2, bits: None }.train(&mut &data, 20, &mut ());
        assert!(matches!(result, Err(Error::Diverged(_))), "{rule:?}");
    }
}
