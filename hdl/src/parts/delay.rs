//! Pipeline registers.

use super::{block, several};
use crate::prelude::*;

/// `q` is `d`, a fixed number of cycles later.
#[derive(LogicBlock)]
pub struct Delay<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub d: Signal<In, T>,
    pub q: Signal<Out, T>,
    stages: Vec<DFF<T>>,
}

impl<T: Synth> Delay<T> {
    pub fn new(cycles: usize) -> Self {
        block!(stages: several(cycles); clock, d, q)
    }
}

impl<T: Synth> Logic for Delay<T> {
    #[hdl_gen]
    fn update(&mut self) {
        self.q.next = self.d.val();
        for i in 0..self.stages.len() {
            self.stages[i].clock.next = self.clock.val();
            self.stages[i].d.next = self.q.val();
            self.q.next = self.stages[i].q.val();
        }
    }
}

/// A register that synthesis may not merge with its twins, so that each lane has its own copy of
/// a signal that crosses the chip.
#[derive(LogicBlock)]
pub struct Replica<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub d: Signal<In, T>,
    pub q: Signal<Out, T>,
    _bits: usize,
}

impl<T: Synth> Replica<T> {
    /// Holds only the lowest `bits`, since synthesis would not drop the unused ones.
    pub fn low(bits: usize) -> Self {
        block!(_bits: bits; clock, d, q)
    }
}

impl<T: Synth> Default for Replica<T> {
    fn default() -> Self {
        Self::low(T::BITS)
    }
}

impl<T: Synth> Logic for Replica<T> {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.q.connect();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom(format!(
            "reg [{}:0] held = 0;\n(* keep *) always @(posedge clock) held <= d;\nalways @(*) q = held;",
            self._bits - 1
        ))
    }
}
