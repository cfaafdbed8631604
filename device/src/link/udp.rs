//! A frame in each UDP datagram.

use super::Transport;
use super::frame::REQUEST_OVERHEAD;
use gradless_hdl::board::LINE_MHZ;
use gradless_hdl::link::MAX_PAYLOAD;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::Duration;

/// Preamble, Ethernet, IP and UDP headers, frame check sequence and gap.
const WIRE_OVERHEAD: usize = 8 + 14 + 20 + 8 + 4 + 12;
const MTU: usize = 1500;

/// A socket that hears only the board.
pub struct Udp {
    socket: UdpSocket,
    timeout: Duration,
}

impl Udp {
    /// The payload that gigabit Ethernet carries in a second.
    pub const BYTES_PER_SECOND: f64 = LINE_MHZ as f64 * 1e6 * (4 * MAX_PAYLOAD) as f64
        / (4 * MAX_PAYLOAD + REQUEST_OVERHEAD + WIRE_OVERHEAD) as f64;

    /// Aims at `HOST:PORT`, over IPv4.
    pub fn connect(address: &str) -> io::Result<Self> {
        let board = address.to_socket_addrs()?.find(SocketAddr::is_ipv4);
        let board = board.ok_or_else(|| io::Error::other("it has no IPv4 address"))?;
        let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
        socket.connect(board)?;
        Ok(Self { socket, timeout: Duration::ZERO })
    }
}

impl Transport for Udp {
    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.socket.send(frame).map(drop)
    }

    fn receive(&mut self, timeout: Duration) -> io::Result<Option<Vec<u8>>> {
        if timeout != self.timeout {
            self.socket.set_read_timeout(Some(timeout))?;
            self.timeout = timeout;
        }
        let mut datagram = [0; MTU];
        match self.socket.recv(&mut datagram) {
            Ok(length) => Ok(Some(datagram[..length].to_vec())),
            Err(error) if nothing_came(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn payload_words(&self) -> usize {
        MAX_PAYLOAD
    }

    fn latency(&self) -> Duration {
        Duration::from_millis(2)
    }

    fn bytes_per_second(&self) -> f64 {
        Self::BYTES_PER_SECOND
    }
}

/// Whether a read only ran out of time, which systems report in several ways.
pub(crate) fn nothing_came(error: &io::Error) -> bool {
    use ErrorKind::{Interrupted, TimedOut, WouldBlock};
    matches!(error.kind(), WouldBlock | TimedOut | Interrupted)
}
