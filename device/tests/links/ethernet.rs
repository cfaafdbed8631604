//! The board's frames, as smoltcp reads them.

use crate::rig::*;
use gradless_device::emulate::{Bench, Faults, Host, seal, unseal};
use gradless_device::link::frame::{Request, Response};
use gradless_hdl::board::DEFAULT_ADDRESS;
use gradless_hdl::link::ethernet::mac_address;
use smoltcp::wire::{ArpOperation, ArpPacket, EthernetFrame, Ipv4Packet, UdpPacket};

fn answers(bench: &mut Bench, line: Vec<u8>) -> Vec<Vec<u8>> {
    bench.frames_in.push_back(line);
    bench.run(3000);
    let lines = bench.frames_out.drain(..);
    lines.map(|line| unseal(&line).expect("a well-formed frame").to_vec()).collect()
}

/// smoltcp's ARP request and the board's reply, then smoltcp's frame for `request`.
fn introduce(bench: &mut Bench, request: &Request) -> [Vec<u8>; 3] {
    let mut host = Host::new(DEFAULT_ADDRESS);
    host.send(&request.encode(42));
    host.poll();
    let question = host.cable.leaving.pop_front().unwrap();
    let [reply] = answers(bench, seal(question.clone())).try_into().unwrap();
    host.cable.arriving.push_back(reply.clone());
    host.poll();
    [question, reply, host.cable.leaving.pop_front().unwrap()]
}

#[test]
fn arp_names_the_board() {
    let bench = &mut power_up(&ECPIX5, Faults::default()).bench;
    let [question, reply, _] = introduce(bench, &Request::default());
    let (asked, answered) =
        (ArpPacket::new_checked(&question[14..]).unwrap(), ArpPacket::new_checked(&reply[14..]).unwrap());
    assert_eq!(answered.operation(), ArpOperation::Reply);
    assert_eq!(answered.source_hardware_addr(), mac_address(DEFAULT_ADDRESS));
    assert_eq!(answered.source_protocol_addr(), DEFAULT_ADDRESS.ip().octets());
    assert_eq!(answered.target_hardware_addr(), asked.source_hardware_addr());
    assert_eq!(answered.target_protocol_addr(), asked.source_protocol_addr());
    assert_eq!(reply[..6], question[6..12]);
}

#[test]
fn datagrams_return_to_any_sender_with_right_lengths_and_checksum() {
    let bench = &mut power_up(&ECPIX5, Faults::default()).bench;
    for (seed, fetch_count) in (0..24).zip([0, 1, 77, 360].into_iter().cycle()) {
        let [.., mut frame] = introduce(bench, &Request { fetch_count, ..Request::default() });
        let sender = noise(seed, 12);
        frame[6..12].copy_from_slice(&sender[..6]);
        frame[26..30].copy_from_slice(&sender[6..10]);
        frame[34..36].copy_from_slice(&sender[10..]);
        let [reply] = answers(bench, seal(frame)).try_into().unwrap();

        let ethernet = EthernetFrame::new_checked(&reply[..]).unwrap();
        let ip = Ipv4Packet::new_checked(ethernet.payload()).unwrap();
        let udp = UdpPacket::new_checked(ip.payload()).unwrap();
        assert!(ip.verify_checksum());
        assert_eq!(usize::from(ip.total_len()), ethernet.payload().len());
        let to =
            [ethernet.dst_addr().as_bytes(), &ip.dst_addr().octets(), &udp.dst_port().to_be_bytes()].concat();
        assert_eq!(to, sender);
        let response = Response::decode(udp.payload()).unwrap();
        assert_eq!((response.ticket, response.payload.len()), (42, 4 * usize::from(fetch_count)));
    }
}

#[test]
fn frames_for_others_and_damaged_frames_get_no_answer() {
    let bench = &mut power_up(&ECPIX5, Faults::default()).bench;
    let [question, _, datagram] = introduce(bench, &Request::default());
    // The MAC, EtherType, IP options, fragment offset, protocol, IP address, port and payload.
    let changes = [5, 13, 14, 21, 23, 33, 37, 50].map(|at| (&datagram, at));
    for (frame, at) in changes.into_iter().chain([(&question, 21), (&question, 41)]) {
        let mut frame = frame.clone();
        frame[at] ^= 2;
        assert!(answers(bench, seal(frame)).is_empty(), "byte {at}");
    }
    let mut damaged = seal(question);
    *damaged.last_mut().unwrap() ^= 1;
    assert!(answers(bench, damaged).is_empty());
    assert_eq!(answers(bench, seal(datagram)).len(), 1);
}
