//! Passes over a table's blocks, on several threads when that pays.

use super::{BLOCK_CELLS, Block, Cell, Table, pool};
use crate::{Error, Result, Task};
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// The rows of a table, or those of them that have a target.
pub struct Rows<'a> {
    pub table: &'a Table,
    /// The number of rows from each block.
    pub counts: Vec<usize>,
    /// The columns in which every row has a value.
    pub targets: Vec<usize>,
    task: Task,
}

impl Block {
    /// Whether a row has a value in each of the `targets`.
    pub fn has_targets(&self, row: usize, targets: &[usize], task: Task) -> bool {
        targets.iter().all(|&column| match task {
            Task::Classify => self.cell(row, column) != Cell::Missing,
            Task::Regress => self.cell(row, column).among_numbers() != Cell::Missing,
        })
    }
}

impl<'a> Rows<'a> {
    pub fn all(table: &'a Table) -> Self {
        Self { table, counts: table.store.rows.clone(), targets: Vec::new(), task: Task::Classify }
    }

    pub fn with_targets(table: &'a Table, targets: &[usize], task: Task) -> Result<Self> {
        let mut counts = table.store.rows.clone();
        for (index, count) in counts.iter_mut().enumerate() {
            if targets.iter().any(|&column| table.store.may_lack(index, column)) {
                let block = table.store.get(index)?;
                let is_whole = |counts: Vec<(_, _)>| {
                    targets.iter().all(|&column| counts.get(column).is_some_and(|&(_, missing)| missing == 0))
                };
                if block.count_boxed().is_some_and(is_whole) {
                    continue;
                }
                *count = (0..block.rows()).filter(|&row| block.has_targets(row, targets, task)).count();
            }
        }
        Ok(Self { table, counts, targets: targets.to_vec(), task })
    }

    pub fn len(&self) -> usize {
        self.counts.iter().sum()
    }

    pub fn count_in(&self, blocks: &Range<usize>) -> usize {
        self.counts[blocks.clone()].iter().sum()
    }

    /// The blocks in which the numbered rows lie.
    pub fn blocks_with(&self, rows: &Range<usize>) -> Range<usize> {
        let ends = || {
            self.counts.iter().scan(0, |end, count| {
                *end += count;
                Some(*end)
            })
        };
        let last = ends().take_while(|&end| end < rows.end).count();
        ends().take_while(|&end| end <= rows.start).count()..self.counts.len().min(last + 1)
    }

    pub fn block(&self, index: usize) -> Result<Cow<'a, Block>> {
        let block = self.table.store.get(index)?;
        if block.rows() == self.counts[index] {
            return Ok(block);
        }
        let kept: Vec<_> =
            (0..block.rows()).filter(|&row| block.has_targets(row, &self.targets, self.task)).collect();
        Ok(Cow::Owned(block.take(&kept)))
    }

    /// Runs `work` on each job, and gives the results in order or the first job's error.
    fn run<J: Send, T: Send>(
        &self,
        jobs: Vec<J>,
        work: impl Fn(J) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        let large = jobs.len() > 1 && self.len() * self.table.names().len() > BLOCK_CELLS;
        match large.then(pool).flatten() {
            Some(pool) => {
                pool.install(|| jobs.into_par_iter().map(work).collect::<Vec<_>>()).into_iter().collect()
            }
            None => jobs.into_iter().map(work).collect(),
        }
    }

    /// Adds every block to an accumulator. Neither `add` nor `merge` may depend on order.
    pub fn fold<A: Send>(
        &self,
        start: impl Fn() -> A + Sync,
        add: impl Fn(&mut A, &Block) + Sync,
        merge: impl Fn(&mut A, A),
    ) -> Result<A> {
        const PARTS: usize = 8;
        let blocks: Vec<_> = (0..self.counts.len()).collect();
        let parts = blocks.chunks(blocks.len().div_ceil(PARTS).max(1)).collect();
        let sums = self.run(parts, |part: &[usize]| {
            let mut sum = start();
            for &index in part {
                add(&mut sum, &*self.block(index)?);
            }
            Ok(sum)
        })?;
        let total = sums.into_iter().reduce(|mut total, sum| {
            merge(&mut total, sum);
            total
        });
        Ok(total.unwrap_or_else(start))
    }

    /// Lets each of `blocks` fill its share of `output`, which has `width` items a row.
    pub fn fill<T: Send, R: Send>(
        &self,
        blocks: Range<usize>,
        mut output: &mut [T],
        width: usize,
        fill: impl Fn(&Block, &mut [T]) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let jobs = blocks
            .filter_map(|index| Some((index, output.split_off_mut(..self.counts[index] * width)?)))
            .collect();
        self.run(jobs, |(index, share)| fill(&*self.block(index)?, share))
    }

    /// The error for the first cell of `column` that is `wrong`.
    pub fn first_fault(&self, column: usize, wrong: impl Fn(Cell) -> bool, problem: &str) -> Error {
        for index in 0..self.counts.len() {
            let block = match self.block(index) {
                Ok(block) => block,
                Err(error) => return error,
            };
            if let Some(row) = (0..block.rows()).find(|&row| wrong(block.cell(row, column))) {
                return self.table.fault(&block, row, column, problem);
            }
        }
        Error(format!("a value {problem}")).within(&self.table.schema.source)
    }
}
