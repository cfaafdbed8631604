//! Turns a table's cells into a network's inputs.

use super::bind::Binding;
use super::kernels::{self, word};
use super::levels::{Found, Lookup};
use super::sweep::{Number, Sweep};
use super::typing::NOT_A_NUMBER;
use super::{Preprocessing, Treatment};
use crate::error::{Error, Result, counted, quote};
use crate::table::{Block, Cell, Rows, Table, with_cells};
use gradless_core::dataset::ONE;
use std::ops::Range;

/// The words in a batch of rows, unless one block has more.
const BATCH_WORDS: usize = 1 << 21;

/// A column of categories: where it is in the table, and where its inputs go.
struct Category<'a> {
    source: usize,
    offset: usize,
    lookup: Lookup<'a>,
    missing_offset: Option<usize>,
}

/// Encodes the rows of one table.
pub struct Encoder<'a> {
    table: &'a Table,
    pub width: usize,
    numbers: Vec<Number>,
    categories: Vec<Category<'a>>,
    /// In the rows so far. A caller of [`Self::block`] adds its own.
    pub unseen: Unseen,
}

/// For each column of categories, the cells that had no input.
#[derive(Default)]
pub struct Unseen(Vec<usize>);

impl Unseen {
    pub fn add(&mut self, more: Self) {
        self.0.resize(more.0.len(), 0);
        self.0.iter_mut().zip(more.0).for_each(|(total, count)| *total += count);
    }
}

impl<'a> Encoder<'a> {
    pub fn new(binding: &Binding<'a>) -> Self {
        let (mut numbers, mut categories, mut offset) = (Vec::new(), Vec::new(), 0);
        for (column, &source) in binding.preprocessing.columns.iter().zip(&binding.sources) {
            match (&column.treatment, source) {
                (&Treatment::Number { centre, gain, missing_flag }, Some(source)) => {
                    numbers.push(Number { source, offset, centre, gain, missing_flag });
                }
                (Treatment::Categories { values, missing_flag }, Some(source)) => {
                    let missing_offset = missing_flag.then_some(offset + values.len());
                    categories.push(Category { source, offset, lookup: Lookup::new(values), missing_offset });
                }
                _ => {}
            }
            offset += column.treatment.width();
        }
        Self { table: binding.table, width: offset, unseen: Unseen::default(), numbers, categories }
    }

    fn sweep(&self, block: &Block) -> Sweep {
        Sweep::new(
            self.numbers.iter().filter(|number| block.is_plain(number.source)),
            block.width,
            self.width,
        )
    }

    /// The sweep of blocks like this one, if it gives every input.
    pub fn sweep_of_all(&self, block: &Block) -> Option<Sweep> {
        let plain = self.numbers.iter().filter(|number| block.is_plain(number.source)).count();
        (plain == self.width).then(|| self.sweep(block))
    }

    /// Encodes a block into zeroed `output`, and counts each category column's unseen cells.
    pub fn block(&self, block: &Block, output: &mut [i16]) -> Result<Unseen> {
        with_cells!(block, cells => self.sweep(block).encode(cells, output));
        let boxed: Vec<_> = self.numbers.iter().filter(|number| !block.is_plain(number.source)).collect();
        for (row, words) in output.chunks_exact_mut(self.width).enumerate() {
            for number in &boxed {
                match block.cell(row, number.source).among_numbers() {
                    Cell::Number(x) => words[number.offset] = word(x, number.centre, number.gain),
                    Cell::Missing if number.missing_flag => words[number.offset + 1] = ONE as i16,
                    Cell::Missing => {}
                    Cell::Text(_) => {
                        return Err(self.table.fault(
                            block,
                            row,
                            number.source,
                            &format!("{NOT_A_NUMBER}, or check --decimal"),
                        ));
                    }
                }
            }
        }
        let encode = |category: &Category| {
            // The input that a cell raises, if any, and whether it is unseen.
            let meaning = |cell: Cell| match category.lookup.find(cell) {
                Found::Exactly(index) | Found::Loosely(index) => {
                    (Some((category.offset + index) as u32), false)
                }
                Found::Missing => (category.missing_offset.map(|offset| offset as u32), false),
                Found::Unseen => (None, true),
            };
            let (mut unseen, width) = (0, self.width);
            block.for_each_meaning(category.source, meaning, |row, (offset, is_unseen)| {
                unseen += usize::from(is_unseen);
                offset.inspect(|&offset| output[row * width + offset as usize] = ONE as i16);
            });
            unseen
        };
        Ok(Unseen(self.categories.iter().map(encode).collect()))
    }

    /// The inputs of the rows in `blocks`.
    pub fn encode(&mut self, rows: &Rows, blocks: Range<usize>) -> Result<Vec<i16>> {
        let mut words = vec![0; rows.count_in(&blocks) * self.width];
        let fill = |block: &Block, output: &mut [i16]| {
            kernels::prefault(output);
            self.block(block, output)
        };
        for unseen in rows.fill(blocks, &mut words, self.width, fill)? {
            self.unseen.add(unseen);
        }
        Ok(words)
    }

    /// Groups `blocks` into batches that take little memory.
    pub fn batches(&self, rows: &Rows, blocks: Range<usize>) -> Vec<Range<usize>> {
        let (mut batches, mut words) = (Vec::<Range<usize>>::new(), 0);
        for (index, count) in blocks.clone().zip(&rows.counts[blocks]) {
            words += count * self.width;
            match batches.last_mut() {
                Some(batch) if words <= BATCH_WORDS => batch.end += 1,
                _ => {
                    batches.push(index..index + 1);
                    words = count * self.width;
                }
            }
        }
        batches
    }

    /// Passes the inputs of `rows` to `visit` batch by batch, and returns the [`Self::notes`].
    pub fn for_each_batch<E: From<Error>>(
        mut self,
        rows: &Rows,
        mut visit: impl FnMut(&[i16]) -> Result<(), E>,
    ) -> Result<Vec<String>, E> {
        for batch in self.batches(rows, 0..rows.counts.len()) {
            visit(&self.encode(rows, batch)?)?;
        }
        Ok(self.notes())
    }

    /// A note for each column that held categories with no input of their own.
    pub fn notes(&self) -> Vec<String> {
        let schema = &self.table.schema;
        let note = |(category, &count): (&Category, &usize)| {
            let name = quote(schema.names.get(category.source).filter(|_| count > 0)?);
            Some(format!(
                "{}: column {name} has a rare or unseen category in {}",
                schema.source,
                counted(count, "row")
            ))
        };
        self.categories.iter().zip(&self.unseen.0).filter_map(note).collect()
    }
}

impl Preprocessing {
    /// The inputs of every row of `table`, row after row.
    pub fn inputs(&self, table: &Table) -> Result<Vec<i16>> {
        let rows = Rows::all(table);
        Encoder::new(&Binding::new(self, table)?).encode(&rows, 0..rows.counts.len())
    }

    /// Passes the inputs of every row of `table` to `visit`, in order and a few megabytes at a
    /// time. Returns notes on the categories that the model does not know.
    pub fn for_each_batch<E: From<Error>>(
        &self,
        table: &Table,
        visit: impl FnMut(&[i16]) -> Result<(), E>,
    ) -> Result<Vec<String>, E> {
        Encoder::new(&Binding::new(self, table)?).for_each_batch(&Rows::all(table), visit)
    }
}
