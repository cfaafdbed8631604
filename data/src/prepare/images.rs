//! Rows of many bytes, such as images, which a short run encodes each time that it fetches them.
//!
//! Their words would take twice the memory, and paging that in costs more than an epoch's encoding.

use super::encode::Encoder;
use super::sweep::Sweep;
use crate::table::{Block, Cells, Table};
use std::hint::black_box;

/// A table with fewer inputs in all, or in a row, is better encoded once.
const FEWEST_WORDS: usize = 1 << 22;
const NARROWEST: usize = 256;
/// Rows that are asked of memory together.
const GROUP: usize = 32;
const CACHE_LINE: usize = 64;

#[derive(Debug)]
pub struct Images<'a> {
    /// Each block's cells.
    blocks: Vec<&'a [u8]>,
    /// The first row of each.
    starts: Vec<usize>,
    sweep: Sweep,
}

impl<'a> Images<'a> {
    /// None unless every input is a byte of a large table in memory, and `counts` takes all its rows.
    pub fn of(table: &'a Table, counts: &[usize], encoder: &Encoder) -> Option<Self> {
        let (store, held) = (&table.store, table.store.held()?);
        if encoder.width < NARROWEST || table.rows() * encoder.width < FEWEST_WORDS || counts != store.rows {
            return None;
        }
        let bytes = |block: &'a Block| match &block.cells {
            Cells::Bytes(cells) => Some(&cells[..]),
            Cells::Singles(_) => None,
        };
        let blocks = held.iter().map(bytes).collect::<Option<_>>()?;
        let starts =
            store.rows.iter().scan(0, |end, rows| Some(std::mem::replace(end, *end + rows))).collect();
        Some(Self { blocks, starts, sweep: encoder.sweep_of_all(held.first()?)? })
    }

    fn row(&self, number: u32) -> &'a [u8] {
        let block = self.starts.partition_point(|&start| start <= number as usize) - 1;
        &self.blocks[block][(number as usize - self.starts[block]) * self.sweep.cells..][..self.sweep.cells]
    }

    /// Encodes the numbered rows.
    pub fn read(&mut self, numbers: &[u32], inputs: &mut [i16]) {
        let width = self.sweep.inputs;
        for (numbers, inputs) in numbers.chunks(GROUP).zip(inputs.chunks_mut(GROUP * width)) {
            let mut rows = [&[][..]; GROUP];
            rows.iter_mut().zip(numbers).for_each(|(row, &number)| *row = self.row(number));
            // Touching every line first lets the rows' cache misses overlap.
            black_box(
                rows.iter().flat_map(|row| row.iter().step_by(CACHE_LINE)).fold(0, |all, byte| all ^ byte),
            );
            rows.iter()
                .zip(inputs.chunks_mut(width))
                .for_each(|(row, inputs)| self.sweep.encode(row, inputs));
        }
    }
}
