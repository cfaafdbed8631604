//! One word of every line.

use super::decoder::Pages;
use crate::Config;
use crate::parts::{BlockRam, Packed, Replica, Selector, block, several};
use crate::prelude::*;

/// One unit's side of a lane.
#[derive(LogicBlock)]
struct Side {
    pub clock: Signal<In, Clock>,
    pub port: LanePort,
    pub read: Vec<Signal<In, Bits<16>>>,
    pub written: Signal<Out, Bits<16>>,
    pub writes: Signal<Out, Bits<16>>,
    held: DFF<Bits<16>>,
    writing: Replica<Bits<16>>,
    a_reading: Replica<Bits<16>>,
    b_reading: Replica<Bits<16>>,
    a: Selector<16>,
    b: Selector<16>,
}

impl Side {
    fn new(pages: usize) -> Self {
        block!(read: several(pages), writing: Replica::low(pages), a_reading: Replica::low(pages),
            b_reading: Replica::low(pages), a: Selector::new(pages), b: Selector::new(pages);
            clock, port, written, writes, held)
    }
}

impl Logic for Side {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, held, writing, a_reading, b_reading, a, b);
        self.held.d.next = self.port.word.val();
        self.written.next = self.held.q.val();
        self.writing.d.next = 0.into();
        if self.port.store.val() {
            self.writing.d.next = self.port.pages.val().write;
        }
        self.writes.next = self.writing.q.val();

        self.a_reading.d.next = self.port.pages.val().a;
        self.b_reading.d.next = self.port.pages.val().b;
        self.a.select.next = self.a_reading.q.val();
        self.b.select.next = self.b_reading.q.val();
        for p in 0..self.read.len() {
            self.a.inputs[p].next = self.read[p].val();
            self.b.inputs[p].next = self.read[p].val();
        }
        self.port.a.next = self.a.chosen.val();
        self.port.b.next = self.b.chosen.val();
    }
}

/// A block RAM for each page, and both units' sides of them.
#[derive(LogicBlock)]
pub struct MemoryLane {
    pub clock: Signal<In, Clock>,
    pub matrix_addresses: Signal<In, Packed>,
    pub vector_addresses: Signal<In, Packed>,
    pub matrix: LanePort,
    pub vector: LanePort,
    matrix_side: Side,
    vector_side: Side,
    banks: Vec<BlockRam<16>>,
}

/// What a unit exchanges with a lane.
#[derive(LogicInterface, Default)]
pub struct LanePort {
    pub pages: Signal<In, Pages>,
    pub word: Signal<In, Bits<16>>,
    pub store: Signal<In, Bit>,
    pub a: Signal<Out, Bits<16>>,
    pub b: Signal<Out, Bits<16>>,
}

impl MemoryLane {
    pub fn new(config: &Config) -> Self {
        block!(matrix_side: Side::new(config.pages), vector_side: Side::new(config.pages),
            banks: (0..config.pages).map(|_| BlockRam::new(config.page_lines)).collect();
            clock, matrix_addresses, vector_addresses, matrix, vector)
    }
}

impl Logic for MemoryLane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, matrix_side, vector_side);
        LanePort::link(&mut self.matrix, &mut self.matrix_side.port);
        LanePort::link(&mut self.vector, &mut self.vector_side.port);
        for p in 0..self.banks.len() {
            self.banks[p].clock.next = self.clock.val();
            self.banks[p].a_address.next = self.matrix_addresses.val().get_bits::<16>(16 * p);
            self.banks[p].a_write.next = self.matrix_side.writes.val().get_bit(p);
            self.banks[p].a_d.next = self.matrix_side.written.val();
            self.matrix_side.read[p].next = self.banks[p].a_q.val();

            self.banks[p].b_enable.next = true;
            self.banks[p].b_address.next = self.vector_addresses.val().get_bits::<16>(16 * p);
            self.banks[p].b_write.next = self.vector_side.writes.val().get_bit(p);
            self.banks[p].b_d.next = self.vector_side.written.val();
            self.vector_side.read[p].next = self.banks[p].b_q.val();
        }
    }
}
