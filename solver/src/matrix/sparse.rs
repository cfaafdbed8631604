//! Sparse matrices in sliced ELLPACK form (SELL-C-sigma: Kreutzer et al., 2014).
//!
//! Rows of like length are stored side by side, so a product has few branches and independent sums.
//! `A'` is stored as well, so that neither product scatters.

use gradless_core::Result;
use multiversion::multiversion;
use rayon::prelude::*;

use super::{MAX_SIDE, Side};

/// Rows in a slice.
const HEIGHT: usize = 4;
/// Rows that are sorted by length together.
const WINDOW: usize = 2048;
/// The typical length of a row past which `A'A` costs too much to try.
const SHORT_ROW: usize = 16;
/// Multiplications that are worth sharing among threads.
const SHARED: usize = 1 << 17;

/// One entry from each row of a slice. Shorter rows are padded with zeros.
#[derive(Clone, Copy, Debug, Default)]
struct Across {
    values: [f64; HEIGHT],
    columns: [u32; HEIGHT],
}

#[derive(Clone, Debug)]
struct Slice {
    /// Counted from the window's first. A padding row has a number past its last.
    rows: [u16; HEIGHT],
    length: u32,
}

#[derive(Clone, Debug)]
struct Window {
    slices: Vec<Slice>,
    entries: Vec<Across>,
}

