//! Sends responses as UDP datagrams, and ARP replies.

use super::Peer;
use super::headers::{Header, Template};
use crate::link::bytes::Unpacker;
use crate::link::crc::Crc;
use crate::link::{Byte, RESPONSE_HEADER};
use crate::prelude::*;
use crate::setting::{Setting, constant};
use std::net::SocketAddrV4;

/// The bytes of a datagram besides its payload: the UDP header, the response's, and its checksum.
const UDP_OVERHEAD: u16 = 8 + 4 * (RESPONSE_HEADER as u16 + 1);

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Emitting {
    Idle,
    Preamble,
    Headers,
    Body,
    Check,
    Gap,
}

/// Once a response's first word is offered, the rest must follow at line rate.
///
/// The UDP checksum is zero, for "none": the link's own checksum covers the payload.
#[derive(LogicBlock, Default)]
pub struct EthernetTransmitter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub words: StreamIn<Word>,
    pub client: Signal<In, Peer>,
    pub asker: Signal<In, Peer>,
    pub asked: Signal<In, Bit>,
    pub valid: Signal<Out, Bit>,
    pub data: Signal<Out, Byte>,
    unpacker: Unpacker,
    state: DFF<Emitting>,
    /// Cycles left in this state, less one.
    count: DFF<Bits<6>>,
    arp_due: DFF<Bit>,
    sending_arp: DFF<Bit>,
    header: DFF<Header>,
    udp_length: DFF<Bits<16>>,
    ip_length: DFF<Bits<16>>,
    address_sum: DFF<Bits<20>>,
    sum: DFF<Bits<20>>,
    folded: DFF<Bits<17>>,
    ip_checksum: DFF<Bits<16>>,
    /// The second stage, which sums a byte or replaces it by the frame check sequence.
    staged: DFF<Emitting>,
    octet: DFF<Byte>,
    check_offset: DFF<Bits<5>>,
    crc: Crc<8>,
    line_valid: DFF<Bit>,
    line_data: DFF<Byte>,
    udp: Setting<Header>,
    arp: Setting<Header>,
    fixed_sum: Setting<Bits<20>>,
    overhead: Setting<Bits<16>>,
    client_ip: Signal<Local, Bits<32>>,
}

impl EthernetTransmitter {
    pub fn new(address: SocketAddrV4) -> Self {
        let udp = Template::udp_reply(address);
        Self {
            udp: udp.value(),
            arp: Template::arp_reply(address).value(),
            fixed_sum: constant(udp.ip_sum()),
            overhead: constant(UDP_OVERHEAD),
            ..Self::default()
        }
    }
}

