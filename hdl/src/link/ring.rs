//! A circular buffer whose owner decides what is kept and what is read.

use super::Position;
use crate::prelude::*;

/// Stores words by their position, and streams them out until it reaches `stop`.
///
/// `rewind` empties the read side and moves it to `start`. A word can be read two cycles after it
/// is written. The memory meets only registers, since it may span much of the chip.
#[derive(LogicBlock, Default)]
pub struct Ring {
    pub clock: Signal<In, Clock>,
    pub write_enable: Signal<In, Bit>,
    pub write_position: Signal<In, Position>,
    pub write_data: Signal<In, Word>,
    pub rewind: Signal<In, Bit>,
    pub start: Signal<In, Position>,
    pub stop: Signal<In, Position>,
    /// The next word to leave the memory.
    pub position: Signal<Out, Position>,
    pub read: StreamOut<Word>,
    ram: Ram<Word, 16>,
    storing: DFF<Bit>,
    store_at: DFF<Position>,
    store: DFF<Word>,
    cursor: DFF<Position>,
    fetched: DFF<Bit>,
    valid: DFF<Bit>,
    data: DFF<Word>,
    out: Skid<Word>,
}

impl Ring {
    /// A ring of `2^bits` words.
    pub fn new(bits: usize) -> Self {
        Self { ram: Ram::wrapping(bits), ..Self::default() }
    }
}

impl Logic for Ring {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, storing, store_at, store, cursor, fetched, valid, data);
        self.storing.d.next = self.write_enable.val();
        self.store_at.d.next = self.write_position.val();
        self.store.d.next = self.write_data.val();
        self.ram.write_clock.next = self.clock.val();
        self.ram.write_enable.next = self.storing.q.val();
        self.ram.write_address.next = self.store_at.q.val();
        self.ram.write_data.next = self.store.q.val();
        self.ram.write_tag.next = false;

        self.position.next = self.cursor.q.val();
        self.ram.read_clock.next = self.clock.val();
        self.ram.read_enable.next = self.out.write.ready.val();
        self.ram.read_address.next = self.cursor.q.val();
        self.out.clock.next = self.clock.val();
        self.out.reset.next = self.rewind.val();
        self.out.write.valid.next = self.valid.q.val();
        self.out.write.data.next = self.data.q.val();
        self.out.write.last.next = false;
        StreamOut::<Word>::link(&mut self.read, &mut self.out.read);
        if self.out.write.ready.val() {
            self.fetched.d.next = false;
            self.valid.d.next = self.fetched.q.val();
            self.data.d.next = self.ram.read_data.val();
            if self.cursor.q.val() != self.stop.val() {
                self.fetched.d.next = true;
                self.cursor.d.next = self.cursor.q.val() + 1;
            }
        }
        if self.rewind.val() {
            self.cursor.d.next = self.start.val();
            self.fetched.d.next = false;
            self.valid.d.next = false;
        }
    }
}
