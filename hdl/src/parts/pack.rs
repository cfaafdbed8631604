//! Words side by side on one signal, since rust-hdl cannot index a port of an indexed block.

use super::{block, several};
use crate::prelude::*;
use rust_hdl_core::ast::{VerilogExpression, VerilogStatement};

/// Up to sixteen words, the first in the lowest bits.
pub type Packed = Bits<256>;

/// Wires `words` to `joined`.
#[derive(LogicBlock)]
pub struct Pack {
    pub words: Vec<Signal<In, Bits<16>>>,
    pub joined: Signal<Out, Packed>,
}

impl Pack {
    pub fn new(count: usize) -> Self {
        block!(words: several(count); joined)
    }
}

impl Logic for Pack {
    fn update(&mut self) {
        for (at, word) in self.words.iter().enumerate() {
            self.joined.next.set_bits(16 * at, word.val());
        }
    }

    fn connect(&mut self) {
        self.joined.connect();
    }

    // `hdl_gen` has no syntax for assigning to a slice.
    fn hdl(&self) -> Verilog {
        let slice = |at: usize| VerilogStatement::SliceAssignment {
            base: VerilogExpression::Signal("joined".into()),
            width: 16,
            offset: VerilogExpression::Literal((16 * at).into()),
            replacement: match at < self.words.len() {
                true => VerilogExpression::Signal(format!("words${at}")),
                false => VerilogExpression::Literal(0u32.into()),
            },
        };
        Verilog::Combinatorial((0..16).map(slice).collect())
    }
}
