//! The FIFO between two clocks.

use crate::prelude::*;

/// One side's position, and its view of the other side's. Only Gray codes cross, from a register
/// into two more, so a sample taken during a change is the old position or the new one.
#[derive(LogicBlock, Default)]
struct Pointer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub step: Signal<In, Bit>,
    pub other: Signal<In, Bits<4>>,
    pub address: Signal<Out, Bits<3>>,
    pub code: Signal<Out, Bits<4>>,
    /// This side's code XOR the other's.
    pub difference: Signal<Out, Bits<4>>,
    binary: DFF<Bits<4>>,
    gray: DFF<Bits<4>>,
    sampled: DFF<Bits<4>>,
    settled: DFF<Bits<4>>,
    following: Signal<Local, Bits<4>>,
}

impl Logic for Pointer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, binary, gray, sampled, settled);
        self.address.next = self.binary.q.val().get_bits::<3>(0);
        self.code.next = self.gray.q.val();
        self.difference.next = self.gray.q.val() ^ self.settled.q.val();
        self.sampled.d.next = self.other.val();
        self.settled.d.next = self.sampled.q.val();
        self.following.next = self.binary.q.val() + 1;
        if self.step.val() {
            self.binary.d.next = self.following.val();
            self.gray.d.next = self.following.val() ^ (self.following.val() >> 1);
        }
        if self.reset.val() {
            self.binary.d.next = 0.into();
            self.gray.d.next = 0.into();
        }
    }
}

/// Carries a stream from one clock to another, and holds nine transfers.
///
/// The two resets must overlap for three cycles of the slower clock.
#[derive(LogicBlock, Default)]
pub struct Crossing<T: Synth> {
    pub write_clock: Signal<In, Clock>,
    pub write_reset: Signal<In, Bit>,
    pub write: StreamIn<T>,
    pub read_clock: Signal<In, Clock>,
    pub read_reset: Signal<In, Bit>,
    pub read: StreamOut<T>,
    ram: Ram<T, 3>,
    head: Pointer,
    tail: Pointer,
    valid: DFF<Bit>,
    room: Signal<Local, Bit>,
    advance: Signal<Local, Bit>,
}

impl<T: Synth> Logic for Crossing<T> {
    #[hdl_gen]
    fn update(&mut self) {
        // Gray codes half a lap apart differ in their top two bits alone.
        self.room.next = self.head.difference.val() != 0b1100;
        self.write.ready.next = self.room.val();
        self.head.clock.next = self.write_clock.val();
        self.head.reset.next = self.write_reset.val();
        self.head.other.next = self.tail.code.val();
        self.head.step.next = self.write.valid.val() && self.room.val();
        self.ram.write_clock.next = self.write_clock.val();
        self.ram.write_enable.next = self.room.val();
        self.ram.write_address.next = self.head.address.val();
        self.ram.write_data.next = self.write.data.val();
        self.ram.write_tag.next = self.write.last.val();

        dff_setup!(self, read_clock, valid);
        self.advance.next = !self.valid.q.val() || self.read.ready.val();
        self.tail.clock.next = self.read_clock.val();
        self.tail.reset.next = self.read_reset.val();
        self.tail.other.next = self.head.code.val();
        self.tail.step.next = self.advance.val() && self.tail.difference.val().any();
        self.ram.read_clock.next = self.read_clock.val();
        self.ram.read_enable.next = self.advance.val();
        self.ram.read_address.next = self.tail.address.val();
        self.read.valid.next = self.valid.q.val();
        self.read.data.next = self.ram.read_data.val();
        self.read.last.next = self.ram.read_tag.val();
        if self.advance.val() {
            self.valid.d.next = self.tail.difference.val().any();
        }
        if self.read_reset.val() {
            self.valid.d.next = false;
        }
    }
}
