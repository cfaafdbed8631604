//! Finds the centre and scale of columns of numbers.
//!
//! Each number is held within fences and rounded to a grid between them. The sums of those whole
//! numbers are exact, so no split of the rows into blocks, threads or processes changes a bit.

use super::kernels::{along_strip, byte_moments, grid_point, moments};
use super::survey::Survey;
use crate::Result;
use crate::table::{Block, Cell, Cells, Rows, strip_length, with_cells};

/// The most steps of the grid between the fences. A step is a power of two.
const STEPS: f64 = 32_768.0;

/// The fences stand this many reaches from the median: eight deviations of a normal column.
const FENCE: f64 = 4.0;

/// A scale is at least a reach over this, which keeps a rare 1 among zeros from becoming huge.
const LARGEST_USUAL: f64 = 4.0;

/// Where most of a column's numbers lie.
#[derive(Clone, Copy)]
pub struct Bulk {
    pub median: f64,
    /// The distance from the median within which lie 95% of the numbers that differ from it.
    pub reach: f64,
}

impl Bulk {
    pub fn of(mut sample: Vec<f64>, survey: &Survey) -> Self {
        fn quantile(values: &mut [f64], percent: usize) -> Option<f64> {
            let index = values.len().checked_sub(1)? * percent / 100;
            Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
        }
        let median = quantile(&mut sample, 50).unwrap_or(survey.low);
        sample.iter_mut().for_each(|x| *x = (*x - median).abs());
        sample.retain(|&distance| distance > 1e-290);
        Self { median, reach: quantile(&mut sample, 95).unwrap_or(survey.high - survey.low) }
    }

    /// The bulk of a column that is known to have no outliers within `low..=high`.
    pub fn spanning((low, high): (f64, f64)) -> Self {
        Self { median: low, reach: high - low }
    }

    pub fn fences(&self, survey: &Survey) -> Fences {
        Fences::new(survey, self.median - FENCE * self.reach, self.median + FENCE * self.reach)
    }

    pub fn least_scale(&self) -> f64 {
        self.reach / LARGEST_USUAL
    }
}

/// The small range that most of many columns span, as pixels do. They share a unit, so a column
/// that barely varies within that range, like a border pixel, should stay small.
pub fn shared_range<'a>(surveys: impl Iterator<Item = &'a Survey>) -> Option<(f64, f64)> {
    const MANY: usize = 32;
    let mut ranges: Vec<_> = surveys.map(|survey| (survey.low, survey.high)).collect();
    ranges.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let middle = *ranges.get(ranges.len() / 2).filter(|_| ranges.len() >= MANY)?;
    let sharing = ranges.iter().filter(|&&range| range == middle).count();
    let is_pixel_range = middle.0 == 0.0 && (1.0..=255.0).contains(&middle.1);
    (is_pixel_range && 2 * sharing > ranges.len()).then_some(middle)
}

/// The range that numbers are held within while they are summed.
#[derive(Clone, Copy, Default)]
pub struct Fences {
    low: f64,
    high: f64,
    /// Grid points for each unit.
    density: f64,
    /// Whether some of the column lies outside.
    clips: bool,
}

impl Fences {
    fn new(survey: &Survey, low: f64, high: f64) -> Self {
        const EXPONENT: u64 = 0x7ff << 52;
        let (low, high) = (low.max(survey.low), high.min(survey.high));
        let density =
            if high > low { f64::from_bits((STEPS / (high - low)).to_bits() & EXPONENT) } else { 1.0 };
        Self { low, high, density, clips: low > survey.low || high < survey.high }
    }

    /// Fences that take in the whole column.
    pub fn around(survey: &Survey) -> Self {
        Self::new(survey, survey.low, survey.high)
    }
}

#[derive(Clone, Copy, Default)]
struct Sums {
    count: u128,
    points: u128,
    squares: u128,
}

impl Sums {
    fn add(&mut self, count: usize, points: f64, squares: f64) {
        self.count += count as u128;
        self.points += points as i64 as u128;
        self.squares += squares as i64 as u128;
    }
}

/// The total of a column's places in a strip.
fn total<T: Copy + Into<f64>>(strip: &[T], column: usize, width: usize) -> f64 {
    strip[column..].iter().step_by(width).map(|&sum| sum.into()).sum()
}

/// Each plain column's sums of grid points and of their squares.
fn sweep(block: &Block, fences: &[Option<Fences>]) -> Vec<(f64, f64)> {
    let (width, length) = (block.width, strip_length(block.width));
    let fences_of = |column: usize| fences[column].unwrap_or_default();
    if let Cells::Bytes(cells) = &block.cells
        && (0..width).all(|column| !fences_of(column).clips)
    {
        // Bytes lie on the grid already, so integer sums give the very same result.
        let (mut sums, mut squares) = (vec![0; length], vec![0; length]);
        byte_moments(cells, &mut sums, &mut squares);
        let on_grid = |column| {
            let (Fences { low, density, .. }, rows) = (fences_of(column), block.rows() as f64);
            let (sum, square) = (total(&sums, column, width), total(&squares, column, width));
            ((sum - rows * low) * density, (square - 2.0 * low * sum + rows * low * low) * density * density)
        };
        return (0..width).map(on_grid).collect();
    }
    let parameter = |get: fn(Fences) -> f64| along_strip(width, |column| get(fences_of(column)));
    let (low, high, density) = (parameter(|f| f.low), parameter(|f| f.high), parameter(|f| f.density));
    let (mut points, mut squares) = (vec![0.0; length], vec![0.0; length]);
    with_cells!(block, cells => moments(cells, &low, &high, &density, &mut points, &mut squares));
    (0..width).map(|column| (total(&points, column, width), total(&squares, column, width))).collect()
}

/// Adds a block to the sums of each column that has fences.
fn add_block(all: &mut [Sums], block: &Block, fences: &[Option<Fences>]) {
    let swept = sweep(block, fences);
    let fenced = all
        .iter_mut()
        .zip(fences)
        .enumerate()
        .filter_map(|(column, (sums, fences))| Some((column, sums, (*fences)?)));
    let (plain, mut boxed): (Vec<_>, Vec<_>) = fenced.partition(|&(column, ..)| block.is_plain(column));
    for (column, sums, _) in plain {
        sums.add(block.rows(), swept[column].0, swept[column].1);
    }
    for row in 0..block.rows() {
        for (column, sums, fences) in &mut boxed {
            if let Cell::Number(x) = block.cell(row, *column) {
                let point = grid_point(x, fences.low, fences.high, fences.density);
                sums.add(1, point, point * point);
            }
        }
    }
}

/// The mean and standard deviation, within its fences, of each column that has them.
pub fn mean_and_deviation(rows: &Rows, fences: &[Option<Fences>]) -> Result<Vec<(f64, f64)>> {
    let merge = |all: &mut Vec<Sums>, others: Vec<Sums>| {
        for (sums, other) in all.iter_mut().zip(others) {
            sums.count += other.count;
            sums.points += other.points;
            sums.squares += other.squares;
        }
    };
    let all =
        rows.fold(|| vec![Sums::default(); fences.len()], |all, block| add_block(all, block, fences), merge)?;
    let finish = |(sums, fences): (Sums, &Option<Fences>)| {
        let (Fences { low, density, .. }, count) = (fences.unwrap_or_default(), sums.count as f64);
        let spread = (sums.count * sums.squares - sums.points * sums.points) as f64;
        (low + sums.points as f64 / count / density, spread.sqrt() / count / density)
    };
    Ok(all.into_iter().zip(fences).map(finish).collect())
}
