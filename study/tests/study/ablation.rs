//! The backward pass of `backprop-lsmr`.

use gradless_core::admm::tiled::backpropagate;
use gradless_core::admm::updates::Residual;
use gradless_core::backend::{Backend, Cpu, Precision};
use gradless_core::dataset::ONE;
use gradless_core::network::{Activation, LayerWords, WEIGHT_ONE};
use gradless_core::program::{Builder, Scaled};

use crate::support::{classes, distance, inputs, values};

#[test]
fn it_gives_the_chain_rule() {
    let (z, r, w) = (inputs(&classes(40, 6)) * 2.0, inputs(&values(40, 4)), inputs(&classes(6, 4)));
    for h in Activation::NAMES.map(|name| Activation::named(name).unwrap()) {
        let builder = Builder::new(Precision::Fixed);
        let (layer, outputs) = (LayerWords::new(&builder, 6, 4, WEIGHT_ONE), builder.variable(40, 6));
        let (residual, result) = (builder.variable(40, 4), builder.variable(40, 6));
        let step = backpropagate(&layer, &Residual::new(Scaled::new(residual, ONE.recip())), &h, outputs);
        result.assign(step.words.scale(step.unit * ONE));
        let routine = builder.end_routine();

        let mut machine = Cpu::new(1).load(&builder.program()).unwrap();
        for (matrix, words) in [(outputs, &z * ONE), (residual, &r * ONE), (layer.weights, &w * WEIGHT_ONE)] {
            machine.write(matrix.id(), words.view()).unwrap();
        }
        machine.run(routine).unwrap();
        let expected = r.dot(&w.t()) * z.mapv(|z| (h.value(z) - h.value(z - 1e-6)) / 1e-6);
        let gap = distance(&(machine.read(result.id()).unwrap() / ONE), &expected);
        assert!(gap < 0.005, "{}: {gap}", h.name());
    }
}
