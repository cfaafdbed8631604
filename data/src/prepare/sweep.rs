//! Encodes the plain columns of numbers.

use super::kernels::{self, Stored, along_strip};
use crate::table::strip_length;
use std::ops::Range;

/// A column of numbers: where it is in the table, and where its input goes.
pub struct Number {
    pub source: usize,
    pub offset: usize,
    pub centre: f64,
    pub gain: f64,
    pub missing_flag: bool,
}

/// Takes all of a strip's cells in one sweep, then copies runs of neighbouring columns to their places.
#[derive(Debug)]
pub struct Sweep {
    /// Cells in a row, and inputs.
    pub cells: usize,
    pub inputs: usize,
    /// Columns, and the input of the first.
    runs: Vec<(Range<usize>, usize)>,
    centres: Vec<f64>,
    gains: Vec<f64>,
    words: Vec<i16>,
}

impl Sweep {
    pub fn new<'a>(numbers: impl Iterator<Item = &'a Number>, cells: usize, inputs: usize) -> Self {
        let mut scaling = vec![(0.0, 0.0); cells];
        let mut runs: Vec<(Range<usize>, usize)> = Vec::new();
        for number in numbers {
            scaling[number.source] = (number.centre, number.gain);
            match runs.last_mut() {
                Some((run, offset)) if run.end == number.source && *offset + run.len() == number.offset => {
                    run.end += 1
                }
                _ => runs.push((number.source..number.source + 1, number.offset)),
            }
        }
        let centres = along_strip(cells, |column| scaling[column].0);
        let gains = along_strip(cells, |column| scaling[column].1);
        Self { cells, inputs, runs, centres, gains, words: vec![0; strip_length(cells)] }
    }

    /// Encodes whole rows. The other columns' inputs are left as they are.
    pub fn encode<T: Stored>(&mut self, cells: &[T], output: &mut [i16]) {
        let Self { runs, centres, gains, words, .. } = self;
        if self.cells == self.inputs && *runs == [(0..self.cells, 0)] {
            let strips = cells.chunks(words.len()).zip(output.chunks_mut(words.len()));
            return strips.for_each(|(strip, output)| kernels::words(strip, centres, gains, output));
        }
        let mut rows = output.chunks_exact_mut(self.inputs);
        for strip in cells.chunks(words.len()) {
            kernels::words(strip, centres, gains, words);
            for (words, row) in words[..strip.len()].chunks_exact(self.cells).zip(&mut rows) {
                runs.iter().for_each(|(run, offset)| {
                    row[*offset..][..run.len()].copy_from_slice(&words[run.clone()])
                });
            }
        }
    }
}
