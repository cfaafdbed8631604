//! Between a port's bytes and the link's words, low byte first.

use super::{ArrivalsOut, Byte};
use crate::prelude::*;

/// Gathers bytes into words. `restart` drops a partial word and makes the next one a frame's first.
#[derive(LogicBlock, Default)]
pub struct Packer {
    pub clock: Signal<In, Clock>,
    pub restart: Signal<In, Bit>,
    pub valid: Signal<In, Bit>,
    pub data: Signal<In, Byte>,
    pub words: ArrivalsOut,
    word: DFF<Word>,
    held: DFF<Bits<2>>,
    complete: DFF<Bit>,
    begun: DFF<Bit>,
}

impl Logic for Packer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, word, held, complete, begun);
        self.words.valid.next = self.complete.q.val();
        self.words.first.next = !self.begun.q.val();
        self.words.data.next = self.word.q.val();
        self.complete.d.next = self.valid.val() && self.held.q.val().all();
        self.begun.d.next = self.begun.q.val() || self.complete.q.val();
        if self.valid.val() {
            self.word.d.next = (self.word.q.val() >> 8) | (bit_cast::<32, 8>(self.data.val()) << 24);
            self.held.d.next = self.held.q.val() + 1;
        }
        if self.restart.val() {
            self.held.d.next = 0.into();
            self.complete.d.next = false;
            self.begun.d.next = false;
        }
    }
}

/// Splits words into bytes. A word stays on `words` until its last byte is taken.
#[derive(LogicBlock, Default)]
pub struct Unpacker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub words: StreamIn<Word>,
    pub bytes: StreamOut<Byte>,
    offset: DFF<Bits<5>>,
}

impl Logic for Unpacker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, offset);
        self.bytes.valid.next = self.words.valid.val();
        self.bytes.data.next = self.words.data.val().get_bits::<8>(self.offset.q.val().index());
        self.bytes.last.next = self.words.last.val() && self.offset.q.val() == 24;
        self.words.ready.next = self.bytes.ready.val() && self.offset.q.val() == 24;
        if self.words.valid.val() && self.bytes.ready.val() {
            self.offset.d.next = (self.offset.q.val() + 8) & 24;
        }
        if self.reset.val() {
            self.offset.d.next = 0.into();
        }
    }
}
