//! The host on the emulated Ethernet. smoltcp does its ARP, IP and UDP, so the board's frames must
//! satisfy a stack that shares nothing with them.

use smoltcp::iface::{Config, Interface, SocketHandle, SocketSet};
use smoltcp::phy::{Device, DeviceCapabilities, Medium, RxToken, TxToken};
use smoltcp::socket::udp::{PacketBuffer, PacketMetadata, Socket};
use smoltcp::time::{Duration, Instant};
use smoltcp::wire::{EthernetAddress, IpCidr};
use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddrV4};

const QUEUED_DATAGRAMS: usize = 128;
const LONGEST_FRAME: usize = 1514;
const HOST_PORT: u16 = 49152;

/// Frames without their preamble and check sequence.
#[derive(Default)]
pub struct Cable {
    /// From the board.
    pub arriving: VecDeque<Vec<u8>>,
    /// For the board.
    pub leaving: VecDeque<Vec<u8>>,
}

/// A host with one UDP socket aimed at the board.
pub struct Host {
    /// Its Ethernet port.
    pub cable: Cable,
    interface: Interface,
    sockets: SocketSet<'static>,
    socket: SocketHandle,
    board: SocketAddrV4,
    now: Instant,
}

impl Host {
    /// A neighbour of `board`.
    pub fn new(board: SocketAddrV4) -> Self {
        let mut cable = Cable::default();
        let config = Config::new(EthernetAddress([0x02, 0xa1, 0xb2, 0xc3, 0xd4, 0xe5]).into());
        let mut interface = Interface::new(config, &mut cable, Instant::ZERO);
        let own = Ipv4Addr::from_bits(board.ip().to_bits() ^ 1);
        interface.update_ip_addrs(|addresses| addresses.extend([IpCidr::new(own.into(), 0)]));
        let buffer = || {
            let slots = vec![PacketMetadata::EMPTY; QUEUED_DATAGRAMS];
            PacketBuffer::new(slots, vec![0; QUEUED_DATAGRAMS * LONGEST_FRAME])
        };
        let mut socket = Socket::new(buffer(), buffer());
        socket.bind(HOST_PORT).expect("a new socket binds");
        let mut sockets = SocketSet::new(Vec::new());
        let socket = sockets.add(socket);
        Self { cable, interface, sockets, socket, board, now: Instant::ZERO }
    }

    /// Queues a datagram for the board, or drops it if the queue is full.
    pub fn send(&mut self, datagram: &[u8]) {
        let socket = self.sockets.get_mut::<Socket>(self.socket);
        socket.send_slice(datagram, self.board).ok();
    }

    /// The next datagram from the board's address and port.
    pub fn receive(&mut self) -> Option<Vec<u8>> {
        let (datagram, from) = self.sockets.get_mut::<Socket>(self.socket).recv().ok()?;
        (from.endpoint == self.board.into()).then(|| datagram.to_vec())
    }

    /// Moves frames between the cable and the socket.
    pub fn poll(&mut self) {
        // smoltcp repeats a lost ARP request after a second, so its clock runs fast.
        self.now += Duration::from_millis(50);
        self.interface.poll(self.now, &mut self.cable, &mut self.sockets);
    }
}

/// A frame for smoltcp to read.
pub struct Arrival(Vec<u8>);
/// Room for smoltcp to write a frame.
pub struct Departure<'a>(&'a mut VecDeque<Vec<u8>>);

impl RxToken for Arrival {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(&self.0)
    }
}

impl TxToken for Departure<'_> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, length: usize, write: F) -> R {
        let mut frame = vec![0; length];
        let result = write(&mut frame);
        self.0.push_back(frame);
        result
    }
}

impl Device for Cable {
    type RxToken<'a> = Arrival;
    type TxToken<'a> = Departure<'a>;

    fn receive(&mut self, _: Instant) -> Option<(Arrival, Departure<'_>)> {
        Some((Arrival(self.arriving.pop_front()?), Departure(&mut self.leaving)))
    }

    fn transmit(&mut self, _: Instant) -> Option<Departure<'_>> {
        Some(Departure(&mut self.leaving))
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.medium = Medium::Ethernet;
        capabilities.max_transmission_unit = LONGEST_FRAME;
        capabilities
    }
}
