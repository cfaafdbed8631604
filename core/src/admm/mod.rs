//! Training by ADMM (Taylor et al. 2016; Alavi Foumani 2020).
//!
//! A network is split into per-layer variables: weights `W`, outputs `z = x W` and activations
//! `x = h(z)`. [`updates`] minimises over one of them at a time; a schedule says in which order and
//! on which rows.

pub mod full;
mod loss;
mod sparsity;
pub mod tiled;
pub mod updates;

pub use loss::Loss;
