//! Brings a trained network into the range of the formats that inference uses.

use ndarray::Array2;

use crate::arith::scalar::ScalarOp;
use crate::network::Network;

/// Rescales the hidden layers by powers of two until their activations on the rows of `probe` are
/// about 1. The output layer makes up for it, so the network's function stays the same.
pub fn balance(network: &mut Network, mut probe: Array2<f64>) {
    let Network { layers, activation } = network;
    let Some((output, hidden)) = layers.split_last_mut().filter(|_| activation.is_homogeneous()) else {
        return;
    };
    for layer in hidden {
        let z = probe.dot(&layer.weights);
        let size = z.pow2().mean().unwrap_or(0.0).sqrt();
        let gain = if size > 0.0 { ScalarOp::PowerOfTwo.float(2.0 / size, 0.0) } else { 1.0 };
        layer.weights *= gain;
        output.weights /= gain;
        probe = z.mapv_into(|z| activation.value(z * gain));
    }
}
