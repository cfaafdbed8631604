//! Small blocks that the core's units share.

mod block_ram;
mod delay;
mod pack;
mod selector;
mod tally;

pub use block_ram::BlockRam;
pub(crate) use block_ram::block_width;
pub use delay::{Delay, Replica};
pub use pack::{Pack, Packed};
pub use selector::Selector;
pub use tally::Tally;

/// `count` blocks or signals in their default state.
pub(crate) fn several<T: Default>(count: usize) -> Vec<T> {
    std::iter::repeat_with(T::default).take(count).collect()
}

/// Builds a block from the fields given, with those after the `;` in their default state.
macro_rules! block {
    ($($field:ident: $value:expr),* ; $($plain:ident),* $(,)?) => {
        Self { $($field: $value,)* $($plain: Default::default(),)* }
    };
}
pub(crate) use block;
