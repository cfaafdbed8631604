//! The vector kernels, each written once over [`Vector`].
//!
//! Everything here is inlined into a function that enables one instruction set. A closure or an
//! iterator adapter that is not inlined would lose that, so vector code keeps to plain loops.
#![allow(unsafe_code, reason = "vector intrinsics, and the memory that threads share")]

mod bound;
mod gather;
mod instruction_set;
mod map;
mod memory;
mod peak;
mod product;
mod reduce;
mod scalars;
mod strip;
mod tile;
mod transpose;
mod vector;

pub use gather::Gather;
pub use instruction_set::InstructionSet;
use instruction_set::Job;
pub use memory::{Line, Memory, exact, pair};
use strip::Strip;
use vector::Vector;

use super::task::{Kernel, LANES, ScalarStep, Task};

/// Repeats `$body` for each pattern, so that a loop inside it is compiled without the choice.
macro_rules! specialise {
    ($value:expr, [$($pattern:pat),*], $body:expr) => {
        match $value {
            $($pattern => $body,)*
        }
    };
}
use specialise;

/// Tasks to run in order. The result is the number of saturations.
pub struct Tasks<'a> {
    pub memory: &'a [Line],
    pub tasks: &'a [Task],
    pub operands: &'a [usize],
    pub steps: &'a [ScalarStep],
    /// Room for the longest row of scalars, in whole lines.
    pub scratch: &'a mut [f32],
}

/// A task with its buffers.
#[derive(Clone, Copy)]
struct Call<'a> {
    memory: &'a [Line],
    task: &'a Task,
    operands: &'a [usize],
}

impl<'a> Call<'a> {
    #[inline(always)]
    fn lines(self, operand: usize, lines: usize) -> &'a [Line] {
        &self.memory[self.operands[operand]..][..lines]
    }

    #[inline(always)]
    fn scalars(self, operand: usize, panel: usize) -> [f32; LANES] {
        self.memory[self.operands[operand] + panel].scalars()
    }

    #[inline(always)]
    fn strip(self, operand: usize) -> Strip<'a> {
        Strip::new(self.memory, self.operands[operand], self.task.extent)
    }

    #[inline(always)]
    fn out(self) -> Strip<'a> {
        Strip::new(self.memory, self.task.out, self.task.extent)
    }

    #[inline(always)]
    fn scalars_out(self) -> &'a [Line] {
        &self.memory[self.task.out..][..self.task.extent.panels()]
    }
}

/// A kernel as a function of its own, which keeps its loops in registers and names it in a profile.
macro_rules! outlined {
    ($name:ident, $kernel:ident :: $function:ident, $call:expr) => {{
        struct $name<'a>(Call<'a>);
        impl Job for $name<'_> {
            #[inline(always)]
            fn run<V: Vector>(self) -> u64 {
                $kernel::$function::<V>(self.0)
            }
        }
        V::enter($name($call))
    }};
}

impl Job for Tasks<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) -> u64 {
        let mut saturations = 0;
        for task in self.tasks {
            if task.kernel == Kernel::Scalars {
                scalars::run::<V>(self.memory, &self.steps[task.operands.clone()]);
                continue;
            }
            let call = Call { memory: self.memory, task, operands: &self.operands[task.operands.clone()] };
            match task.kernel {
                Kernel::Product { .. } if task.exact => {
                    saturations += outlined!(ExactProduct, product::exact_product, call)
                }
                Kernel::Product { .. } => saturations += outlined!(Product, product::product, call),
                Kernel::Map { .. } => saturations += outlined!(Map, map::map, call),
                Kernel::Mirror | Kernel::Transpose { .. } => {
                    saturations += outlined!(Transpose, transpose::transpose, call)
                }
                Kernel::Select => map::select::<V>(call),
                Kernel::Bound => bound::bound::<V>(call),
                Kernel::Sum | Kernel::Max | Kernel::Dot => reduce::reduce::<V>(call),
                Kernel::Join => scalars::join(call),
                Kernel::Fold(fold) => scalars::fold(call, fold, self.scratch),
                Kernel::Scalar { .. } | Kernel::Scalars => unreachable!("a plan makes steps of scalar tasks"),
            }
        }
        saturations
    }
}
