//! Counts the results of a line that saturated.

use super::{block, several};
use crate::prelude::*;

/// `count` is how many `words` lay at a rail four cycles ago, among those that `counted` named a
/// cycle after that.
#[derive(LogicBlock)]
pub struct Tally {
    pub clock: Signal<In, Clock>,
    pub words: Vec<Signal<In, Bits<16>>>,
    pub counted: Signal<In, Bits<16>>,
    pub count: Signal<Out, Bits<6>>,
    at_rail: Vec<DFF<Bit>>,
    wanted: Vec<DFF<Bit>>,
    groups: Vec<DFF<Bits<6>>>,
    total: DFF<Bits<6>>,
}

impl Tally {
    pub fn new(width: usize) -> Self {
        block!(words: several(width), at_rail: several(width), wanted: several(width),
            groups: several(width.div_ceil(4)); clock, counted, count, total)
    }
}

impl Logic for Tally {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, total);
        self.count.next = self.total.q.val();
        self.total.d.next = 0.into();
        for g in 0..self.groups.len() {
            self.groups[g].clock.next = self.clock.val();
            self.groups[g].d.next = 0.into();
            self.total.d.next = self.total.d.val() + self.groups[g].q.val();
        }
        for j in 0..self.words.len() {
            self.at_rail[j].clock.next = self.clock.val();
            self.at_rail[j].d.next = (self.words[j].val() == 0x7fff) || (self.words[j].val() == 0x8000);
            self.wanted[j].clock.next = self.clock.val();
            self.wanted[j].d.next = self.at_rail[j].q.val() && self.counted.val().get_bit(j);
            self.groups[j / 4].d.next = self.groups[j / 4].d.val() + self.wanted[j].q.val();
        }
    }
}
