//! Frames over a serial port, delimited by SLIP.

use super::frame::REQUEST_OVERHEAD;
use super::{Transport, nothing_came};
use gradless_hdl::link::serial::{END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE};
use serialport::SerialPort;
use std::io::{self, Read, Write};
use std::time::Duration;

/// Long enough to dilute the headers, and short enough that a bad bit costs little.
const PAYLOAD_WORDS: usize = 256;
/// More than any frame, escaped throughout.
const LONGEST_FRAME: usize = 4096;
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);

/// An open serial port.
pub struct Serial {
    port: Box<dyn SerialPort>,
    baud: u32,
    /// Bytes after the last frame handed out.
    unread: Vec<u8>,
}

impl Serial {
    /// Opens the port at `path`: 8 data bits, no parity, one stop bit.
    pub fn open(path: &str, baud: u32) -> io::Result<Self> {
        let port = serialport::new(path, baud).exclusive(false).open()?;
        Ok(Self { port, baud, unread: Vec::new() })
    }

    /// The payload that `baud` carries in a second, when two byte values in 256 need an escape.
    pub fn bytes_per_second_at(baud: u32) -> f64 {
        let payload = 4 * PAYLOAD_WORDS;
        let on_line = (payload + REQUEST_OVERHEAD) as f64 * (1.0 + 2.0 / 256.0) + 2.0;
        f64::from(baud) / 10.0 * payload as f64 / on_line
    }

    fn take_frame(&mut self) -> Option<Vec<u8>> {
        let end = self.unread.iter().position(|&byte| byte == END)?;
        let mut escaped = self.unread.drain(..=end).take(end);
        let mut frame = Vec::with_capacity(end);
        while let Some(byte) = escaped.next() {
            let is_end = byte == ESCAPE && escaped.next() == Some(ESCAPED_END);
            frame.push(if is_end { END } else { byte });
        }
        Some(frame)
    }
}

impl Transport for Serial {
    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        let mut line = vec![END];
        for &byte in frame {
            match byte {
                END => line.extend([ESCAPE, ESCAPED_END]),
                ESCAPE => line.extend([ESCAPE, ESCAPED_ESCAPE]),
                _ => line.push(byte),
            }
        }
        line.push(END);
        self.port.set_timeout(WRITE_TIMEOUT)?;
        self.port.write_all(&line)
    }

    fn receive(&mut self, timeout: Duration) -> io::Result<Option<Vec<u8>>> {
        if let Some(frame) = self.take_frame() {
            return Ok(Some(frame));
        }
        if self.unread.len() > LONGEST_FRAME {
            self.unread.clear();
        }
        self.port.set_timeout(timeout)?;
        let mut chunk = [0; LONGEST_FRAME];
        match self.port.read(&mut chunk) {
            Ok(length) => self.unread.extend(&chunk[..length]),
            Err(error) if nothing_came(&error) => {}
            Err(error) => return Err(error),
        }
        Ok(self.take_frame())
    }

    fn payload_words(&self) -> usize {
        PAYLOAD_WORDS
    }

    /// A USB bridge holds a short response back for 16 ms.
    fn latency(&self) -> Duration {
        let frame = (4 * PAYLOAD_WORDS) as f64 / self.bytes_per_second();
        Duration::from_millis(25) + Duration::from_secs_f64(frame.min(1.0))
    }

    fn bytes_per_second(&self) -> f64 {
        Self::bytes_per_second_at(self.baud)
    }
}
