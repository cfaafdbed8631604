//! Checks requests and applies those that come in sequence.

use super::crc::Crc;
use super::{ArrivalsIn, Job, MAX_PAYLOAD, Position, REQUEST, VERSION};
use crate::prelude::*;
use crate::setting::{Setting, constant};

/// The part of a request that comes next.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Field {
    Idle,
    Ticket,
    Sequence,
    Fetch,
    Argument,
    Payload,
    Judge,
    Apply,
}

/// Writes a request's payload past `head`, and moves `head` only once the checksum holds.
///
/// A frame's first word abandons whatever frame came before, so no input can wedge it.
#[derive(LogicBlock, Default)]
pub struct Receiver {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub words: ArrivalsIn,
    pub network: Signal<In, Bit>,
    /// The command position that payload may reach.
    pub limit: Signal<In, Position>,
    pub write_enable: Signal<Out, Bit>,
    pub write_position: Signal<Out, Position>,
    pub write_data: Signal<Out, Word>,
    /// The end of the accepted commands.
    pub head: Signal<Out, Position>,
    /// The replies that the host no longer needs.
    pub released: Signal<Out, Position>,
    pub expected: Signal<Out, Word>,
    pub connected: Signal<Out, Bit>,
    /// Pulses: a handshake was accepted, a request is to be answered, a checksum failed.
    pub restart: Signal<Out, Bit>,
    pub answer: Signal<Out, Bit>,
    pub damaged: Signal<Out, Bit>,
    pub job: Signal<Out, Job>,
    crc: Crc<32>,
    /// The input a cycle later, which gives the checksum time to clear.
    valid: DFF<Bit>,
    opens: DFF<Bit>,
    word: DFF<Word>,
    field: DFF<Field>,
    request: DFF<Job>,
    same_version: DFF<Bit>,
    handshake: DFF<Bit>,
    in_sequence: DFF<Bit>,
    admitted: DFF<Bit>,
    intact: DFF<Bit>,
    applying: DFF<Bit>,
    argument: DFF<Word>,
    remaining: DFF<Bits<9>>,
    cursor: DFF<Position>,
    finish: DFF<Position>,
    slack: DFF<Position>,
    committed: DFF<Position>,
    freed: DFF<Position>,
    sequence_number: DFF<Word>,
    open: DFF<Bit>,
    magic: Setting<Bits<8>>,
    version: Setting<Bits<8>>,
    max_fetch: Setting<Bits<9>>,
}

impl Receiver {
    pub fn new() -> Self {
        Self {
            magic: constant(REQUEST),
            version: constant(VERSION),
            max_fetch: constant(MAX_PAYLOAD as u64),
            ..Self::default()
        }
    }
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, valid, opens, word, field, request, same_version, handshake);
        dff_setup!(self, clock, in_sequence, admitted, intact, applying, argument, remaining);
        dff_setup!(self, clock, cursor, finish, slack, committed, freed, sequence_number, open);
        self.head.next = self.committed.q.val();
        self.released.next = self.freed.q.val();
        self.expected.next = self.sequence_number.q.val();
        self.connected.next = self.open.q.val();
        self.job.next = self.request.q.val();
        self.restart.next = self.applying.q.val() && self.handshake.q.val();
        self.answer.next = self.field.q.val() == Field::Apply && self.intact.q.val();
        self.damaged.next = self.field.q.val() == Field::Apply && !self.intact.q.val();
        self.write_enable.next = false;
        self.write_position.next = self.cursor.q.val();
        self.write_data.next = self.word.q.val();

        self.valid.d.next = self.words.valid.val();
        self.opens.d.next = self.words.valid.val() && self.words.first.val();
        self.word.d.next = self.words.data.val();
        self.crc.clock.next = self.clock.val();
        self.crc.clear.next = self.words.valid.val() && self.words.first.val();
        self.crc.enable.next = self.valid.q.val();
        self.crc.data.next = self.word.q.val();
        self.intact.d.next = self.crc.intact.val();
        self.applying.d.next = false;
        // Whether the payload fits is worked out while the rest of the header arrives.
        self.finish.d.next = self.committed.q.val() + bit_cast::<16, 9>(self.remaining.q.val());
        self.slack.d.next = self.limit.val() - self.finish.q.val();

        if self.field.q.val() == Field::Judge {
            self.applying.d.next = self.crc.intact.val() && self.admitted.q.val();
            self.field.d.next = Field::Apply;
        } else if self.field.q.val() == Field::Apply {
            self.field.d.next = Field::Idle;
        } else if self.opens.q.val() {
            self.same_version.d.next = self.word.q.val().get_bits::<8>(8) == self.version.val();
            self.remaining.d.next = self.word.q.val().get_bits::<9>(16);
            self.handshake.d.next = self.word.q.val().get_bit(31);
            self.cursor.d.next = self.committed.q.val();
            self.field.d.next = Field::Idle;
            if self.word.q.val().get_bits::<8>(0) == self.magic.val() {
                self.field.d.next = Field::Ticket;
            }
        } else if self.valid.q.val() {
            match self.field.q.val() {
                Field::Ticket => {
                    self.request.d.next.ticket = self.word.q.val();
                    self.request.d.next.network = self.network.val();
                    self.field.d.next = Field::Sequence;
                }
                Field::Sequence => {
                    self.in_sequence.d.next = self.word.q.val() == self.sequence_number.q.val();
                    self.field.d.next = Field::Fetch;
                }
                Field::Fetch => {
                    self.request.d.next.from = self.word.q.val().get_bits::<16>(0);
                    self.request.d.next.count = self.word.q.val().get_bits::<9>(16);
                    self.field.d.next = Field::Argument;
                }
                Field::Argument => {
                    self.argument.d.next = self.word.q.val();
                    self.admitted.d.next = self.same_version.q.val()
                        && self.in_sequence.q.val()
                        && (self.handshake.q.val() || self.open.q.val())
                        && !self.slack.q.val().get_bit(15);
                    if !self.same_version.q.val() || self.request.q.val().count > self.max_fetch.val() {
                        self.request.d.next.count = 0.into();
                    }
                    self.field.d.next = Field::Payload;
                }
                Field::Payload => {
                    if self.remaining.q.val().any() {
                        self.write_enable.next = self.admitted.q.val();
                        self.cursor.d.next = self.cursor.q.val() + 1;
                        self.remaining.d.next = self.remaining.q.val() - 1;
                    } else {
                        self.field.d.next = Field::Judge;
                    }
                }
                _ => self.field.d.next = Field::Idle,
            }
        }

        if self.applying.q.val() {
            self.open.d.next = true;
            if self.handshake.q.val() {
                self.sequence_number.d.next = self.argument.q.val();
                self.committed.d.next = 0.into();
                self.freed.d.next = 0.into();
            } else {
                self.sequence_number.d.next = self.sequence_number.q.val() + 1;
                self.committed.d.next = self.cursor.q.val();
                self.freed.d.next = self.argument.q.val().get_bits::<16>(0);
            }
        }
        if self.reset.val() {
            self.field.d.next = Field::Idle;
            self.applying.d.next = false;
            self.open.d.next = false;
            self.committed.d.next = 0.into();
        }
    }
}
