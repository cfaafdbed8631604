//! The single-clock FIFO.

use crate::prelude::*;

/// A FIFO of `2^A + 1` transfers that runs at full rate for `A >= 2`.
///
/// The latency is three cycles. Every output is a register, and the RAM's slow output feeds a
/// register directly. `read.ready` enables the whole read side, so put a [`Skid`] after the FIFO
/// where that signal comes late.
#[derive(LogicBlock, Default)]
pub struct Fifo<T: Synth, const A: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub write: StreamIn<T>,
    pub read: StreamOut<T>,
    ram: Ram<T, A>,
    head: DFF<Bits<A>>,
    tail: DFF<Bits<A>>,
    stored: DFF<Bits<A>>,
    occupied: DFF<Bit>,
    full: DFF<Bit>,
    fetched: DFF<Bit>,
    valid: DFF<Bit>,
    data: DFF<T>,
    last: DFF<Bit>,
    grown: Signal<Local, Bits<A>>,
    advance: Signal<Local, Bit>,
    push: Signal<Local, Bit>,
    pop: Signal<Local, Bit>,
}

impl<T: Synth, const A: usize> Logic for Fifo<T, A> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, head, tail, stored, occupied, full);
        dff_setup!(self, clock, fetched, valid, data, last);
        self.write.ready.next = !self.full.q.val();
        self.read.valid.next = self.valid.q.val();
        self.read.data.next = self.data.q.val();
        self.read.last.next = self.last.q.val();
        self.advance.next = !self.valid.q.val() || self.read.ready.val();
        self.grown.next = self.stored.q.val() + 1;
        self.push.next = self.write.valid.val() && !self.full.q.val();
        self.pop.next = self.advance.val() && self.occupied.q.val();

        // One entry always stays free, so the head can be written whether or not it is pushed.
        self.ram.write_clock.next = self.clock.val();
        self.ram.write_enable.next = true;
        self.ram.write_address.next = self.head.q.val();
        self.ram.write_data.next = self.write.data.val();
        self.ram.write_tag.next = self.write.last.val();
        self.ram.read_clock.next = self.clock.val();
        self.ram.read_enable.next = self.advance.val();
        self.ram.read_address.next = self.tail.q.val();

        if self.push.val() {
            self.head.d.next = self.head.q.val() + 1;
        }
        if self.pop.val() {
            self.tail.d.next = self.tail.q.val() + 1;
        }
        if self.push.val() && !self.pop.val() {
            self.stored.d.next = self.grown.val();
            self.occupied.d.next = true;
            self.full.d.next = self.grown.val().all();
        }
        if self.pop.val() && !self.push.val() {
            self.stored.d.next = self.stored.q.val() - 1;
            self.occupied.d.next = self.stored.q.val() != 1;
            self.full.d.next = false;
        }
        if self.advance.val() {
            self.fetched.d.next = self.occupied.q.val();
            self.valid.d.next = self.fetched.q.val();
            self.data.d.next = self.ram.read_data.val();
            self.last.d.next = self.ram.read_tag.val();
        }
        if self.reset.val() {
            self.head.d.next = 0.into();
            self.tail.d.next = 0.into();
            self.stored.d.next = 0.into();
            self.occupied.d.next = false;
            self.full.d.next = false;
            self.fetched.d.next = false;
            self.valid.d.next = false;
        }
    }
}
