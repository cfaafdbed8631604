//! Offers an emulated board to other programs.

use super::Cabled;
use crate::link::nothing_came;
use serialport::{SerialPort, TTYPort};
use std::io::{self, Read, Write};
use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

const CYCLES_PER_STEP: u64 = 512;
/// A host that waits for the core keeps polling, so after this many quiet steps nobody is waiting,
/// and the clock can all but stop.
const STEPS_BEFORE_DOZING: u32 = 256;
const DOZE: Duration = Duration::from_millis(20);
/// Input beyond this waits in the operating system.
const QUEUED_BYTES: usize = 1 << 16;
const QUEUED_FRAMES: usize = 256;

/// A pseudo-terminal, and a UDP socket for a board with Ethernet.
pub struct Server {
    master: TTYPort,
    /// Held open so that the terminal outlives its users.
    slave: TTYPort,
    socket: Option<UdpSocket>,
    client: Option<SocketAddr>,
}

impl Server {
    /// Opens the terminal, and listens on `address` if there is one.
    pub fn open(address: Option<SocketAddr>) -> io::Result<Self> {
        let (mut master, slave) = TTYPort::pair()?;
        master.set_timeout(Duration::ZERO)?;
        let socket = address.map(UdpSocket::bind).transpose()?;
        socket.iter().try_for_each(|socket| socket.set_nonblocking(true))?;
        Ok(Self { master, slave, socket, client: None })
    }

    /// The names that reach the board: the terminal's path, then any `udp://` address.
    pub fn devices(&self) -> Vec<String> {
        let addresses = self.socket.iter().flat_map(UdpSocket::local_addr);
        let addresses = addresses.map(|address| format!("udp://{address}"));
        self.slave.name().into_iter().chain(addresses).collect()
    }

    /// Runs `board` until `stop` is set.
    pub fn serve(&mut self, board: &mut Cabled, stop: &AtomicBool) -> io::Result<()> {
        let mut quiet_steps = 0_u32;
        while !stop.load(Ordering::Relaxed) {
            let moved = self.move_bytes(board)? | self.move_datagrams(board);
            let busy = moved || !board.bench.serial_in.is_empty() || !board.bench.frames_in.is_empty();
            quiet_steps = if busy { 0 } else { quiet_steps.saturating_add(1) };
            if quiet_steps > STEPS_BEFORE_DOZING {
                thread::sleep(DOZE);
            }
            board.run(CYCLES_PER_STEP);
        }
        Ok(())
    }

    fn move_bytes(&mut self, board: &mut Cabled) -> io::Result<bool> {
        let mut buffer = [0; 4096];
        let mut read = 0;
        if board.bench.serial_in.len() < QUEUED_BYTES {
            read = or_nothing(self.master.read(&mut buffer))?;
            board.write_serial(&buffer[..read]);
        }
        // As on a real line, bytes that nobody collects are lost.
        let written = board.read_serial();
        if !written.is_empty() {
            or_nothing(self.master.write(&written))?;
        }
        Ok(read > 0 || !written.is_empty())
    }

    fn move_datagrams(&mut self, board: &mut Cabled) -> bool {
        let Some(socket) = &self.socket else { return false };
        let (mut buffer, mut moved) = ([0; 1472], false);
        for _ in board.bench.frames_in.len()..QUEUED_FRAMES {
            let Ok((length, from)) = socket.recv_from(&mut buffer) else { break };
            board.host.send(&buffer[..length]);
            (self.client, moved) = (Some(from), true);
        }
        while let (Some(datagram), Some(client)) = (board.host.receive(), self.client) {
            moved |= socket.send_to(&datagram, client).is_ok();
        }
        moved
    }
}

fn or_nothing(transfer: io::Result<usize>) -> io::Result<usize> {
    transfer.or_else(|error| if nothing_came(&error) { Ok(0) } else { Err(error) })
}
