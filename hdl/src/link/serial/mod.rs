//! Frames over a UART, delimited by SLIP (RFC 1055).

mod uart;

use super::bytes::{Packer, Unpacker};
use super::{ArrivalsOut, Byte};
use crate::prelude::*;
use crate::setting::{Setting, constant};
use uart::{UartReceiver, UartTransmitter};

/// Stands before and after each frame.
pub const END: u8 = 0xc0;
/// Comes before [`ESCAPED_END`] or [`ESCAPED_ESCAPE`].
pub const ESCAPE: u8 = 0xdb;
/// After [`ESCAPE`], a data byte equal to [`END`].
pub const ESCAPED_END: u8 = 0xdc;
/// After [`ESCAPE`], a data byte equal to [`ESCAPE`].
pub const ESCAPED_ESCAPE: u8 = 0xdd;
/// The fewest clock cycles in a bit.
pub const MIN_CYCLES_PER_BIT: u32 = 4;

/// What the transmitter sends next.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Sending {
    Opening,
    Data,
    Escaped,
    Closing,
}

/// The serial port: 8 data bits, no parity, one stop bit, no flow control.
#[derive(LogicBlock, Default)]
pub struct SerialPort {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub rx: Signal<In, Bit>,
    pub tx: Signal<Out, Bit>,
    pub requests: ArrivalsOut,
    pub responses: StreamIn<Word>,
    receiver: UartReceiver,
    packer: Packer,
    escaping: DFF<Bit>,
    unpacker: Unpacker,
    pending: Skid<Byte>,
    sending: DFF<Sending>,
    transmitter: UartTransmitter,
    delimiter: Setting<Byte>,
    escape: Setting<Byte>,
    escaped_end: Setting<Byte>,
    escaped_escape: Setting<Byte>,
    after: Signal<Local, Sending>,
    finishes_byte: Signal<Local, Bit>,
}

impl SerialPort {
    pub fn new(cycles_per_bit: f64) -> Self {
        Self {
            receiver: UartReceiver::new(cycles_per_bit),
            transmitter: UartTransmitter::new(cycles_per_bit),
            delimiter: constant(END),
            escape: constant(ESCAPE),
            escaped_end: constant(ESCAPED_END),
            escaped_escape: constant(ESCAPED_ESCAPE),
            ..Self::default()
        }
    }
}

impl Logic for SerialPort {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, escaping, sending);
        clock!(self, clock, receiver, packer, unpacker, pending, transmitter);
        self.unpacker.reset.next = self.reset.val();
        self.pending.reset.next = self.reset.val();

        self.receiver.rx.next = self.rx.val();
        self.packer.restart.next =
            self.receiver.valid.val() && self.receiver.data.val() == self.delimiter.val();
        self.packer.valid.next = self.receiver.valid.val() && self.receiver.data.val() != self.escape.val();
        self.packer.data.next = self.receiver.data.val();
        if self.escaping.q.val() {
            self.packer.data.next = self.escape.val();
            if self.receiver.data.val() == self.escaped_end.val() {
                self.packer.data.next = self.delimiter.val();
            }
        }
        if self.receiver.valid.val() {
            self.escaping.d.next = self.receiver.data.val() == self.escape.val();
        }
        ArrivalsOut::link(&mut self.requests, &mut self.packer.words);

        StreamIn::<Word>::link(&mut self.responses, &mut self.unpacker.words);
        StreamOut::<Byte>::join(&mut self.unpacker.bytes, &mut self.pending.write);
        self.tx.next = self.transmitter.tx.val();
        self.transmitter.valid.next = self.pending.read.valid.val();
        self.transmitter.data.next = self.delimiter.val();
        self.finishes_byte.next = false;
        self.after.next = Sending::Data;
        match self.sending.q.val() {
            Sending::Opening => self.after.next = Sending::Data,
            Sending::Data => {
                if self.pending.read.data.val() == self.delimiter.val()
                    || self.pending.read.data.val() == self.escape.val()
                {
                    self.transmitter.data.next = self.escape.val();
                    self.after.next = Sending::Escaped;
                } else {
                    self.transmitter.data.next = self.pending.read.data.val();
                    self.finishes_byte.next = true;
                }
            }
            Sending::Escaped => {
                self.transmitter.data.next = self.escaped_escape.val();
                if self.pending.read.data.val() == self.delimiter.val() {
                    self.transmitter.data.next = self.escaped_end.val();
                }
                self.finishes_byte.next = true;
            }
            Sending::Closing => {
                self.transmitter.valid.next = true;
                self.after.next = Sending::Opening;
            }
        }
        if self.finishes_byte.val() && self.pending.read.last.val() {
            self.after.next = Sending::Closing;
        }
        self.pending.read.ready.next = self.finishes_byte.val() && self.transmitter.ready.val();
        if self.transmitter.valid.val() && self.transmitter.ready.val() {
            self.sending.d.next = self.after.val();
        }
        if self.reset.val() {
            self.sending.d.next = Sending::Opening;
        }
    }
}
