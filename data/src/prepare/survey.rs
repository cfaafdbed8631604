//! The first pass over the rows: what kinds of cell each column holds, and in what range.

use super::kernels::extremes;
use crate::Result;
use crate::table::{Block, Cell, Rows, with_cells};

/// What one column holds.
#[derive(Clone, Copy, Debug)]
pub struct Survey {
    pub numbers: usize,
    /// Cells of text, apart from the marks that a column of numbers takes as missing.
    pub texts: usize,
    pub missing: usize,
    pub low: f64,
    pub high: f64,
}

impl Survey {
    const EMPTY: Self =
        Self { numbers: 0, texts: 0, missing: 0, low: f64::INFINITY, high: f64::NEG_INFINITY };

    /// Surveys `columns`, in that order.
    pub fn of(rows: &Rows, columns: &[usize]) -> Result<Vec<Self>> {
        rows.fold(
            || vec![Self::EMPTY; columns.len()],
            |surveys, block| Self::add_block(surveys, block, columns),
            |surveys, others| surveys.iter_mut().zip(others).for_each(|(survey, other)| survey.merge(other)),
        )
    }

    fn add_block(surveys: &mut [Self], block: &Block, columns: &[usize]) {
        // The vector loop passes over boxed cells, so counting those is all that most blocks need besides.
        let counts = block.boxed_columns().first().and_then(|_| block.count_boxed());
        let is_swept = |column: usize| block.is_plain(column) || counts.is_some() && column < block.width;
        let any_swept = columns.iter().any(|&column| is_swept(column));
        let ranges =
            if any_swept { with_cells!(block, cells => extremes(cells, block.width)) } else { Vec::new() };
        let (swept, mut boxed): (Vec<_>, Vec<_>) =
            surveys.iter_mut().zip(columns.iter().copied()).partition(|&(_, column)| is_swept(column));
        for (survey, column) in swept {
            let ((texts, missing), (low, high)) =
                (counts.as_ref().map_or((0, 0), |counts| counts[column]), ranges[column]);
            survey.merge(Self { numbers: block.rows() - texts - missing, texts, missing, low, high });
        }
        for row in 0..block.rows() {
            for &mut (ref mut survey, column) in &mut boxed {
                match block.cell(row, column).among_numbers() {
                    Cell::Missing => survey.missing += 1,
                    Cell::Text(_) => survey.texts += 1,
                    Cell::Number(x) => {
                        survey.numbers += 1;
                        survey.widen(x, x);
                    }
                }
            }
        }
    }

    fn widen(&mut self, low: f64, high: f64) {
        // Adding zero turns -0 into 0, so that the order of the rows cannot show.
        (self.low, self.high) = (self.low.min(low + 0.0), self.high.max(high + 0.0));
    }

    fn merge(&mut self, other: Self) {
        self.numbers += other.numbers;
        self.texts += other.texts;
        self.missing += other.missing;
        self.widen(other.low, other.high);
    }

    /// Whether the numbers differ by enough to scale them.
    pub fn varies(&self) -> bool {
        self.high - self.low > 1e-290
    }
}

/// The most rows in a sample.
pub const SAMPLE_ROWS: usize = 512;

/// Gathers each of `columns` from a few hundred rows spread over the table, in the rows' order.
/// Which rows depends only on how many there are.
pub fn sample<T: Default + Clone>(
    rows: &Rows,
    columns: &[usize],
    add: impl Fn(&mut T, Cell),
) -> Result<Vec<T>> {
    let (total, mut samples) = (rows.len(), vec![T::default(); columns.len()]);
    let size = if columns.is_empty() { 0 } else { total.min(SAMPLE_ROWS) };
    // One row from each stretch, at a scattered place, so that a periodic file cannot hide.
    let pick = |stretch: usize| {
        let (start, end) = (stretch * total / size, (stretch + 1) * total / size);
        start + ((stretch as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24) as usize % (end - start)
    };
    let (mut picks, mut first) = ((0..size).map(pick).peekable(), 0);
    for (index, &count) in rows.counts.iter().enumerate() {
        let picked: Vec<_> = std::iter::from_fn(|| picks.next_if(|&row| row < first + count)).collect();
        if !picked.is_empty() {
            let block = rows.block(index)?;
            for (sample, &column) in samples.iter_mut().zip(columns) {
                picked.iter().for_each(|row| add(sample, block.cell(row - first, column)));
            }
        }
        first += count;
    }
    Ok(samples)
}
