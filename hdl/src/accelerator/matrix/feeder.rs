//! Brings the words of `A` to one row of the array.

use super::sequencer::Step;
use crate::Config;
use crate::parts::{Packed, Replica, block, several};
use crate::prelude::*;

/// A shift register as wide as a line, whose first cell is the row's next operand.
///
/// For `A B` it loads a whole line of its own row once in every `width` cycles. For `A'B` it takes
/// its own word from every line, as far from the first cell as the row runs behind.
#[derive(LogicBlock)]
pub struct Feeder {
    pub clock: Signal<In, Clock>,
    /// Comes a cycle before its line.
    pub step: Signal<In, Step>,
    /// The step for the next row.
    pub onward: Signal<Out, Step>,
    pub line: Signal<In, Packed>,
    pub operand: Signal<Out, Bits<16>>,
    row: Constant<Bits<4>>,
    lower: Constant<Bits<8>>,
    upper: Constant<Bits<8>>,
    current: Replica<Step>,
    feeding: DFF<Bit>,
    loads: Vec<Replica<Bit>>,
    cells: Vec<DFF<Bits<16>>>,
    fed: DFF<Bits<16>>,
}

impl Feeder {
    pub fn new(config: &Config, row: usize) -> Self {
        let bit = |lane: usize| Constant::new((16 * (lane % config.width())).to_bits());
        block!(row: Constant::new(row.to_bits()), lower: bit(row), upper: bit(config.rows() + row),
            loads: several(config.width()), cells: several(config.width());
            clock, step, onward, line, operand, current, feeding, fed)
    }
}

impl Logic for Feeder {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, current, feeding, fed);
        self.current.d.next = self.step.val();
        // Every row takes its word of a transposed line at once.
        self.onward.next = self.step.val();
        self.onward.next.load = self.current.q.val().load;
        self.onward.next.feed = self.current.q.val().feed;

        for j in 0..self.cells.len() {
            self.cells[j].clock.next = self.clock.val();
            self.cells[j].d.next = self.line.val().get_bits::<16>(16 * j);
            self.loads[j].clock.next = self.clock.val();
            self.loads[j].d.next = self.step.val().load;
        }
        for j in 1..self.cells.len() {
            if !self.loads[j - 1].q.val() {
                self.cells[j - 1].d.next = self.cells[j].q.val();
            }
        }
        for j in 0..self.cells.len() {
            if self.current.q.val().insert && (self.row.val().index() == j) {
                self.cells[j].d.next = self.line.val().get_bits::<16>(self.lower.val().index());
                if self.current.q.val().upper {
                    self.cells[j].d.next = self.line.val().get_bits::<16>(self.upper.val().index());
                }
            }
        }

        self.feeding.d.next = self.current.q.val().feed;
        self.fed.d.next = 0.into();
        if self.feeding.q.val() {
            self.fed.d.next = self.cells[0].q.val();
        }
        self.operand.next = self.fed.q.val();
    }
}
