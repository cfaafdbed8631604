//! From a program to each thread's list of tasks.

mod assign;
mod buffers;
mod lower;
mod order;
mod schedule;

pub use assign::{Agenda, Plan};
pub use lower::{Graph, Place};
