//! Checks the methods against outside answers and against their own mathematics.

mod ablation;
mod admm_full;
mod gradients;
mod peers;
mod support;
mod word_length;
