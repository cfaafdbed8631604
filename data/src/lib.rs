//! File readers and preprocessing.
//!
//! A file becomes a [`Table`] of cells, a [`Goal`] says which columns to predict, and a
//! [`Preprocessing`] learnt from the training rows turns any table into fixed-point words.

mod error;
pub mod limits;
mod options;
mod prepare;
mod read;
mod table;

pub use error::{Error, Result};
pub use options::{DataOptions, Decimal, Format, ReadOptions, Task};
pub use prepare::{
    CLIP, Column, Examples, Goal, Preprocessing, Reason, Scaled, Target, TrainingRows, Treatment, Truth,
};
pub use read::{MISSING, Matrix, open_text, read_matrix};
pub use table::{SINGLE_RANGE, Table};

/// Sets how many threads read and encode large tables. Only a call before the first such table
/// has an effect, and no result depends on it.
pub fn set_threads(threads: usize) {
    table::THREADS.get_or_init(|| threads);
}
