//! From a program to each thread's list of tasks.

mod agenda;
mod assign;
mod buffers;
mod graph;
mod lower;
mod order;
mod parts;
mod schedule;

pub use assign::Plan;
pub use graph::{Graph, Place};
