//! Every word arrives once and in order.

use crate::rig::*;
use gradless_device::emulate::Faults;
use gradless_device::link::{self, Link, Serial, Session, Udp};
use gradless_hdl::board::DEFAULT_BAUD;

#[test]
fn the_tops_pass_lint() {
    gradless_sim::lint(&ECPIX5.1).unwrap();
    gradless_sim::lint(&ULX3S.1).unwrap();
}

#[test]
fn both_ports_work_through_the_operating_system() {
    let board = Served::new(power_up(&ECPIX5, Faults::default()));
    for device in board.devices.iter().cycle().take(4) {
        let mut link = link::open(device, DEFAULT_BAUD, PATIENCE).unwrap();
        check_echo(link.as_mut(), 1500);
        let board = link.board().unwrap();
        assert_eq!((board.name, board.clock_mhz), ("ecpix5", ECPIX5.0.board.clock_mhz));
    }
}

#[test]
fn the_uart_tolerates_a_rate_that_is_three_percent_off() {
    for ratio in [0.97, 1.03] {
        let mut board = power_up(&ULX3S, Faults::default());
        board.bench.detune_uart(ratio);
        let board = Served::new(board);
        let port = Serial::open(&board.devices[0], DEFAULT_BAUD).unwrap();
        let mut session = Session::open(port, PATIENCE).unwrap();
        check_echo(&mut session, 600);
        assert_eq!(session.retransmissions(), 0);
    }
}

#[test]
fn faulty_bytes_change_nothing() {
    let faults = Faults { per_byte: 4e-4, seed: 1, ..Faults::default() };
    let board = Served::new(power_up(&ECPIX5, faults));
    let port = Serial::open(&board.devices[0], DEFAULT_BAUD).unwrap();
    let mut session = Session::open(port, PATIENCE).unwrap();
    check_echo(&mut session, 3000);
    assert!(session.retransmissions() > 0);
}

#[test]
fn faulty_frames_change_nothing() {
    // The first run takes the 16-bit positions past their wrap.
    for (seed, per_frame, words) in [(1, 0.02, 70_000), (2, 0.1, 12_000), (3, 0.3, 4000)] {
        let board = Direct::new(Faults { per_frame, seed, ..Faults::default() });
        let mut session = Session::open(board, PATIENCE).unwrap();
        check_echo(&mut session, words);
        assert!(session.retransmissions() > 0);
    }
}

#[test]
fn the_window_fills_the_gigabit_line() {
    let board = Direct::new(Faults::default());
    let mut session = Session::open(board.clone(), PATIENCE).unwrap();
    let commands = [&MUTE[..], &noise(1, 400_000), &MUTE].concat();
    let start = board.with(|board| board.bench.cycles);
    session.send(&commands).unwrap();
    let mut replies = [0; 8];
    session.receive(&mut replies).unwrap();
    assert_eq!(replies[4..], running_sums(&commands)[commands.len() - 4..]);

    let cycles = board.with(|board| board.bench.cycles) - start;
    let rate = commands.len() as f64 / cycles as f64 * f64::from(ECPIX5.0.board.clock_mhz) * 1e6;
    println!("{:.1} MB/s of simulated time", rate / 1e6);
    assert!(rate > 0.97 * Udp::BYTES_PER_SECOND, "{rate}");
}
