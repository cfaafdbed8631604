//! Cuts the accelerator's replies down to the size of the request.

use super::{Order, Script, Status};
use crate::prelude::*;
use crate::setting::{Setting, constant};

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    Idle,
    Await,
    Status,
    Weigh,
    Pass,
    Done,
}

/// Writes the status, then of each row of replies the entries that belong to a right-hand side.
#[derive(LogicBlock, Default)]
pub struct Responses {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub order: Signal<In, Order>,
    pub ordered: Signal<In, Bit>,
    pub answered: Signal<Out, Bit>,
    pub replies: StreamIn<Word>,
    pub packets: StreamOut<Word>,
    phase: DFF<Phase>,
    /// A word holds one scalar, or two entries of x.
    scalar_rows_left: DFF<Bits<2>>,
    row: DFF<Bits<16>>,
    side: DFF<Bits<8>>,
    next_side: Signal<Local, Bits<8>>,
    wanted: DFF<Bit>,
    closes: DFF<Bit>,
    solved: Signal<Local, Bit>,
    max_cols: Setting<Bits<16>>,
    max_sides: Setting<Bits<8>>,
}

impl Responses {
    pub fn new(script: &Script) -> Self {
        let (max_cols, max_sides) = (constant(script.cols as u64), constant(script.config.width() as u64));
        Self { max_cols, max_sides, ..Self::default() }
    }
}

impl Logic for Responses {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, scalar_rows_left, row, side, wanted, closes);
        self.answered.next = self.phase.q.val() == Phase::Done;
        self.solved.next = self.order.val().status == Status::Solved;
        self.next_side.next = self.side.q.val() + 2;
        if self.scalar_rows_left.q.val().any() {
            self.next_side.next = self.side.q.val() + 1;
        }
        self.replies.ready.next = false;
        self.packets.valid.next = false;
        self.packets.data.next = self.replies.data.val();
        self.packets.last.next = self.closes.q.val();

        match self.phase.q.val() {
            Phase::Idle => {
                self.scalar_rows_left.d.next = 2.into();
                self.row.d.next = 1.into();
                self.side.d.next = 0.into();
                if self.ordered.val() {
                    self.phase.d.next = Phase::Await;
                }
            }
            Phase::Await => {
                if self.replies.valid.val() || !self.solved.val() {
                    self.phase.d.next = Phase::Status;
                }
            }
            Phase::Status => {
                self.packets.valid.next = true;
                self.packets.data.next = bit_cast::<32, 3>(self.order.val().status.into());
                self.packets.last.next = !self.solved.val();
                if self.packets.ready.val() {
                    self.phase.d.next = Phase::Done;
                    if self.solved.val() {
                        self.phase.d.next = Phase::Weigh;
                    }
                }
            }
            Phase::Weigh => {
                self.wanted.d.next = (self.side.q.val() < self.order.val().sides)
                    && (self.row.q.val() <= self.order.val().cols);
                self.closes.d.next = !self.scalar_rows_left.q.val().any()
                    && (self.row.q.val() == self.order.val().cols)
                    && (self.next_side.val() >= self.order.val().sides);
                self.phase.d.next = Phase::Pass;
            }
            Phase::Pass => {
                self.packets.valid.next = self.replies.valid.val() && self.wanted.q.val();
                self.replies.ready.next = self.packets.ready.val();
                if self.replies.valid.val() && self.packets.ready.val() {
                    self.side.d.next = self.next_side.val();
                    self.phase.d.next = Phase::Weigh;
                    if self.next_side.val() == self.max_sides.val() {
                        self.side.d.next = 0.into();
                        if self.scalar_rows_left.q.val().any() {
                            self.scalar_rows_left.d.next = self.scalar_rows_left.q.val() - 1;
                        } else if self.row.q.val() == self.max_cols.val() {
                            self.phase.d.next = Phase::Done;
                        } else {
                            self.row.d.next = self.row.q.val() + 1;
                        }
                    }
                }
            }
            Phase::Done => self.phase.d.next = Phase::Idle,
        }
        if self.reset.val() {
            self.phase.d.next = Phase::Idle;
        }
    }
}
