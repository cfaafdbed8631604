//! LSMR (Fong and Saunders, 2011): `min |A x - b|^2 + damp^2 |x|^2`, for many columns `b` at once.
//!
//! Two [processes](Process) produce the same bidiagonal factor of `A'A + damp^2 I`: [`GolubKahan`]
//! from `A`, and [`Lanczos`] from `A'A`. [`Lsmr`] turns either into iterates. Every other basis
//! vector has the opposite sign to the paper's, which makes every coefficient non-negative, so
//! that sums of coefficients bound the iterates and fixed point never overflows.

mod forms;
mod golub_kahan;
mod iterate;
mod lanczos;
mod space;
mod words;

pub use forms::{Damping, Form, Gram, least_squares};
pub use golub_kahan::{GolubKahan, Operator};
pub use iterate::{Factors, Lsmr, Process};
pub use lanczos::Lanczos;
pub use space::{Real, Vectors};
pub use words::{UNIT, WordOperator};
