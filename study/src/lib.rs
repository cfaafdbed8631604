//! What it takes to judge ADMM: the [`gradient`] methods, a [`direct`] solver, shorter
//! [words](word_length), and the [`statistics`] that compare their runs.

pub mod direct;
pub mod gradient;
pub mod statistics;
pub mod word_length;
