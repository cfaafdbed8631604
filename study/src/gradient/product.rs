//! The matrix product of the backward pass.
//!
//! General routines first copy their operands into panels, which for a small layer costs more than
//! the product. Here the rows are padded to whole vectors once, and read in place.

use pulp::Simd;

/// `out += a b`, where `out` and `b` have rows of `cols` floats, a whole number of vectors.
#[derive(Clone, Copy)]
pub struct Product<'a> {
    pub a: &'a [f32],
    /// The distance between two stored rows of `a`.
    pub stride: usize,
    pub b: &'a [f32],
    pub depth: usize,
    pub cols: usize,
    pub start: Start<'a>,
}

/// What the sums start from.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Zero,
    /// The same row for all.
    Bias(&'a [f32]),
    /// What `out` holds.
    Kept,
}

impl Product<'_> {
    /// Fills `out`. If `TRANSPOSED`, `a` is stored with a column for each row of `out`.
    #[inline(always)]
    pub fn run<S: Simd, const TRANSPOSED: bool>(self, simd: S, out: &mut [f32]) {
        let out = S::as_mut_simd_f32s(out).0;
        let vectors = self.cols / S::F32_LANES;
        for first in (0..vectors - vectors % 2).step_by(2) {
            self.panel::<S, TRANSPOSED, 2>(simd, out, first);
        }
        if vectors % 2 == 1 {
            self.panel::<S, TRANSPOSED, 1>(simd, out, vectors - 1);
        }
    }

    /// Fills `WIDE` vectors of every row, as many rows at a time as the registers hold.
    #[inline(always)]
    fn panel<S: Simd, const TRANSPOSED: bool, const WIDE: usize>(
        self,
        simd: S,
        out: &mut [S::f32s],
        first: usize,
    ) {
        let (rows, mut row) = (out.len() * S::F32_LANES / self.cols, 0);
        while row < rows {
            row += match rows - row {
                8.. if S::REGISTER_COUNT >= 32 => self.block::<S, TRANSPOSED, 8, WIDE>(simd, out, row, first),
                6.. => self.block::<S, TRANSPOSED, 6, WIDE>(simd, out, row, first),
                4.. => self.block::<S, TRANSPOSED, 4, WIDE>(simd, out, row, first),
                _ => self.block::<S, TRANSPOSED, 1, WIDE>(simd, out, row, first),
            };
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "loops of fixed length keep the sums in registers")]
    fn block<S: Simd, const TRANSPOSED: bool, const TALL: usize, const WIDE: usize>(
        self,
        simd: S,
        out: &mut [S::f32s],
        row: usize,
        first: usize,
    ) -> usize {
        let Self { a, stride, depth, .. } = self;
        let (b, vectors) = (S::as_simd_f32s(self.b).0, self.cols / S::F32_LANES);
        let mut sums = [[simd.splat_f32s(0.0); WIDE]; TALL];
        let mut lines = [a; TALL];
        for i in 0..TALL {
            match self.start {
                Start::Zero => {}
                Start::Bias(bias) => sums[i].copy_from_slice(&S::as_simd_f32s(bias).0[first..][..WIDE]),
                Start::Kept => sums[i].copy_from_slice(&out[(row + i) * vectors + first..][..WIDE]),
            }
            if !TRANSPOSED {
                lines[i] = &a[(row + i) * stride..][..depth];
            }
        }
        for k in 0..depth {
            let right = &b[k * vectors + first..][..WIDE];
            let column = if TRANSPOSED { &a[k * stride + row..][..TALL] } else { a };
            for i in 0..TALL {
                let left = simd.splat_f32s(if TRANSPOSED { column[i] } else { lines[i][k] });
                for j in 0..WIDE {
                    sums[i][j] = simd.mul_add_e_f32s(left, right[j], sums[i][j]);
                }
            }
        }
        for i in 0..TALL {
            out[(row + i) * vectors + first..][..WIDE].copy_from_slice(&sums[i]);
        }
        TALL
    }
}

/// `sum += factor row`, for rows of whole vectors.
#[inline(always)]
pub fn add_multiple<S: Simd>(simd: S, sum: &mut [f32], factor: f32, row: &[f32]) {
    let factor = simd.splat_f32s(factor);
    for (sum, &part) in S::as_mut_simd_f32s(sum).0.iter_mut().zip(S::as_simd_f32s(row).0) {
        *sum = simd.mul_add_e_f32s(factor, part, *sum);
    }
}
