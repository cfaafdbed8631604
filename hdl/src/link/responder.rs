//! Writes the response to each checked request.

use super::crc::Crc;
use super::{Job, Position, RESPONSE, VERSION};
use crate::prelude::*;
use crate::setting::{Setting, constant};

/// The part of a response that goes out next.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Part {
    Idle,
    Opening,
    Ticket,
    Expected,
    Status,
    Nameplate,
    Payload,
    Drain,
    Done,
}

/// Answers one job at a time. The job stays on `jobs` until its response has left.
#[derive(LogicBlock, Default)]
pub struct Responder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub jobs: StreamIn<Job>,
    pub connected: Signal<In, Bit>,
    pub expected: Signal<In, Word>,
    pub limit: Signal<In, Position>,
    pub produced: Signal<In, Position>,
    /// Holds the reply ring at the job's first word.
    pub rewind: Signal<Out, Bit>,
    pub stop: Signal<Out, Position>,
    pub payload: StreamIn<Word>,
    pub frames: StreamOut<Word>,
    part: DFF<Part>,
    remaining: DFF<Bits<9>>,
    finish: DFF<Position>,
    valid: DFF<Bit>,
    word: DFF<Word>,
    /// The checksum takes the place of `word`.
    sealing: DFF<Bit>,
    crc: Crc<32>,
    out: Skid<Word>,
    opening: Setting<Word>,
    nameplate: Setting<Word>,
}

impl Responder {
    pub fn new(nameplate: u32) -> Self {
        let opening = constant(u16::from_le_bytes([RESPONSE, VERSION]));
        Self { opening, nameplate: constant(nameplate), ..Self::default() }
    }
}

impl Logic for Responder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, part, remaining, finish, valid, word, sealing);
        clock!(self, clock, crc, out);
        self.jobs.ready.next = self.part.q.val() == Part::Done;
        self.rewind.next = self.part.q.val() == Part::Idle;
        self.stop.next = self.finish.q.val();
        self.finish.d.next = self.jobs.data.val().from + bit_cast::<16, 9>(self.jobs.data.val().count);
        self.payload.ready.next = self.part.q.val() == Part::Payload && self.out.write.ready.val();

        self.crc.clear.next = self.part.q.val() == Part::Idle;
        self.crc.enable.next = self.valid.q.val() && self.out.write.ready.val();
        self.crc.data.next = self.word.q.val();
        self.out.reset.next = self.reset.val();
        self.out.write.valid.next = self.valid.q.val();
        self.out.write.last.next = self.sealing.q.val();
        self.out.write.data.next = self.word.q.val();
        if self.sealing.q.val() {
            self.out.write.data.next = self.crc.checksum.val();
        }
        StreamOut::<Word>::link(&mut self.frames, &mut self.out.read);

        if self.out.write.ready.val() {
            self.valid.d.next = true;
            self.sealing.d.next = false;
            match self.part.q.val() {
                Part::Idle => {
                    self.valid.d.next = false;
                    self.remaining.d.next = self.jobs.data.val().count;
                    if self.jobs.valid.val() {
                        self.part.d.next = Part::Opening;
                    }
                }
                Part::Opening => {
                    self.word.d.next = self.opening.val()
                        | (bit_cast::<32, 9>(self.remaining.q.val()) << 16)
                        | (bit_cast::<32, 1>(self.connected.val().into()) << 31);
                    self.part.d.next = Part::Ticket;
                }
                Part::Ticket => {
                    self.word.d.next = self.jobs.data.val().ticket;
                    self.part.d.next = Part::Expected;
                }
                Part::Expected => {
                    self.word.d.next = self.expected.val();
                    self.part.d.next = Part::Status;
                }
                Part::Status => {
                    self.word.d.next = bit_cast::<32, 16>(self.limit.val())
                        | (bit_cast::<32, 16>(self.produced.val()) << 16);
                    self.part.d.next = Part::Nameplate;
                }
                Part::Nameplate => {
                    self.word.d.next = self.nameplate.val();
                    self.part.d.next = Part::Payload;
                }
                Part::Payload => {
                    self.word.d.next = self.payload.data.val();
                    if !self.remaining.q.val().any() {
                        self.sealing.d.next = true;
                        self.part.d.next = Part::Drain;
                    } else if self.payload.valid.val() {
                        self.remaining.d.next = self.remaining.q.val() - 1;
                    } else {
                        self.valid.d.next = false;
                    }
                }
                Part::Drain => {
                    self.valid.d.next = false;
                    if !self.valid.q.val() && !self.frames.valid.val() {
                        self.part.d.next = Part::Done;
                    }
                }
                Part::Done => {
                    self.valid.d.next = false;
                    self.part.d.next = Part::Idle;
                }
            }
        }
        if self.reset.val() {
            self.part.d.next = Part::Idle;
            self.valid.d.next = false;
        }
    }
}
