//! Picks the board's datagrams and ARP requests out of the received frames.

use super::Peer;
use super::headers::{Header, Template};
use crate::link::bytes::Packer;
use crate::link::crc::Crc;
use crate::link::{ArrivalsOut, Byte};
use crate::prelude::*;
use crate::setting::Setting;
use std::net::SocketAddrV4;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Receiving {
    Preamble,
    Headers,
    Body,
}

/// Passes a datagram's words on as they come, since the link's own checksum guards them. Addresses
/// are believed only once the frame check sequence holds.
#[derive(LogicBlock, Default)]
pub struct EthernetReceiver {
    pub clock: Signal<In, Clock>,
    pub valid: Signal<In, Bit>,
    pub data: Signal<In, Byte>,
    pub words: ArrivalsOut,
    /// The sender of the last datagram.
    pub client: Signal<Out, Peer>,
    /// The sender of the last ARP request, and a pulse for each.
    pub asker: Signal<Out, Peer>,
    pub asked: Signal<Out, Bit>,
    active: DFF<Bit>,
    octet: DFF<Byte>,
    state: DFF<Receiving>,
    count: DFF<Bits<6>>,
    header: DFF<Header>,
    is_udp: DFF<Bit>,
    is_arp: DFF<Bit>,
    good: DFF<Bit>,
    last_client: DFF<Peer>,
    last_asker: DFF<Peer>,
    crc: Crc<8>,
    packer: Packer,
    udp: Setting<Header>,
    udp_mask: Setting<Header>,
    arp: Setting<Header>,
    arp_mask: Setting<Header>,
}

impl EthernetReceiver {
    pub fn new(address: SocketAddrV4) -> Self {
        let (udp, arp) = (Template::udp_request(address), Template::arp_request(address));
        Self {
            udp: udp.value(),
            udp_mask: udp.mask(),
            arp: arp.value(),
            arp_mask: arp.mask(),
            ..Self::default()
        }
    }
}

impl Logic for EthernetReceiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, active, octet, state, count, header, is_udp, is_arp, good);
        dff_setup!(self, clock, last_client, last_asker);
        clock!(self, clock, crc, packer);
        self.active.d.next = self.valid.val();
        self.octet.d.next = self.data.val();
        self.crc.clear.next = self.state.q.val() == Receiving::Preamble;
        self.crc.enable.next = true;
        self.crc.data.next = self.octet.q.val();
        self.is_udp.d.next = (self.header.q.val() & self.udp_mask.val()) == self.udp.val();
        self.is_arp.d.next = (self.header.q.val() & self.arp_mask.val()) == self.arp.val();

        self.packer.restart.next = self.state.q.val() != Receiving::Body;
        self.packer.valid.next = self.active.q.val();
        self.packer.data.next = self.octet.q.val();
        self.words.valid.next = self.packer.words.valid.val() && self.is_udp.q.val();
        self.words.first.next = self.packer.words.first.val();
        self.words.data.next = self.packer.words.data.val();

        self.good.d.next = false;
        match self.state.q.val() {
            Receiving::Preamble => {
                self.count.d.next = 0.into();
                if self.octet.q.val() == 0xd5 {
                    self.state.d.next = Receiving::Headers;
                }
            }
            Receiving::Headers => {
                self.header.d.next = (self.header.q.val() << 8) | bit_cast::<336, 8>(self.octet.q.val());
                self.count.d.next = self.count.q.val() + 1;
                if self.count.q.val() == 41 {
                    self.state.d.next = Receiving::Body;
                }
            }
            _ => self.good.d.next = !self.active.q.val() && self.crc.intact.val(),
        }
        if !self.active.q.val() {
            self.state.d.next = Receiving::Preamble;
        }

        self.client.next = self.last_client.q.val();
        self.asker.next = self.last_asker.q.val();
        self.asked.next = self.good.q.val() && self.is_arp.q.val();
        if self.good.q.val() && self.is_udp.q.val() {
            self.last_client.d.next.mac = self.header.q.val().get_bits::<48>(240);
            self.last_client.d.next.ip = self.header.q.val().get_bits::<32>(96);
            self.last_client.d.next.port = self.header.q.val().get_bits::<16>(48);
        }
        if self.asked.val() {
            self.last_asker.d.next.mac = self.header.q.val().get_bits::<48>(112);
            self.last_asker.d.next.ip = self.header.q.val().get_bits::<32>(80);
        }
    }
}
