//! Exact sums and maxima of columns.

use super::super::task::{Kernel, LANES};
use super::memory::{Line, each_lane, pair, set_exact, unpair};
use super::strip::EVEN;
use super::vector::Vector;
use super::{Call, specialise};

/// Lines whose words, or halves of products, sum within 32 bits.
const SPAN: usize = 1 << 14;

#[inline(always)]
pub fn reduce<V: Vector>(call: Call) {
    let (extent, a, b) = (call.task.extent, call.strip(0), call.strip(1));
    let is_square = call.operands[0] == call.operands[1];
    specialise!(call.task.kernel, [Kernel::Sum, Kernel::Max, _], {
        for panel in 0..extent.panels() {
            let a = a.panel(panel);
            let exact = match call.task.kernel {
                Kernel::Sum => sums::<V>(a),
                Kernel::Max => maxima::<V>(a, extent.rows),
                _ if is_square => squares::<V>(a),
                _ => dots::<V>(a, b.panel(panel)),
            };
            if call.task.exact {
                set_exact(&call.memory[call.task.out..], panel, exact);
            } else if extent.cols == 1 {
                call.scalars_out()[0].splat(exact[0] as f32);
            } else {
                call.scalars_out()[panel].set_scalars(each_lane!(lane => exact[lane] as f32));
            }
        }
    });
}

#[inline(always)]
fn sums<V: Vector>(a: &[Line]) -> [i64; LANES] {
    let mut total = [0; LANES];
    for span in a.chunks(SPAN) {
        // Four sums at once hide the adder's latency.
        let (mut sums, (fours, rest)) = ([V::splat(0); 4], span.as_chunks::<4>());
        for lines in fours {
            for (sum, line) in sums.iter_mut().zip(lines) {
                *sum = sum.add(V::load(line).dot(V::splat(pair(1, 1))));
            }
        }
        for line in rest {
            sums[0] = sums[0].add(V::load(line).dot(V::splat(pair(1, 1))));
        }
        let sum = sums[0].add(sums[1]).add(sums[2].add(sums[3])).lanes();
        total = each_lane!(lane => total[lane] + i64::from(sum[lane]));
    }
    total
}

#[inline(always)]
fn maxima<V: Vector>(a: &[Line], rows: usize) -> [i64; LANES] {
    let mut most = V::splat(pair(i16::MIN, i16::MIN));
    for line in &a[..rows / 2] {
        most = most.max_words(V::load(line));
    }
    if let Some(last) = a.get(rows / 2) {
        most = most.max_words(V::load(last).and(V::splat(EVEN)).add(V::splat(pair(0, i16::MIN))));
    }
    let most = most.lanes();
    each_lane!(lane => {
        let [even, odd] = unpair(most[lane]);
        even.max(odd).into()
    })
}

/// A third of the work of [`dots`], unless a sum passes 31 bits.
#[inline(always)]
fn squares<V: Vector>(a: &[Line]) -> [i64; LANES] {
    let (mut sums, (fours, rest)) = ([V::splat(0); 4], a.as_chunks::<4>());
    for lines in fours {
        for (sum, line) in sums.iter_mut().zip(lines) {
            *sum = sum.add_squares(V::load(line));
        }
    }
    for line in rest {
        sums[0] = sums[0].add_squares(V::load(line));
    }
    let ([p, q, r, s], limit) = (sums, V::splat(i32::MAX - 1));
    if !p.max_unsigned(q).max_unsigned(r.max_unsigned(s)).max_unsigned(limit).equals(limit) {
        return dots::<V>(a, a);
    }
    let (first, second) = (p.add(q).lanes(), r.add(s).lanes());
    each_lane!(lane => i64::from(first[lane] as u32) + i64::from(second[lane] as u32))
}

/// A sum of products. Their upper halves sum exactly. Their lower halves sum to under 2^32, so the
/// wrapped total gives the rest.
#[derive(Clone, Copy)]
struct Products<V> {
    wrapped: V,
    upper: V,
}

impl<V: Vector> Products<V> {
    #[inline(always)]
    fn new() -> Self {
        Self { wrapped: V::splat(0), upper: V::splat(0) }
    }

    #[inline(always)]
    fn add(&mut self, a: &Line, b: &Line) {
        let (a, b) = (V::load(a), V::load(b));
        self.wrapped = self.wrapped.add_dot(a, b);
        self.upper = self.upper.add_dot(a.multiply_words(b), V::splat(pair(1, 1)));
    }
}

#[inline(always)]
fn dots<V: Vector>(a: &[Line], b: &[Line]) -> [i64; LANES] {
    let mut total = [0; LANES];
    for (a, b) in a.chunks(SPAN).zip(b.chunks(SPAN)) {
        // Four sums at once hide the multiplier's latency.
        let (mut sums, (a_fours, a_rest), (b_fours, b_rest)) =
            ([Products::<V>::new(); 4], a.as_chunks::<4>(), b.as_chunks::<4>());
        for (a, b) in a_fours.iter().zip(b_fours) {
            for (index, sum) in sums.iter_mut().enumerate() {
                sum.add(&a[index], &b[index]);
            }
        }
        for (a, b) in a_rest.iter().zip(b_rest) {
            sums[0].add(a, b);
        }
        let [p, q, r, s] = sums;
        let wrapped = p.wrapped.add(q.wrapped).add(r.wrapped.add(s.wrapped)).lanes();
        let upper = p.upper.add(q.upper).add(r.upper.add(s.upper)).lanes();
        total = each_lane!(lane => {
            let lower = wrapped[lane].wrapping_sub(upper[lane] << 16) as u32;
            total[lane] + (i64::from(upper[lane]) << 16) + i64::from(lower)
        });
    }
    total
}
