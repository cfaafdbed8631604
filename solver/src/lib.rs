//! Least squares by LSMR, and penalised or constrained fits by ADMM, in floating point or on any
//! fixed-point back end.
//!
//! ```
//! use gradless_solver::{Engine, Matrix, Options, solve};
//! use ndarray::array;
//!
//! let a = Matrix::Dense(array![[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]);
//! let b = array![[1.0], [3.0], [5.0]];
//! let solution = solve(&a, b.view(), &Options::default(), Engine::Float)?;
//! assert!(solution.stop().converged());
//! assert!((solution.x[[1, 0]] - 2.0).abs() < 1e-9);
//! # Ok::<(), gradless_core::Error>(())
//! ```

/// Returns [`gradless_core::Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err(gradless_core::Error::Invalid(format!($($message)+))),
        }
    };
}

pub mod admm;
mod fixed;
mod float;
mod least_squares;
pub mod market;
mod matrix;
mod options;
mod penalty;
mod problem;
mod system;

pub use gradless_core::lsmr::{Stop, Tolerances};
pub use least_squares::{Outcome, Refinement, Solution, solve};
pub use matrix::{MAX_DENSE, MAX_SIDE, Matrix, Sparse};
pub use options::{Engine, Form, Options};
pub use penalty::{Fit, Groups, Penalty, fit};
