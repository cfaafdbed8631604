//! The core under Verilator, against a plain model that runs one whole instruction at a time.

mod arithmetic;
mod commands;
mod model;
mod mutants;
mod programs;
mod random;
mod rig;
mod schedule;
