//! Drops the neurons and the columns that `--l1` or `--group` left without a weight.

use gradless_core::dataset::ONE;
use gradless_core::network::Network;
use gradless_data::{Preprocessing, Reason, Treatment};
use ndarray::{ArrayView1, Axis};

/// Makes both smaller. Outputs change only by the rounding of a bias that takes in a constant neuron.
pub(super) fn prune(network: &mut Network, preprocessing: &mut Preprocessing) {
    // A dropped neuron can leave others, on either side, with nothing to do.
    while (1..network.layers.len()).any(|layer| drop_neurons(network, layer)) {}
    drop_columns(network, preprocessing);
}

fn is_zero(weights: ArrayView1<f64>) -> bool {
    weights.iter().all(|&weight| weight == 0.0)
}

/// Drops the idle neurons that feed `layer`, all but one at most, and says whether there were any.
fn drop_neurons(network: &mut Network, layer: usize) -> bool {
    let [before, after] = &mut network.layers[layer - 1..=layer] else { unreachable!("two layers") };
    let (mut kept, mut idle): (Vec<_>, Vec<_>) = (0..before.bias.len())
        .partition(|&neuron| !is_zero(before.weights.column(neuron)) && !is_zero(after.weights.row(neuron)));
    if kept.is_empty() {
        kept.extend(idle.pop());
    }
    if idle.is_empty() {
        return false;
    }
    for neuron in idle {
        after.bias.scaled_add(network.activation.value(before.bias[neuron]), &after.weights.row(neuron));
    }
    after.bias.mapv_inplace(|bias| (bias * ONE).round() / ONE);
    after.weights = after.weights.select(Axis(0), &kept);
    before.weights = before.weights.select(Axis(1), &kept).as_standard_layout().into_owned();
    before.bias = before.bias.select(Axis(0), &kept);
    true
}

/// Leaves out each column none of whose inputs has a weight, unless it is the last one left.
fn drop_columns(network: &mut Network, preprocessing: &mut Preprocessing) {
    let weights = &mut network.layers[0].weights;
    let (mut kept, mut first) = (Vec::new(), 0);
    for column in preprocessing.columns.iter_mut().filter(|column| column.treatment.width() > 0) {
        let inputs = first..first + column.treatment.width();
        first = inputs.end;
        let is_last_left = kept.is_empty() && inputs.end == weights.nrows();
        if is_last_left || inputs.clone().any(|input| !is_zero(weights.row(input))) {
            kept.extend(inputs);
        } else {
            column.treatment = Treatment::LeftOut(Reason::Pruned);
        }
    }
    *weights = weights.select(Axis(0), &kept);
}

#[cfg(test)]
mod tests {
    use gradless_core::network::Activation;
    use gradless_data::{Column, Target};
    use ndarray::{Array1, array};

    use super::*;

    fn outputs(network: &Network, row: Array1<f64>) -> Array1<f64> {
        let (first, rest) = network.layers.split_first().unwrap();
        rest.iter().fold(row.dot(&first.weights) + &first.bias, |z, layer| {
            z.mapv(|z| network.activation.value(z)).dot(&layer.weights) + &layer.bias
        })
    }

    #[test]
    fn a_pruned_network_gives_the_same_outputs() {
        let mut network = Network::random(&[3, 4, 3, 2], Activation::relu(), 0).unwrap();
        network.layers.iter_mut().for_each(|layer| layer.bias.fill(0.75));
        // An unused input, a constant neuron, and one that feeds only a neuron that feeds nothing.
        network.layers[0].weights.row_mut(1).fill(0.0);
        network.layers[0].weights.column_mut(0).fill(0.0);
        network.layers[1].weights.row_mut(2).assign(&array![0.0, 1.0, 0.0]);
        network.layers[2].weights.row_mut(1).fill(0.0);
        let number = Treatment::Number { centre: 0.0, gain: 1.0, missing_flag: false };
        let columns = ["a", "b", "c"].map(|name| Column { name: name.into(), treatment: number.clone() });
        let mut preprocessing =
            Preprocessing { columns: columns.into(), target: Target::Values(Vec::new()), named: true };

        let mut pruned = network.clone();
        prune(&mut pruned, &mut preprocessing);
        assert_eq!(pruned.widths(), [2, 2, 2, 2]);
        assert_eq!(preprocessing.columns[1].treatment, Treatment::LeftOut(Reason::Pruned));
        let difference = outputs(&network, array![0.5, 9.0, -0.25]) - outputs(&pruned, array![0.5, -0.25]);
        assert!(difference.abs().sum() < 2.0 / ONE, "{difference}");
    }
}
