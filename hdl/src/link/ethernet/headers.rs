//! The fixed parts of ARP and UDP headers.
//!
//! With its Ethernet header, either is 42 bytes. The hardware holds them first byte highest, so a
//! field that ends before byte `n` starts at bit `8 * (42 - n)`.

use super::mac_address;
use crate::prelude::*;
use crate::setting::Setting;
use std::net::SocketAddrV4;

pub type Header = Bits<336>;

const ARP: [u8; 8] = [0x08, 0x06, 0x00, 0x01, 0x08, 0x00, 6, 4];
/// The EtherType, then version 4 with no options.
const IPV4: [u8; 3] = [0x08, 0x00, 0x45];
const UDP: u8 = 17;

/// Some of a header's bytes, with zeros elsewhere.
pub struct Template {
    bytes: [u8; 42],
    known: [u8; 42],
}

impl Template {
    fn of(fields: &[(usize, &[u8])]) -> Self {
        let (mut bytes, mut known) = ([0; 42], [0; 42]);
        for &(at, field) in fields {
            bytes[at..][..field.len()].copy_from_slice(field);
            known[at..][..field.len()].fill(0xff);
        }
        Self { bytes, known }
    }

    /// A request for the board's MAC address.
    pub fn arp_request(board: SocketAddrV4) -> Self {
        Self::of(&[(12, &ARP), (20, &[0, 1]), (38, &board.ip().octets())])
    }

    /// The board's answer, less the asker's addresses.
    pub fn arp_reply(board: SocketAddrV4) -> Self {
        let (mac, ip) = (mac_address(board), board.ip().octets());
        Self::of(&[(6, &mac), (12, &ARP), (20, &[0, 2]), (22, &mac), (28, &ip)])
    }

    /// A whole datagram for the board's port.
    pub fn udp_request(board: SocketAddrV4) -> Self {
        let (mac, ip, port) = (mac_address(board), board.ip().octets(), board.port().to_be_bytes());
        let mut template =
            Self::of(&[(0, &mac), (12, &IPV4), (20, &[0, 0]), (23, &[UDP]), (30, &ip), (36, &port)]);
        // "Don't fragment" may be either way.
        template.known[20] = 0x3f;
        template
    }

    /// A datagram from the board, less the client's addresses, the lengths and the checksum.
    pub fn udp_reply(board: SocketAddrV4) -> Self {
        let (mac, ip, port) = (mac_address(board), board.ip().octets(), board.port().to_be_bytes());
        let unfragmented_for_64_hops = [0x40, 0, 64, UDP];
        Self::of(&[(6, &mac), (12, &IPV4), (20, &unfragmented_for_64_hops), (26, &ip), (34, &port)])
    }

    /// The sum of the IP header's 16-bit words.
    pub fn ip_sum(&self) -> u32 {
        let (pairs, _) = self.bytes[14..34].as_chunks();
        pairs.iter().map(|&pair| u32::from(u16::from_be_bytes(pair))).sum()
    }

    pub fn value(&self) -> Setting<Header> {
        header(self.bytes)
    }

    pub fn mask(&self) -> Setting<Header> {
        header(self.known)
    }
}

fn header(bytes: [u8; 42]) -> Setting<Header> {
    let append = |header: Header, byte: u8| (header << 8) | u64::from(byte);
    Setting::new(bytes.into_iter().fold(Header::default(), append))
}
