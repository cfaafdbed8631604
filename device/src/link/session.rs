//! A reliable stream over frames that may be lost, damaged, repeated or reordered.
//!
//! Every transmission has a fresh ticket, which its response repeats. So a response shows that
//! whatever was sent before it and is still unanswered was lost, and only that is sent again. When
//! nothing comes back, a short probe draws a response; a slow line is never sent its data twice.

use super::frame::{Request, Response};
use super::{Link, LinkError};
use gradless_hdl::board::Board;
use gradless_hdl::link::{VERSION, WINDOW};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use std::collections::VecDeque;
use std::time::{Duration, Instant};
use std::{io, thread};

/// Longer than any command takes, even under emulation.
const STALL: Duration = Duration::from_secs(300);
/// About the fewest probes that go unanswered before the device is given up.
const PROBES_IN_SILENCE: u32 = 50;
const LONGEST_POLL_INTERVAL: Duration = Duration::from_millis(10);
const SHORTEST_SLEEP: Duration = Duration::from_micros(100);

/// Carries whole frames, unreliably.
pub trait Transport: Send {
    /// Sends a frame.
    fn send(&mut self, frame: &[u8]) -> io::Result<()>;
    /// The next frame, damaged or not, or `None` if none is complete. It waits up to `timeout`.
    fn receive(&mut self, timeout: Duration) -> io::Result<Option<Vec<u8>>>;
    /// The most payload words to put in a frame.
    fn payload_words(&self) -> usize;
    /// A generous round trip.
    fn latency(&self) -> Duration;
    /// See [`Link::bytes_per_second`].
    fn bytes_per_second(&self) -> f64;
}

/// A request that the device has not both applied and answered.
struct Pending {
    request: Request,
    /// Of its latest transmission.
    ticket: u32,
    /// The replies that it fetches, once they are here.
    fetched: Option<Vec<u8>>,
}

/// Positions count words from the handshake.
#[derive(Default)]
struct Streams {
    pending: VecDeque<Pending>,
    next_sequence: u32,
    sent: u64,
    limit: u64,
    produced: u64,
    requested: u64,
    received: u64,
    replies: VecDeque<u8>,
}

/// The host's end of a link to a board.
pub struct Session<T> {
    transport: T,
    random: Pcg32,
    next_ticket: u32,
    /// The oldest ticket whose response would be news.
    awaited_ticket: u32,
    streams: Streams,
    silence: Duration,
    /// The wait before a first probe.
    patience: Duration,
    retransmissions: u64,
    nameplate: u32,
}

/// Whether `a` comes before `b`, among numbers that wrap.
fn before(a: u32, b: u32) -> bool {
    (a.wrapping_sub(b) as i32) < 0
}

/// Moves `position` forward to a report of its low 16 bits.
fn advance(position: &mut u64, report: u16) {
    *position += (report.wrapping_sub(*position as u16) as i16).max(0) as u64;
}

impl<T: Transport> Session<T> {
    /// Shakes hands, which resets the core. From then on the device is given up after `silence`.
    pub fn open(transport: T, silence: Duration) -> Result<Self, LinkError> {
        let mut random = Pcg32::from_os_rng();
        let ticket = random.random();
        let mut session = Self {
            patience: transport.latency(),
            transport,
            random,
            next_ticket: ticket,
            awaited_ticket: ticket,
            streams: Streams::default(),
            silence,
            retransmissions: 0,
            nameplate: 0,
        };
        session.reset()?;
        Ok(session)
    }

    /// How many requests have been sent again.
    pub fn retransmissions(&self) -> u64 {
        self.retransmissions
    }

    /// Runs the link until `commands` are sent and `wanted` reply bytes have arrived.
    fn pump(&mut self, mut commands: &[u8], wanted: usize) -> Result<(), LinkError> {
        assert!((commands.len() | wanted).is_multiple_of(4), "links carry whole words");
        let mut idle = Duration::ZERO;
        loop {
            while self.streams.pending.len() < WINDOW && self.issue(&mut commands, false)? {}
            if commands.is_empty() && self.streams.replies.len() >= wanted {
                return Ok(());
            }
            let start = Instant::now();
            if self.streams.pending.is_empty() {
                // The core is busy. Polling less often adds at most an eighth to the wait.
                if idle / 8 >= SHORTEST_SLEEP {
                    thread::sleep((idle / 8).min(LONGEST_POLL_INTERVAL));
                }
                self.issue(&mut commands, true)?;
            }
            let probe = Request { sequence: self.streams.next_sequence ^ 1 << 31, ..Request::default() };
            let progress = |s: &Streams| s.limit + s.produced + s.received;
            let earlier = progress(&self.streams);
            let response = self.listen(&probe)?;
            self.absorb(response)?;
            idle += start.elapsed().min(self.silence);
            if progress(&self.streams) != earlier {
                idle = Duration::ZERO;
            } else if idle > STALL {
                return Err(LinkError::Stalled(STALL.as_secs()));
            }
        }
    }

