//! Loops over vectors, on the widest instructions present. Every choice gives the same bits.

use multiversion::multiversion;

/// Values in one pass of a loop: enough independent sums to fill the adders.
const STRIP: usize = 32;
/// Coefficients that are written out for one pass of a loop.
const TILE: usize = 256;
/// Rows or columns whose sums stay in registers together.
const BLOCK: usize = 6;

/// A value for each position in a strip.
type Strip = [f64; STRIP];

/// The lanes' coefficients, repeated far enough for a plain loop to vectorise.
#[inline(always)]
fn tiled<const N: usize>(lanes: [f64; N]) -> [f64; TILE] {
    std::array::from_fn(|at| lanes[at % N])
}

/// `x = a x + b y`, for `N` vectors stored entry after entry.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn combine<const N: usize>(x: &mut [f64], a: [f64; N], y: &[f64], b: [f64; N]) {
    if N == 1 {
        return x.iter_mut().zip(y).for_each(|(x, y)| *x = a[0] * *x + b[0] * y);
    }
    let (a, b) = (tiled(a), tiled(b));
    for (x, y) in x.chunks_mut(TILE).zip(y.chunks(TILE)) {
        x.iter_mut().zip(y).zip(a.iter().zip(&b)).for_each(|((x, y), (a, b))| *x = a * *x + b * y);
    }
}

/// `x = a x`, for `N` vectors stored entry after entry.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn scale<const N: usize>(x: &mut [f64], a: [f64; N]) {
    if N == 1 {
        return x.iter_mut().for_each(|x| *x *= a[0]);
    }
    let a = tiled(a);
    x.chunks_mut(TILE).for_each(|x| x.iter_mut().zip(&a).for_each(|(x, a)| *x *= a));
}

/// The sums of `x y` at each position.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn products(x: &[f64], y: &[f64]) -> Strip {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<STRIP>(), y.as_chunks::<STRIP>());
    let mut sums = [0.0; STRIP];
    for (x, y) in x.iter().zip(y) {
        sums = std::array::from_fn(|i| sums[i] + x[i] * y[i]);
    }
    let mut all = sums;
    all.iter_mut().zip(x_rest.iter().zip(y_rest)).for_each(|(sum, (x, y))| *sum += x * y);
    all
}

/// Adds the positions that are `N` apart, as a tree.
#[inline]
pub fn fold<const N: usize>(mut sums: Strip) -> [f64; N] {
    let mut width = STRIP;
    while width > N {
        width /= 2;
        (0..width).for_each(|i| sums[i] += sums[i + width]);
    }
    std::array::from_fn(|lane| sums[lane])
}

/// The inner product of `x` with each of the rows, which are as long.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn row_dots(rows: &[f64], x: &[f64], out: &mut [f64]) {
    const WIDTH: usize = 16;
    let (strips, rest) = x.as_chunks::<WIDTH>();
    for (row, out) in rows.chunks_exact(x.len()).zip(out) {
        let (row, row_rest) = row.as_chunks::<WIDTH>();
        let mut sums = [0.0; WIDTH];
        for (a, x) in row.iter().zip(strips) {
            sums = std::array::from_fn(|i| sums[i] + a[i] * x[i]);
        }
        let halves: [f64; WIDTH / 2] = std::array::from_fn(|i| sums[i] + sums[i + WIDTH / 2]);
        *out = halves.iter().sum::<f64>() + row_rest.iter().zip(rest).map(|(a, x)| a * x).sum::<f64>();
    }
}

/// Adds each of the rows, times its weight, to `out`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn add_rows(rows: &[f64], weights: &[f64], out: &mut [f64]) {
    let n = out.len();
    let (fours, rest) = weights.as_chunks::<4>();
    for (rows, w) in rows.chunks_exact(4 * n).zip(fours) {
        let [a, b, c, d] = [0, 1, 2, 3].map(|i| &rows[i * n..][..n]);
        for j in 0..n {
            out[j] += (w[0] * a[j] + w[1] * b[j]) + (w[2] * c[j] + w[3] * d[j]);
        }
    }
    for (row, weight) in rows[fours.len() * 4 * n..].chunks_exact(n).zip(rest) {
        out.iter_mut().zip(row).for_each(|(out, a)| *out += weight * a);
    }
}

/// Adds the square of each of the rows to `out`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn add_squares(rows: &[f64], out: &mut [f64]) {
    for row in rows.chunks_exact(out.len()) {
        out.iter_mut().zip(row).for_each(|(out, a)| *out += a * a);
    }
}

/// The product of the rows with `N` vectors `x`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn panel_dots<const N: usize>(rows: &[f64], x: &[[f64; N]], out: &mut [[f64; N]]) {
    let n = x.len();
    for (rows, out) in rows.chunks(BLOCK * n).zip(out.chunks_mut(BLOCK)) {
        // A short block repeats its last row.
        let rows: [_; BLOCK] = std::array::from_fn(|i| &rows[i.min(out.len() - 1) * n..][..n]);
        let mut sums = [[0.0; N]; BLOCK];
        for (j, x) in x.iter().enumerate() {
            for (sum, row) in sums.iter_mut().zip(rows) {
                (0..N).for_each(|lane| sum[lane] += row[j] * x[lane]);
            }
        }
        let all = sums;
        out.copy_from_slice(&all[..out.len()]);
    }
}

/// Adds the product of the transposed rows with `N` vectors `y` to `out`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn panel_add_rows<const N: usize>(rows: &[f64], y: &[[f64; N]], out: &mut [[f64; N]]) {
    const HEIGHT: usize = 16;
    let n = out.len();
    let (blocks, rest) = out.as_chunks_mut::<BLOCK>();
    for (rows, y) in rows.chunks(HEIGHT * n).zip(y.chunks(HEIGHT)) {
        for (index, block) in blocks.iter_mut().enumerate() {
            let mut sums = *block;
            for (i, y) in y.iter().enumerate() {
                for (sum, a) in sums.iter_mut().zip(&rows[i * n + index * BLOCK..][..BLOCK]) {
                    (0..N).for_each(|lane| sum[lane] += a * y[lane]);
                }
            }
            *block = sums;
        }
        for (row, y) in rows.chunks_exact(n).zip(y) {
            for (sum, a) in rest.iter_mut().zip(&row[n - n % BLOCK..]) {
                (0..N).for_each(|lane| sum[lane] += a * y[lane]);
            }
        }
    }
}
