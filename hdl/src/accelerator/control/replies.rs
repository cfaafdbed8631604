//! Buffers replies, since the pipelines that make them cannot stall.

use crate::prelude::*;

/// Words are promised first, and only while the buffer is sure to hold them.
#[derive(LogicBlock, Default)]
pub struct Replies {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub promise: Signal<In, Bit>,
    pub promising: Signal<In, Bit>,
    pub word: Signal<In, Word>,
    pub arrives: Signal<In, Bit>,
    pub room: Signal<Out, Bit>,
    /// Every promised word has left the buffer.
    pub done: Signal<Out, Bit>,
    pub replies: StreamOut<Word>,
    arrived: DFF<Bit>,
    arrived_word: DFF<Word>,
    owed: DFF<Bits<6>>,
    roomy: DFF<Bit>,
    paid: Signal<Local, Bit>,
    buffer: Fifo<Word, 5>,
    output_slice: Skid<Word>,
}

impl Logic for Replies {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, owed);
        clock!(self, clock, arrived, arrived_word, roomy, buffer, output_slice);
        StreamOut::<Word>::link(&mut self.replies, &mut self.output_slice.read);
        self.buffer.reset.next = self.reset.val();
        self.output_slice.reset.next = self.reset.val();
        self.arrived.d.next = self.arrives.val();
        self.arrived_word.d.next = self.word.val();
        self.buffer.write.valid.next = self.arrived.q.val();
        self.buffer.write.data.next = self.arrived_word.q.val();
        self.buffer.write.last.next = false;

        self.output_slice.write.valid.next = self.buffer.read.valid.val();
        self.output_slice.write.data.next = self.buffer.read.data.val();
        self.output_slice.write.last.next = !self.promising.val() && (self.owed.q.val() == 1);
        self.buffer.read.ready.next = self.output_slice.write.ready.val();
        self.paid.next = self.buffer.read.valid.val() && self.output_slice.write.ready.val();
        if self.promise.val() && !self.paid.val() {
            self.owed.d.next = self.owed.q.val() + 1;
        }
        if self.paid.val() && !self.promise.val() {
            self.owed.d.next = self.owed.q.val() - 1;
        }
        self.roomy.d.next = self.owed.q.val() < 24;
        self.room.next = self.roomy.q.val();
        self.done.next = self.owed.q.val() == 0;
        if self.reset.val() {
            self.owed.d.next = 0.into();
        }
    }
}
