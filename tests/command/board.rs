//! The real driver against an emulated ECPIX-5, over its UART and its Ethernet.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use gradless_device::link;
use gradless_hdl::board::DEFAULT_BAUD;
use gradless_hdl::isa::{MAX_COUNT, Opcode};
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg32;
use serde_json::Value;

use crate::support::Sandbox;

const TRAIN: &str = "train iris.csv --hidden 4 --epochs 3";
/// A busy test machine may starve the emulator for a while.
const PATIENT: &str = "--timeout 60";

/// `gradless emulate`, until it is dropped.
pub struct Emulator {
    process: Child,
    serial: String,
    pub udp: String,
}

impl Emulator {
    pub fn start(sandbox: &Sandbox, faults: &str) -> Self {
        let mut command = sandbox.command(&format!("emulate --board ecpix5 --lanes 4 --json {faults}"));
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let names: Value = serde_json::from_str(&line).unwrap();
        let [serial, udp] = ["serial", "udp"].map(|port| names[port].as_str().unwrap().to_owned());
        Self { process, serial, udp }
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn probe_names_the_board_on_either_port() {
    let sandbox = Sandbox::new();
    let board = Emulator::start(&sandbox, "");
    assert!(board.udp.starts_with("udp://127.0.0.1:"));
    for device in [&board.serial, &board.udp] {
        let facts = sandbox.json(&format!("probe --device {device} {PATIENT}"));
        assert_eq!((&facts["board"], &facts["lanes"]), (&"ecpix5".into(), &4.into()));
        assert_eq!(facts["self_test"], "passed");
    }
}

#[test]
fn no_commands_however_wild_outlast_a_handshake() {
    let sandbox = Sandbox::new();
    let board = Emulator::start(&sandbox, "");
    let mut random = Pcg32::seed_from_u64(1);
    for _ in 0..3 {
        // Random instructions, which are still running when the next host comes, and then anything.
        let mut words = Opcode::WriteProgram.command(0, 800, 1).to_vec();
        words.extend((0..800).map(|_| random.next_u32() & !(0x7f0 << 18)));
        words.extend(Opcode::Run.command(0, MAX_COUNT, 0));
        words.extend((0..200).map(|_| random.next_u32()));
        let mut link = link::open(&board.udp, DEFAULT_BAUD, Duration::from_secs(60)).unwrap();
        link.send(&words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>()).unwrap();
        assert_eq!(sandbox.json(&format!("probe --device {} {PATIENT}", board.udp))["self_test"], "passed");
    }
}

#[test]
fn faulty_cables_change_no_bit_of_the_weights_or_the_predictions() {
    let sandbox = Sandbox::new();
    let board = Emulator::start(&sandbox, "--byte-faults 0.0002 --frame-faults 0.1");
    let expected = sandbox.json(&format!("{TRAIN} -o model"));
    for (device, bound) in [(&board.serial, "the link bounds"), (&board.udp, "the array bounds")] {
        let mut train =
            sandbox.command(&format!("{TRAIN} --backend board --device {device} {PATIENT} --json"));
        let output = train.output().unwrap();
        let notes = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && notes.contains(bound), "{notes}");
        let found: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(found["weights_sha256"], expected["weights_sha256"]);
    }
    let on_board = format!("predict model iris.csv --backend board --device {} {PATIENT}", board.udp);
    assert_eq!(sandbox.run(&on_board), sandbox.run("predict model iris.csv"));
}

#[test]
fn a_reset_in_mid_run_is_an_error_and_the_next_run_is_right() {
    let sandbox = Sandbox::new();
    let board = Emulator::start(&sandbox, "--reset-after 12000");
    let train = format!("{TRAIN} --backend board --device {} {PATIENT} -o model", board.udp);
    sandbox.refuses(&train, "the device was reset");
    assert!(!sandbox.path("model").exists());
    assert_eq!(sandbox.json(&train)["weights_sha256"], sandbox.json(TRAIN)["weights_sha256"]);
}

#[test]
fn silence_in_mid_run_is_an_error_within_seconds_and_keeps_the_earlier_model() {
    let sandbox = Sandbox::new();
    sandbox.write("model", "earlier");
    let board = Emulator::start(&sandbox, "--silence-after 3000");
    let start = Instant::now();
    sandbox.refuses(&format!("{TRAIN} --backend board --device {} -o model", board.serial), "silent for 5 s");
    assert!(start.elapsed() < Duration::from_secs(60));
    assert_eq!(sandbox.text("model"), "earlier");
    sandbox.refuses(&format!("probe --device {} --timeout 1", board.udp), "no gradless device answered");
}

#[test]
fn a_device_that_is_missing_or_misnamed_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.refuses("probe", "--device");
    sandbox.refuses(&format!("{TRAIN} --backend board"), "--device");
    sandbox.refuses("probe --device ./no-such-port", "cannot open ./no-such-port");
    let iris = sandbox.read("iris.csv");
    sandbox.refuses("probe --device iris.csv", "cannot open iris.csv");
    assert_eq!(sandbox.read("iris.csv"), iris);
    sandbox.refuses("probe --device udp://127.0.0.1", "cannot open udp://127.0.0.1");
}
