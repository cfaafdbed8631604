//! A wide multiplexer in two pipeline stages.

use super::{block, several};
use crate::prelude::*;

/// `chosen` is the input whose bit of `select` was set two cycles ago, or zero if none was.
#[derive(LogicBlock)]
pub struct Selector<const N: usize> {
    pub clock: Signal<In, Clock>,
    pub inputs: Vec<Signal<In, Bits<N>>>,
    pub select: Signal<In, Bits<16>>,
    pub chosen: Signal<Out, Bits<N>>,
    groups: Vec<DFF<Bits<N>>>,
    merged: DFF<Bits<N>>,
}

impl<const N: usize> Selector<N> {
    pub fn new(inputs: usize) -> Self {
        block!(inputs: several(inputs), groups: several(inputs.div_ceil(4)); clock, select, chosen, merged)
    }
}

impl<const N: usize> Logic for Selector<N> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, merged);
        self.chosen.next = self.merged.q.val();
        self.merged.d.next = 0.into();
        for g in 0..self.groups.len() {
            self.groups[g].clock.next = self.clock.val();
            self.groups[g].d.next = 0.into();
            self.merged.d.next = self.merged.d.val() | self.groups[g].q.val();
        }
        for i in 0..self.inputs.len() {
            if self.select.val().get_bit(i) {
                self.groups[i / 4].d.next = self.groups[i / 4].d.val() | self.inputs[i].val();
            }
        }
    }
}
