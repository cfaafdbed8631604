//! Multiply-adds and nothing else, as the yardstick for the product kernel.

use std::hint::black_box;

use super::super::task::LANES;
use super::Job;
use super::vector::Vector;

/// So many rounds over registers. The result is the number of multiply-adds.
pub struct Peak(pub u64);

impl Peak {
    #[inline(always)]
    fn on<V: Vector, const SUMS: usize>(self) -> u64 {
        let (mut sums, factor) = ([V::splat(0); SUMS], V::splat(black_box(3)));
        for sum in &mut sums {
            *sum = V::splat(black_box(5));
        }
        for _ in 0..self.0 {
            for sum in &mut sums {
                // Feeding the sum back keeps the compiler from lifting the product out of the loop.
                *sum = sum.add_dot(*sum, factor);
            }
        }
        for sum in sums {
            black_box(sum.lanes());
        }
        self.0 * (SUMS * 2 * LANES) as u64
    }
}

impl Job for Peak {
    #[inline(always)]
    fn run<V: Vector>(self) -> u64 {
        if V::MANY_REGISTERS { self.on::<V, 16>() } else { self.on::<V, 7>() }
    }
}