impl Logic for EthernetTransmitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, count, arp_due, sending_arp, header);
        dff_setup!(self, clock, udp_length, ip_length, address_sum, sum, folded, ip_checksum);
        dff_setup!(self, clock, staged, octet, check_offset, line_valid, line_data);
        clock!(self, clock, unpacker, crc);
        self.unpacker.reset.next = self.reset.val();
        self.unpacker.bytes.ready.next = self.state.q.val() == Emitting::Body;
        StreamIn::<Word>::link(&mut self.words, &mut self.unpacker.words);

        // The lengths and the IP checksum settle during the preamble.
        self.udp_length.d.next =
            (bit_cast::<16, 9>(self.words.data.val().get_bits::<9>(16)) << 2) + self.overhead.val();
        self.ip_length.d.next = self.udp_length.q.val() + 20;
        self.client_ip.next = self.client.val().ip;
        self.address_sum.d.next = bit_cast::<20, 16>(self.client_ip.val().get_bits::<16>(0))
            + bit_cast::<20, 16>(self.client_ip.val().get_bits::<16>(16))
            + self.fixed_sum.val();
        self.sum.d.next = self.address_sum.q.val() + bit_cast::<20, 16>(self.ip_length.q.val());
        self.folded.d.next = bit_cast::<17, 16>(self.sum.q.val().get_bits::<16>(0))
            + bit_cast::<17, 4>(self.sum.q.val().get_bits::<4>(16));
        self.ip_checksum.d.next = !(self.folded.q.val().get_bits::<16>(0)
            + bit_cast::<16, 1>(self.folded.q.val().get_bits::<1>(16)));

        self.count.d.next = self.count.q.val() - 1;
        self.header.d.next = self.header.q.val() << 8;
        self.octet.d.next = self.header.q.val().get_bits::<8>(328);
        match self.state.q.val() {
            Emitting::Idle => {
                self.count.d.next = 7.into();
                self.sending_arp.d.next = self.arp_due.q.val();
                self.arp_due.d.next = false;
                if self.arp_due.q.val() || self.words.valid.val() {
                    self.state.d.next = Emitting::Preamble;
                }
            }
            Emitting::Preamble => {
                if self.sending_arp.q.val() {
                    self.header.d.next = self.arp.val()
                        | (bit_cast::<336, 48>(self.asker.val().mac) << 288)
                        | (bit_cast::<336, 48>(self.asker.val().mac) << 32)
                        | bit_cast::<336, 32>(self.asker.val().ip);
                } else {
                    self.header.d.next = self.udp.val()
                        | (bit_cast::<336, 48>(self.client.val().mac) << 288)
                        | (bit_cast::<336, 16>(self.ip_length.q.val()) << 192)
                        | (bit_cast::<336, 16>(self.ip_checksum.q.val()) << 128)
                        | (bit_cast::<336, 32>(self.client.val().ip) << 64)
                        | (bit_cast::<336, 16>(self.client.val().port) << 32)
                        | (bit_cast::<336, 16>(self.udp_length.q.val()) << 16);
                }
                self.octet.d.next = 0x55.into();
                if !self.count.q.val().any() {
                    self.octet.d.next = 0xd5.into();
                    self.state.d.next = Emitting::Headers;
                    self.count.d.next = 41.into();
                    if self.sending_arp.q.val() {
                        // The zeros shifted in pad the frame to Ethernet's 60 bytes.
                        self.count.d.next = 59.into();
                    }
                }
            }
            Emitting::Headers => {
                if !self.count.q.val().any() {
                    self.count.d.next = 3.into();
                    self.state.d.next = Emitting::Body;
                    if self.sending_arp.q.val() {
                        self.state.d.next = Emitting::Check;
                    }
                }
            }
            Emitting::Body => {
                self.octet.d.next = self.unpacker.bytes.data.val();
                self.count.d.next = 3.into();
                if self.unpacker.bytes.valid.val() && self.unpacker.bytes.last.val() {
                    self.state.d.next = Emitting::Check;
                }
            }
            Emitting::Check => {
                if !self.count.q.val().any() {
                    // With the idle cycle, the 12 bytes that must separate frames.
                    self.count.d.next = 10.into();
                    self.state.d.next = Emitting::Gap;
                }
            }
            _ => {
                if !self.count.q.val().any() {
                    self.state.d.next = Emitting::Idle;
                }
            }
        }
        if self.asked.val() {
            self.arp_due.d.next = true;
        }
        if self.reset.val() {
            self.state.d.next = Emitting::Idle;
        }

        self.staged.d.next = self.state.q.val();
        self.crc.clear.next = self.staged.q.val() == Emitting::Preamble;
        self.crc.enable.next = self.staged.q.val() != Emitting::Check;
        self.crc.data.next = self.octet.q.val();
        self.line_valid.d.next =
            self.staged.q.val() != Emitting::Idle && self.staged.q.val() != Emitting::Gap;
        self.line_data.d.next = self.octet.q.val();
        self.check_offset.d.next = 0.into();
        if self.staged.q.val() == Emitting::Check {
            self.line_data.d.next = self.crc.checksum.val().get_bits::<8>(self.check_offset.q.val().index());
            self.check_offset.d.next = (self.check_offset.q.val() + 8) & 24;
        }
        self.valid.next = self.line_valid.q.val();
        self.data.next = self.line_data.q.val();
    }
}
