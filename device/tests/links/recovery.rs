//! Resets, silence, other versions and nonsense.

use crate::rig::*;
use gradless_device::emulate::{Faults, seal};
use gradless_device::link::frame::{Request, Response};
use gradless_device::link::{self, Link, LinkError, Session, Transport};
use gradless_hdl::board::DEFAULT_BAUD;
use gradless_hdl::link::VERSION;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use std::collections::VecDeque;
use std::net::UdpSocket;
use std::time::Duration;
use std::{io, thread};

fn connect(board: &Direct) -> Session<Direct> {
    Session::open(board.clone(), PATIENCE).unwrap()
}

fn round_trip(link: &mut dyn Link) -> Result<(), LinkError> {
    link.send(&[1; 4])?;
    link.receive(&mut [0; 4])
}

fn ask(board: &mut Direct, frame: &[u8]) -> Response {
    board.send(frame).unwrap();
    Response::decode(&board.receive(PATIENCE).unwrap().unwrap()).unwrap()
}

fn with_version(mut frame: Vec<u8>, version: u8) -> Vec<u8> {
    frame[1] = version;
    frame.truncate(frame.len() - 4);
    frame.extend(crc32fast::hash(&frame).to_le_bytes());
    frame
}

#[test]
fn a_handshake_resets_the_core_and_drops_what_was_queued() {
    let mut session = connect(&Direct::new(Faults::default()));
    session.send(&noise(1, 20_000)).unwrap();
    session.reset().unwrap();
    check_echo(&mut session, 100);
}

#[test]
fn a_device_that_was_reset_is_an_error() {
    let board = Direct::new(Faults::default());
    let mut session = connect(&board);
    round_trip(&mut session).unwrap();
    board.with(|board| *board = power_up(&ECPIX5, Faults::default()));
    assert!(matches!(round_trip(&mut session), Err(LinkError::Lost)));
}

#[test]
fn a_second_host_displaces_the_first() {
    let board = Direct::new(Faults::default());
    let (mut first, mut second) = (connect(&board), connect(&board));
    assert!(matches!(round_trip(&mut first), Err(LinkError::Lost)));
    check_echo(&mut second, 100);
}

#[test]
fn silence_is_an_error() {
    let board = Direct::new(Faults::default());
    let mut session = Session::open(board.clone(), Duration::from_secs(1)).unwrap();
    *board.board.lock().unwrap() = None;
    assert!(matches!(round_trip(&mut session), Err(LinkError::Silent(1))));
    assert!(matches!(session.reset(), Err(LinkError::Absent(1))));
}

/// A board that takes many round trips of the link to read each frame.
struct Slow {
    board: Direct,
    queued: VecDeque<Vec<u8>>,
    waited: Duration,
}

impl Transport for Slow {
    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.queued.push_back(frame.to_vec());
        assert!(self.queued.len() < 16, "probes pile up");
        Ok(())
    }

    fn receive(&mut self, timeout: Duration) -> io::Result<Option<Vec<u8>>> {
        let left = 10 * self.latency() - self.waited;
        thread::sleep(timeout.min(left));
        if timeout < left {
            self.waited += timeout;
            return Ok(None);
        }
        self.waited = Duration::ZERO;
        self.queued.pop_front().iter().try_for_each(|frame| self.board.send(frame))?;
        self.board.receive(timeout)
    }

    fn payload_words(&self) -> usize {
        self.board.payload_words()
    }

    fn latency(&self) -> Duration {
        self.board.latency()
    }

    fn bytes_per_second(&self) -> f64 {
        self.board.bytes_per_second()
    }
}

#[test]
fn probes_do_not_pile_up_before_a_slow_device() {
    let slow =
        Slow { board: Direct::new(Faults::default()), queued: VecDeque::new(), waited: Duration::ZERO };
    let mut session = Session::open(slow, PATIENCE).unwrap();
    (0..5).try_for_each(|_| round_trip(&mut session)).unwrap();
}

#[test]
fn the_device_applies_neither_another_version_nor_a_repeated_handshake() {
    let mut board = Direct::new(Faults::default());
    let hello = Request { handshake: true, argument: 77, ..Request::default() }.encode(5);
    let refusal = ask(&mut board, &with_version(hello.clone(), VERSION + 1));
    assert_eq!((refusal.version, refusal.connected), (VERSION, false));
    assert_eq!(ask(&mut board, &hello).expected, 77);
    ask(&mut board, &Request { sequence: 77, ..Request::default() }.encode(6));
    assert_eq!(ask(&mut board, &hello).expected, 78);
}

#[test]
fn the_host_refuses_another_version() {
    let hello = Request::default().encode(0);
    let mut board = Direct::new(Faults::default());
    board.send(&hello).unwrap();
    let response = with_version(board.receive(PATIENCE).unwrap().unwrap(), 9);
    let newer_board = UdpSocket::bind("127.0.0.1:0").unwrap();
    let device = format!("udp://{}", newer_board.local_addr().unwrap());
    let answering = thread::spawn(move || {
        let (_, host) = newer_board.recv_from(&mut [0; 64]).unwrap();
        newer_board.send_to(&response, host).unwrap();
        newer_board
    });
    assert!(matches!(link::open(&device, DEFAULT_BAUD, PATIENCE), Err(LinkError::Version(9))));
    answering.join().unwrap();
}

#[test]
fn no_nonsense_prevents_a_new_handshake() {
    let mut board = Direct::new(Faults::default());
    let mut random = Pcg32::seed_from_u64(7);
    for round in 0..12 {
        // Requests with right checksums and sequence numbers, but wild fields or cut short.
        let first = ask(&mut board, &Request::default().encode(0)).expected;
        for index in 0..12 {
            let request = Request {
                sequence: first.wrapping_add(index),
                handshake: random.random_ratio(1, 30),
                argument: random.random(),
                fetch_from: random.random(),
                fetch_count: random.random(),
                payload: noise(round, 4 * random.random_range(0..360)),
            };
            let mut frame = request.encode(index);
            board.send(&frame).unwrap();
            frame.truncate(random.random_range(0..frame.len().min(60)));
            board.with(|board| {
                board.host.send(&frame);
                board.bench.frames_in.push_back(seal(noise(round, frame.len() * 9)));
                board.write_serial(&[&[0xc0], &frame[..]].concat());
            });
        }
        board.with(|board| board.run(40_000));
        check_echo(&mut connect(&board), 400);
        while board.receive(PATIENCE).unwrap().is_some() {}
    }
}
