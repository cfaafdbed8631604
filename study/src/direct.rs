//! The factorisation behind `admm-full`'s direct solver.

use gradless_core::{Error, Result};
use nalgebra::{DMatrix, SymmetricEigen};
use ndarray::Array2;

/// QR steps for each eigenvalue after which the factorisation gives up. It takes about two.
const STEPS: usize = 100;

/// `G^+ rhs` by the eigenvalues of the symmetric `G`, of which those under `noise` fade out.
///
/// With a sharp cutoff, a direction could come and go from sweep to sweep, which unsettles ADMM.
pub fn pseudo_inverse_times(gram: &Array2<f64>, rhs: &Array2<f64>, noise: f64) -> Result<Array2<f64>> {
    let size = gram.nrows();
    let symmetric = DMatrix::from_iterator(size, size, gram.iter().copied());
    let SymmetricEigen { eigenvalues, eigenvectors } =
        SymmetricEigen::try_new(symmetric, f64::EPSILON, STEPS * size)
            .ok_or_else(|| Error::Diverged("a Gram matrix could not be factorised".into()))?;
    let vectors = Array2::from_shape_fn((size, size), |place| eigenvectors[place]);
    let mut coordinates = vectors.t().dot(rhs);
    for (mut row, &value) in coordinates.outer_iter_mut().zip(&eigenvalues) {
        row *= if value > 0.0 { value / (value * value + noise * noise) } else { 0.0 };
    }
    Ok(vectors.dot(&coordinates))
}
