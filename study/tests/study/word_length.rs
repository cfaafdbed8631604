//! Shorter words follow one rule in programs and in the backward pass.

use gradless_core::backend::{Backend, Cpu, Precision};
use gradless_core::program::Builder;
use gradless_core::train::{Method, Settings};
use gradless_study::gradient::{Gradient, Rule};
use gradless_study::word_length::{Narrowed, round_floats};
use ndarray::{Array2, array};

use crate::support::{classes, descend, distance, flat, plain};

#[test]
fn programs_and_floats_round_alike() {
    let builder = Builder::new(Precision::Fixed);
    let (a, identity, out) = (builder.variable(2, 3), builder.variable(3, 3), builder.variable(2, 3));
    out.assign(a.times(identity, 1.0));
    let routine = builder.end_routine();
    let words = array![[1001.0, -3001.0, 9.0], [-17.0, 0.0, 2047.0]];
    let expected =
        [(8, [992.0, -3008.0, 0.0, -32.0, 0.0, 2048.0]), (10, [1000.0, -3000.0, 8.0, -16.0, 0.0, 2048.0])];
    for (bits, expected) in expected {
        let mut machine = Narrowed { backend: Box::new(Cpu::new(1)), bits }.load(&builder.program()).unwrap();
        machine.write(a.id(), words.view()).unwrap();
        machine.write(identity.id(), Array2::eye(3).view()).unwrap();
        machine.run(routine).unwrap();
        assert_eq!(distance(&machine.read(out.id()).unwrap(), &expected), 0.0);

        let mut floats: Vec<f32> = words.iter().map(|&word| word as f32 / 4096.0).collect();
        round_floats(&mut floats, bits);
        assert_eq!(floats, expected.map(|word| word as f32 / 4096.0));
    }
}

#[test]
fn a_gradients_error_shrinks_with_the_word_length() {
    let (data, rule) = (classes(200, 9), Rule::Gd(plain(1.0)));
    let settings = Settings { hidden: Vec::new(), ..Settings::default() };
    let exact = flat(&descend(rule, &settings, &data, 1));
    let errors = [8, 12, 16].map(|bits| {
        let method = Gradient { settings: &settings, rule, threads: 1, bits: Some(bits) };
        distance(&flat(&method.train(&mut &data, 1, &mut ()).unwrap().network), &exact)
    });
    assert!(errors[0] < 0.01 && errors[2] > 0.0, "{errors:?}");
    assert!(errors.windows(2).all(|pair| pair[1] < pair[0] / 4.0), "{errors:?}");
}
