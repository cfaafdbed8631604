//! LSMR (Fong and Saunders, 2011): `min |A x - b|^2 + damp^2 |x|^2`, for many columns `b` at once.
//!
//! Three [processes](Process) produce the same bidiagonal factor of `A'A + damp^2 I`: [`GolubKahan`]
//! from `A` and `b`, [`UpperBidiagonal`] from `A` and `A'b`, and [`Lanczos`] from `A'A` and `A'b`.
//! [`Lsmr`] turns any of them into iterates. Every other basis vector has the opposite sign to the
//! paper's, which makes every coefficient non-negative, so that sums of coefficients bound the
//! iterates and fixed point never overflows.
//!
//! [`least_squares`] records a few iterations in line, for training. [`Resident`] records one
//! iteration as a routine, for a host to repeat until [`Tolerances`] are met.

mod estimates;
mod floating;
mod forms;
mod golub_kahan;
mod iterate;
mod lanczos;
mod resident;
mod running;
mod space;
mod stop;
mod upper;
mod words;

pub use estimates::{Estimates, Estimator};
pub use forms::{Damping, Form, Gram, least_squares, project};
pub use golub_kahan::{GolubKahan, Operator};
pub use iterate::{Factors, Lsmr, Process, Turn};
pub use lanczos::Lanczos;
pub use resident::{Iteration, Resident, ResidentIds};
pub use running::RunningGram;
pub use space::{Real, Vectors};
pub use stop::{Stop, Tolerances};
pub use upper::UpperBidiagonal;
pub use words::{UNIT, WordOperator};
