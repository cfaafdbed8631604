//! Frames in UDP datagrams, over gigabit Ethernet.

mod headers;
mod receive;
mod transmit;

use super::ArrivalsOut;
use crate::prelude::*;
use crate::stream::Crossing;
use receive::EthernetReceiver;
use rust_hdl_widgets::synchronizer::BitSynchronizer;
use std::net::SocketAddrV4;
use transmit::EthernetTransmitter;

/// A board's MAC address: locally administered, and as unique as its IP address.
pub fn mac_address(address: SocketAddrV4) -> [u8; 6] {
    let [a, b, c, d] = address.ip().octets();
    [0x02, b'G', a, b, c, d]
}

/// Another host on the network.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Peer {
    mac: Bits<48>,
    ip: Bits<32>,
    port: Bits<16>,
}

/// Answers ARP, and exchanges datagrams with the last host that sent one.
///
/// The line side moves a byte in each cycle of `line_clock`. `clock` must run at 40 MHz or more,
/// because a frame cannot pause once it has begun.
#[derive(LogicBlock, Default)]
pub struct EthernetPort {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub requests: ArrivalsOut,
    pub responses: StreamIn<Word>,
    pub line_clock: Signal<In, Clock>,
    pub rx_valid: Signal<In, Bit>,
    pub rx_data: Signal<In, Bits<8>>,
    pub tx_valid: Signal<Out, Bit>,
    pub tx_data: Signal<Out, Bits<8>>,
    line_reset: BitSynchronizer,
    receiver: EthernetReceiver,
    inbound: Crossing<Word>,
    outbound: Crossing<Word>,
    transmitter: EthernetTransmitter,
}

impl EthernetPort {
    pub fn new(address: SocketAddrV4) -> Self {
        Self {
            receiver: EthernetReceiver::new(address),
            transmitter: EthernetTransmitter::new(address),
            ..Self::default()
        }
    }
}

impl Logic for EthernetPort {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, line_clock, line_reset, receiver, transmitter);
        self.line_reset.sig_in.next = self.reset.val();
        self.receiver.valid.next = self.rx_valid.val();
        self.receiver.data.next = self.rx_data.val();

        // Inbound, the stream's `last` carries the mark of a frame's first word.
        self.inbound.write_clock.next = self.line_clock.val();
        self.inbound.write_reset.next = self.line_reset.sig_out.val();
        self.inbound.write.valid.next = self.receiver.words.valid.val();
        self.inbound.write.last.next = self.receiver.words.first.val();
        self.inbound.write.data.next = self.receiver.words.data.val();
        self.inbound.read_clock.next = self.clock.val();
        self.inbound.read_reset.next = self.reset.val();
        self.inbound.read.ready.next = true;
        self.requests.valid.next = self.inbound.read.valid.val();
        self.requests.first.next = self.inbound.read.last.val();
        self.requests.data.next = self.inbound.read.data.val();

        self.outbound.write_clock.next = self.clock.val();
        self.outbound.write_reset.next = self.reset.val();
        self.outbound.read_clock.next = self.line_clock.val();
        self.outbound.read_reset.next = self.line_reset.sig_out.val();
        StreamIn::<Word>::link(&mut self.responses, &mut self.outbound.write);
        StreamOut::<Word>::join(&mut self.outbound.read, &mut self.transmitter.words);
        self.transmitter.reset.next = self.line_reset.sig_out.val();
        self.transmitter.client.next = self.receiver.client.val();
        self.transmitter.asker.next = self.receiver.asker.val();
        self.transmitter.asked.next = self.receiver.asked.val();
        self.tx_valid.next = self.transmitter.valid.val();
        self.tx_data.next = self.transmitter.data.val();
    }
}
