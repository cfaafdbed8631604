//! Rows as their non-zeros.
//!
//! Standardising moves a sparse column's zeros to some other value. Taking each column's usual value
//! off again restores them, and the first layer's biases can make up for it exactly.

use gradless_core::Result;
use gradless_core::dataset::{ONE, Targets};
use gradless_core::train::Rows;

use super::batch::for_each_window;
use super::layout::Span;
use crate::word_length::round_floats;

/// All rows, less each column's usual value.
pub struct SparseRows {
    pub targets: Targets,
    usual: Vec<i16>,
    /// Where each row's entries begin, and where the last one's end.
    starts: Vec<usize>,
    inputs: Vec<u32>,
    values: Vec<f32>,
}

/// The word that fills more than half of each column, or else 0.
fn usual_words(rows: &mut dyn Rows) -> Result<Vec<i16>> {
    let shape = rows.shape();
    let mut each_row = |visit: &mut dyn FnMut(&[i16])| {
        for_each_window(rows, |data, places| {
            places.iter().for_each(|&row| visit(&data.inputs[row as usize * data.width..][..data.width]));
        })
    };
    // Boyer and Moore's vote finds the only candidate, and a second pass counts it.
    let (mut leaders, mut counts) = (vec![0; shape.inputs], vec![0u32; shape.inputs]);
    each_row(&mut |words| {
        for ((leader, lead), &word) in leaders.iter_mut().zip(&mut counts).zip(words) {
            *leader = if *lead == 0 { word } else { *leader };
            *lead = if *leader == word { *lead + 1 } else { *lead - 1 };
        }
    })?;
    counts.fill(0);
    each_row(&mut |words| {
        for ((leader, count), word) in leaders.iter().zip(&mut counts).zip(words) {
            *count += u32::from(leader == word);
        }
    })?;
    let usual = |(leader, count): (i16, u32)| if count as usize > shape.rows / 2 { leader } else { 0 };
    Ok(leaders.into_iter().zip(counts).map(usual).collect())
}

impl SparseRows {
    pub fn read(rows: &mut dyn Rows, bits: Option<u32>) -> Result<Self> {
        let (shape, usual) = (rows.shape(), usual_words(rows)?);
        let (mut starts, mut inputs, mut values) = (vec![0], Vec::new(), Vec::new());
        let (mut all_labels, mut all_words) = (Vec::new(), Vec::new());
        let mut found = vec![0; shape.inputs];
        for_each_window(rows, |data, places| {
            for row in places.iter().map(|&row| row as usize) {
                let words = &data.inputs[row * data.width..][..data.width];
                // Where the non-zeros lie is unpredictable, so they are listed without a branch.
                let mut count = 0;
                for (input, (word, usual)) in words.iter().zip(&usual).enumerate() {
                    found[count] = input;
                    count += usize::from(word != usual);
                }
                let value = |&input: &usize| (f32::from(words[input]) - f32::from(usual[input])) / ONE as f32;
                inputs.extend(found[..count].iter().map(|&input| input as u32));
                values.extend(found[..count].iter().map(value));
                starts.push(inputs.len());
                match &data.targets {
                    Targets::Classes { labels, .. } => all_labels.push(labels[row]),
                    Targets::Values { words, width } => all_words.extend(&words[row * width..][..*width]),
                }
            }
        })?;
        if let Some(bits) = bits {
            round_floats(&mut values, bits);
        }
        let targets = match shape.classes {
            Some(count) => Targets::Classes { labels: all_labels, count },
            None => Targets::Values { words: all_words, width: shape.outputs },
        };
        Ok(Self { targets, usual, starts, inputs, values })
    }

    /// A row's non-zeros: the input's number and its value.
    #[inline(always)]
    pub fn row(&self, row: u32) -> impl Iterator<Item = (usize, f32)> + '_ {
        let entries = self.starts[row as usize]..self.starts[row as usize + 1];
        self.inputs[entries.clone()]
            .iter()
            .map(|&input| input as usize)
            .zip(self.values[entries].iter().copied())
    }

    /// Adds `sign usual W` to the first layer's biases: 1 suits them to these rows, and -1 to dense ones.
    pub fn shift_biases(&self, first: Span, parameters: &mut [f32], sign: f32) {
        let (weights, rest) = parameters.split_at_mut(first.bias().start);
        for (row, &usual) in weights.chunks_exact(first.stride).zip(&self.usual) {
            let factor = sign * f32::from(usual) / ONE as f32;
            rest.iter_mut().zip(row).for_each(|(bias, weight)| *bias += factor * weight);
        }
    }
}