    /// Sends the next request if there is something to carry or fetch, or if `poll` is set.
    fn issue(&mut self, commands: &mut &[u8], poll: bool) -> Result<bool, LinkError> {
        let (streams, most) = (&mut self.streams, self.transport.payload_words());
        let (ready, room) = ((commands.len() / 4).min(most), (streams.limit - streams.sent) as usize);
        // A short frame fills the device's buffer, which is what hides a round trip.
        let words = if room >= ready.min(most / 4) { ready.min(room) } else { 0 };
        let fetch = (streams.produced - streams.requested).min(most as u64);
        if words == 0 && fetch == 0 && !poll {
            return Ok(false);
        }
        let (payload, rest) = commands.split_at(4 * words);
        *commands = rest;
        let request = Request {
            sequence: streams.next_sequence,
            handshake: false,
            argument: streams.received as u32,
            fetch_from: streams.requested as u16,
            fetch_count: fetch as u16,
            payload: payload.to_vec(),
        };
        streams.next_sequence = streams.next_sequence.wrapping_add(1);
        streams.sent += words as u64;
        streams.requested += fetch;
        let ticket = transmit(&mut self.transport, &mut self.next_ticket, &request)?;
        let fetched = (fetch == 0).then(Vec::new);
        streams.pending.push_back(Pending { request, ticket, fetched });
        Ok(true)
    }

    /// Waits for a response that is newer than all before it, sending `probe` while none comes.
    ///
    /// Patience grows when a response was only late, or else probes would pile up before a slow device.
    fn listen(&mut self, probe: &Request) -> Result<Response, LinkError> {
        let shortest = self.transport.latency();
        let longest = (self.silence / PROBES_IN_SILENCE).max(shortest);
        let (mut interval, first_probe) = (self.patience, self.next_ticket);
        let (mut silent, mut next_probe) = (Duration::ZERO, interval);
        loop {
            let start = Instant::now();
            let frame = self.transport.receive(interval)?;
            if let Some(response) = frame.as_deref().and_then(Response::decode) {
                if response.version != VERSION {
                    return Err(LinkError::Version(response.version));
                }
                let age = |ticket: u32| ticket.wrapping_sub(self.awaited_ticket);
                if age(response.ticket) < age(self.next_ticket) {
                    self.awaited_ticket = response.ticket.wrapping_add(1);
                    self.patience = match before(response.ticket, first_probe) {
                        true => interval,
                        false => (self.patience / 2).max(shortest),
                    };
                    return Ok(response);
                }
            }
            // Time for which this process was suspended is not the device's silence.
            silent += start.elapsed().min(2 * interval);
            if silent >= self.silence {
                return Err(LinkError::Silent(self.silence.as_secs()));
            }
            if silent >= next_probe {
                transmit(&mut self.transport, &mut self.next_ticket, probe)?;
                interval = (2 * interval).min(longest);
                next_probe = silent + interval;
            }
        }
    }

    fn absorb(&mut self, response: Response) -> Result<(), LinkError> {
        let streams = &mut self.streams;
        // Reordering can make a response older than the window, but not by much.
        let unapplied = streams.next_sequence.wrapping_sub(response.expected) as usize;
        if !response.connected || unapplied > 4 * WINDOW {
            return Err(LinkError::Lost);
        }
        advance(&mut streams.limit, response.limit);
        advance(&mut streams.produced, response.produced);

        let applied = |pending: &Pending| before(pending.request.sequence, response.expected);
        let mut going_back = false;
        for pending in &mut streams.pending {
            let wanted = 4 * usize::from(pending.request.fetch_count);
            if pending.ticket == response.ticket && response.payload.len() == wanted {
                pending.fetched = Some(response.payload.clone());
            }
            let overtaken = !before(response.ticket, pending.ticket);
            // The device refuses everything after a request that it missed.
            going_back |= overtaken && !applied(pending);
            if going_back || overtaken && pending.fetched.is_none() {
                pending.ticket = transmit(&mut self.transport, &mut self.next_ticket, &pending.request)?;
                self.retransmissions += 1;
            }
        }
        while let Some(front) = streams.pending.front().filter(|front| applied(front)) {
            let Some(replies) = &front.fetched else { break };
            streams.replies.extend(replies);
            streams.received += u64::from(front.request.fetch_count);
            streams.pending.pop_front();
        }
        Ok(())
    }

    /// A handshake must carry the expected sequence number too, so that a late copy of one cannot
    /// reset the core. The first attempt only learns that number.
    fn shake_hands(&mut self) -> Result<(), LinkError> {
        let fresh = self.random.random();
        let mut request = Request {
            sequence: self.random.random(),
            handshake: true,
            argument: fresh,
            ..Request::default()
        };
        self.awaited_ticket = self.next_ticket;
        for _ in 0..4 * WINDOW {
            transmit(&mut self.transport, &mut self.next_ticket, &request)?;
            let response = self.listen(&request)?;
            (request.sequence, self.nameplate) = (response.expected, response.nameplate);
            if request.sequence == fresh {
                self.streams = Streams { next_sequence: fresh, ..Streams::default() };
                return Ok(());
            }
        }
        // Another host's traffic kept moving the number.
        Err(LinkError::Lost)
    }
}

/// Sends `request` under the next ticket, and returns that ticket.
fn transmit(transport: &mut impl Transport, tickets: &mut u32, request: &Request) -> io::Result<u32> {
    let ticket = *tickets;
    *tickets = ticket.wrapping_add(1);
    transport.send(&request.encode(ticket)).map(|()| ticket)
}

impl<T: Transport> Link for Session<T> {
    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        self.pump(bytes, 0)
    }

    fn receive(&mut self, bytes: &mut [u8]) -> Result<(), LinkError> {
        self.pump(&[], bytes.len())?;
        Ok(io::Read::read_exact(&mut self.streams.replies, bytes)?)
    }

    fn reset(&mut self) -> Result<(), LinkError> {
        self.shake_hands().map_err(|error| match error {
            LinkError::Silent(seconds) => LinkError::Absent(seconds),
            other => other,
        })
    }

    fn bytes_per_second(&self) -> Option<f64> {
        Some(self.transport.bytes_per_second())
    }

    fn board(&self) -> Option<Board> {
        Board::from_nameplate(self.nameplate)
    }
}
