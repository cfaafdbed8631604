//! The device's end of the link, shared by its ports.

use super::receiver::Receiver;
use super::responder::Responder;
use super::ring::Ring;
use super::{ArrivalsIn, Job, Position, WINDOW_BITS};
use crate::prelude::*;
use crate::setting::{Setting, constant};

/// Covers the words that arrive while "no room" passes through its two registers.
const ROOM_LAG: u32 = 4;

/// The sizes of the link's two buffers, as powers of two in words, from 9 to 13.
///
/// The command buffer bounds throughput: it must cover a round trip to the host.
#[derive(Clone, Copy, Debug)]
pub struct Buffers {
    pub command_bits: usize,
    pub reply_bits: usize,
}

impl Buffers {
    /// The 18-kbit block RAMs that they take, at 512 words each.
    pub fn block_rams(self) -> usize {
        ((1 << self.command_bits) + (1 << self.reply_bits)) / 512
    }
}

/// Takes requests from two ports, feeds the core, and answers on the port that asked.
///
/// A frame that starts on one port abandons a frame in progress on the other.
#[derive(LogicBlock, Default)]
pub struct Endpoint {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub from_serial: ArrivalsIn,
    pub from_network: ArrivalsIn,
    pub to_serial: StreamOut<Word>,
    pub to_network: StreamOut<Word>,
    pub core_reset: Signal<Out, Bit>,
    pub commands: StreamOut<Word>,
    pub replies: StreamIn<Word>,
    /// A handshake has succeeded since reset.
    pub connected: Signal<Out, Bit>,
    /// Pulses for a frame whose checksum held, and for one whose checksum failed.
    pub intact: Signal<Out, Bit>,
    pub damaged: Signal<Out, Bit>,
    receiver: Receiver,
    jobs: Fifo<Job, WINDOW_BITS>,
    responder: Responder,
    command_ring: Ring,
    reply_ring: Ring,
    reply_slice: Skid<Word>,
    arrived: DFF<Bit>,
    first: DFF<Bit>,
    word: DFF<Word>,
    by_network: DFF<Bit>,
    /// Counts down the core's reset, in its top bit.
    restarting: DFF<Bits<6>>,
    limit: DFF<Position>,
    produced: DFF<Position>,
    held: DFF<Position>,
    room: DFF<Bit>,
    listen_to_network: Signal<Local, Bit>,
    command_words: Setting<Position>,
    reply_words: Setting<Position>,
}

impl Endpoint {
    /// Every response carries `nameplate`.
    pub fn new(buffers: Buffers, nameplate: u32) -> Self {
        Self {
            receiver: Receiver::new(),
            responder: Responder::new(nameplate),
            command_ring: Ring::new(buffers.command_bits),
            reply_ring: Ring::new(buffers.reply_bits),
            command_words: constant(1_u32 << buffers.command_bits),
            reply_words: constant((1_u32 << buffers.reply_bits) - ROOM_LAG),
            ..Self::default()
        }
    }
}

impl Logic for Endpoint {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, arrived, first, word, by_network);
        dff_setup!(self, clock, restarting, limit, produced, held, room);
        clock!(self, clock, receiver, jobs, responder, command_ring, reply_ring, reply_slice);
        self.receiver.reset.next = self.reset.val();
        self.jobs.reset.next = self.reset.val();
        self.responder.reset.next = self.reset.val();
        self.connected.next = self.receiver.connected.val();
        self.intact.next = self.receiver.answer.val();
        self.damaged.next = self.receiver.damaged.val();

        self.core_reset.next = self.restarting.q.val().get_bit(5);
        if self.reset.val() || self.receiver.restart.val() {
            self.restarting.d.next = 63.into();
        } else if self.core_reset.val() {
            self.restarting.d.next = self.restarting.q.val() - 1;
        }

        // Requests, from the port that last began a frame.
        self.listen_to_network.next = (self.from_network.valid.val() && self.from_network.first.val())
            || (self.by_network.q.val() && !(self.from_serial.valid.val() && self.from_serial.first.val()));
        self.by_network.d.next = self.listen_to_network.val();
        if self.listen_to_network.val() {
            self.arrived.d.next = self.from_network.valid.val();
            self.first.d.next = self.from_network.first.val();
            self.word.d.next = self.from_network.data.val();
        } else {
            self.arrived.d.next = self.from_serial.valid.val();
            self.first.d.next = self.from_serial.first.val();
            self.word.d.next = self.from_serial.data.val();
        }
        self.receiver.words.valid.next = self.arrived.q.val();
        self.receiver.words.first.next = self.first.q.val();
        self.receiver.words.data.next = self.word.q.val();
        self.receiver.network.next = self.by_network.q.val();
        self.receiver.limit.next = self.limit.q.val();

        // Commands.
        self.command_ring.write_enable.next = self.receiver.write_enable.val();
        self.command_ring.write_position.next = self.receiver.write_position.val();
        self.command_ring.write_data.next = self.receiver.write_data.val();
        self.command_ring.rewind.next = self.core_reset.val();
        self.command_ring.start.next = 0.into();
        self.command_ring.stop.next = self.receiver.head.val();
        self.limit.d.next = self.command_ring.position.val() + self.command_words.val();
        StreamOut::<Word>::link(&mut self.commands, &mut self.command_ring.read);

        // Replies stay in their ring until the host releases them.
        StreamIn::<Word>::link(&mut self.replies, &mut self.reply_slice.write);
        self.reply_slice.reset.next = self.core_reset.val();
        self.reply_slice.read.ready.next = self.room.q.val();
        self.held.d.next = self.produced.q.val() - self.receiver.released.val();
        self.room.d.next = self.held.q.val() < self.reply_words.val();
        self.reply_ring.write_enable.next = self.room.q.val();
        self.reply_ring.write_position.next = self.produced.q.val();
        self.reply_ring.write_data.next = self.reply_slice.read.data.val();
        if self.core_reset.val() {
            self.produced.d.next = 0.into();
        } else if self.reply_slice.read.valid.val() && self.room.q.val() {
            self.produced.d.next = self.produced.q.val() + 1;
        }

        // Responses. A request that finds the queue full goes unanswered, as if it were lost.
        self.jobs.write.valid.next = self.receiver.answer.val();
        self.jobs.write.data.next = self.receiver.job.val();
        self.jobs.write.last.next = false;
        StreamOut::<Job>::join(&mut self.jobs.read, &mut self.responder.jobs);
        StreamOut::<Word>::join(&mut self.reply_ring.read, &mut self.responder.payload);
        self.reply_ring.rewind.next = self.responder.rewind.val();
        self.reply_ring.start.next = self.jobs.read.data.val().from;
        self.reply_ring.stop.next = self.responder.stop.val();
        self.responder.connected.next = self.receiver.connected.val();
        self.responder.expected.next = self.receiver.expected.val();
        self.responder.limit.next = self.limit.q.val();
        self.responder.produced.next = self.produced.q.val();
        self.to_serial.data.next = self.responder.frames.data.val();
        self.to_serial.last.next = self.responder.frames.last.val();
        self.to_network.data.next = self.responder.frames.data.val();
        self.to_network.last.next = self.responder.frames.last.val();
        self.to_serial.valid.next = false;
        self.to_network.valid.next = false;
        if self.jobs.read.data.val().network {
            self.to_network.valid.next = self.responder.frames.valid.val();
            self.responder.frames.ready.next = self.to_network.ready.val();
        } else {
            self.to_serial.valid.next = self.responder.frames.valid.val();
            self.responder.frames.ready.next = self.to_serial.ready.val();
        }
    }
}