impl Window {
    fn new(rows: &[&[(u32, f64)]]) -> Self {
        let row = |index: u16| rows.get(usize::from(index)).copied().unwrap_or_default();
        let mut order: Vec<u16> = (0..rows.len().next_multiple_of(HEIGHT) as u16).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(row(index).len()));
        let (mut slices, mut entries) = (Vec::new(), Vec::new());
        for &rows in order.as_chunks::<HEIGHT>().0 {
            let length = row(rows[0]).len();
            slices.push(Slice { rows, length: length as u32 });
            entries.extend((0..length).map(|at| {
                let across = rows.map(|index| row(index).get(at).copied().unwrap_or_default());
                Across { values: across.map(|entry| entry.1), columns: across.map(|entry| entry.0) }
            }));
        }
        Self { slices, entries }
    }

    fn slices(&self) -> impl Iterator<Item = ([u16; HEIGHT], &[Across])> {
        let mut rest = &self.entries[..];
        self.slices.iter().map(move |slice| {
            (slice.rows, rest.split_off(..slice.length as usize).expect("a slice's entries"))
        })
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn multiply<const N: usize>(window: &Window, x: &[[f64; N]], out: &mut [[f64; N]]) {
    for (rows, entries) in window.slices() {
        let mut sums = [[0.0; N]; HEIGHT];
        for Across { values, columns } in entries {
            for i in 0..HEIGHT {
                let x = &x[columns[i] as usize];
                sums[i] = std::array::from_fn(|lane| sums[i][lane] + values[i] * x[lane]);
            }
        }
        for (row, sum) in rows.into_iter().zip(sums) {
            if let Some(out) = out.get_mut(usize::from(row)) {
                *out = sum;
            }
        }
    }
}

/// A matrix, row by row.
#[derive(Clone, Debug)]
struct Rows {
    count: usize,
    stored: usize,
    windows: Vec<Window>,
}

impl Rows {
    fn new(count: usize, mut entries: Vec<(u32, (u32, f64))>) -> Self {
        entries.sort_by_key(|&(row, (column, _))| (row, column));
        entries.dedup_by(|(row, (column, value)), (kept_row, (kept_column, sum))| {
            let repeated = (row, column) == (kept_row, kept_column);
            *sum += if repeated { *value } else { 0.0 };
            repeated
        });
        entries.retain(|(_, (_, value))| *value != 0.0);
        let (numbers, cells): (Vec<u32>, Vec<(u32, f64)>) = entries.into_iter().unzip();
        let mut at = 0;
        let mut next_row = |row: usize| {
            let from = at;
            at += numbers[from..].iter().take_while(|&&number| number as usize == row).count();
            &cells[from..at]
        };
        let window =
            |first| Window::new(&(first..count.min(first + WINDOW)).map(&mut next_row).collect::<Vec<_>>());
        Self { count, stored: cells.len(), windows: (0..count).step_by(WINDOW).map(window).collect() }
    }

    /// Each row's number and entries.
    fn each(&self) -> impl Iterator<Item = (usize, impl Iterator<Item = (usize, f64)> + Clone)> {
        self.windows.iter().enumerate().flat_map(|(index, window)| {
            window.slices().flat_map(move |(rows, entries)| {
                (0..HEIGHT).map(move |i| {
                    let cells = entries.iter().map(move |at| (at.columns[i] as usize, at.values[i]));
                    (index * WINDOW + usize::from(rows[i]), cells.filter(|(_, value)| *value != 0.0))
                })
            })
        })
    }
}

/// A matrix of which only the entries other than zero are stored.
#[derive(Clone, Debug)]
pub struct Sparse {
    rows: Rows,
    columns: Rows,
}

impl Sparse {
    /// From rows and columns, counted from 0, and values. Values for the same place are added.
    pub fn new(rows: usize, cols: usize, entries: &[(usize, usize, f64)]) -> Result<Self> {
        ensure!(rows.max(cols) <= MAX_SIDE, "a {rows} x {cols} matrix; the limit is {MAX_SIDE} a side");
        for &(i, j, _) in entries {
            ensure!(i < rows && j < cols, "the entry ({i}, {j}) is outside a {rows} x {cols} matrix");
        }
        Ok(Self::of(rows, cols, entries.iter().copied()))
    }

    pub(crate) fn of(rows: usize, cols: usize, entries: impl Iterator<Item = (usize, usize, f64)>) -> Self {
        let present = entries.filter(|entry| entry.2 != 0.0);
        let by_row: Vec<_> = present.map(|(i, j, value)| (i as u32, (j as u32, value))).collect();
        let by_column = by_row.iter().map(|&(i, (j, value))| (j, (i, value))).collect();
        Self { columns: Rows::new(cols, by_column), rows: Rows::new(rows, by_row) }
    }

    pub(crate) fn dim(&self) -> (usize, usize) {
        (self.rows.count, self.columns.count)
    }

    pub(crate) fn stored(&self) -> usize {
        self.rows.stored
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        self.rows.each().flat_map(|(i, cells)| cells.map(move |(j, value)| (i, j, value)))
    }

    pub(crate) fn map(&self, f: impl Fn(usize, usize, f64) -> f64) -> Self {
        Self::of(
            self.rows.count,
            self.columns.count,
            self.entries().map(|(i, j, value)| (i, j, f(i, j, value))),
        )
    }

    pub(crate) fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows }
    }

    /// `A'A`, if the rows are short and it has no more entries than `A` and `A'` together.
    pub(crate) fn gram(&self) -> Option<Self> {
        let pairs: usize = self.rows.each().map(|(_, cells)| cells.count().pow(2)).sum();
        if pairs > SHORT_ROW * self.stored() {
            return None;
        }
        let (rows, cols) = self.dim();
        let mut by_row = vec![None; rows.next_multiple_of(HEIGHT)];
        self.rows.each().for_each(|(i, cells)| by_row[i] = Some(cells));
        // Gustavson's method: each row of the product gathers in `sums`.
        let (mut sums, mut touched, mut entries) = (vec![0.0; cols], Vec::new(), Vec::new());
        for (j, column) in self.columns.each() {
            for (i, left) in column {
                for (k, right) in by_row[i].clone().into_iter().flatten() {
                    if sums[k] == 0.0 {
                        touched.push(k);
                    }
                    sums[k] += left * right;
                }
            }
            entries.extend(touched.drain(..).map(|k| (j, k, std::mem::take(&mut sums[k]))));
            if entries.len() > 2 * self.stored() {
                return None;
            }
        }
        Some(Self::of(cols, cols, entries.into_iter()))
    }

    pub(crate) fn apply<const N: usize>(&self, side: Side, x: &[f64]) -> Vec<f64> {
        let matrix = if side == Side::Plain { &self.rows } else { &self.columns };
        let mut out = vec![[0.0; N]; matrix.count];
        let work = |(window, out)| multiply(window, x.as_chunks::<N>().0, out);
        if matrix.stored * N < SHARED {
            matrix.windows.iter().zip(out.chunks_mut(WINDOW)).for_each(work);
        } else {
            matrix.windows.par_iter().zip(out.par_chunks_mut(WINDOW)).for_each(work);
        }
        out.into_flattened()
    }
}
