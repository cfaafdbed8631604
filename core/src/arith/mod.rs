//! The arithmetic that every fixed-point back end reproduces bit for bit.
//!
//! Matrices hold 16-bit [words](word). Sums over them are exact and are rounded once, so no result
//! depends on blocking, lanes, threads or ranks. What a word is worth is kept beside it, in
//! [scalars](scalar), by the program itself.

pub mod scalar;
pub mod word;
