//! From the Verilog to a bitstream, and the netlist in between.

mod netlist;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use gradless_device::emulate::{Cabled, Faults, Server};
use gradless_hdl::board::{Board, Build};

use crate::support::{Sandbox, succeed};

/// The first bytes of what ecppack writes for the ULX3S with the 25F.
const HEADER: &[u8] = b"\xff\0Part: LFE5U-25F-6CABGA381\0\xff\xff\xff\xbd\xb3";

#[test]
fn a_small_board_meets_timing_and_its_netlist_passes_the_self_test() {
    let sandbox = Sandbox::new();
    // The slowest clock spends the fewest of the netlist's cycles on each bit of the UART.
    let report = sandbox.json("synth --board ulx3s-25f --lanes 4 --clock 40 --work work");
    let board = Board { clock_mhz: 40, ..Board::named("ulx3s-25f").unwrap() };
    let build = Build::new(board).with_lanes(4).unwrap();
    assert!(report["fmax_mhz"].as_f64().unwrap() >= 40.0, "{report}");
    assert!(report["luts"].as_u64() > Some(1000) && report["ffs"].as_u64() > Some(1000), "{report}");
    // The counts by which cores are fitted to boards.
    assert_eq!(report["dsps"], build.core.multipliers());
    assert!(
        report["brams"].as_u64().unwrap() as usize <= build.core.block_rams() + build.buffers().block_rams()
    );
    assert!(sandbox.read("gradless-ulx3s-25f.bit").starts_with(HEADER));

    let cells = netlist::design(&sandbox.read("work/netlist.json"), "gradless_board");
    let mut board = Cabled::new(&build, &cells, Faults::default()).unwrap();
    let (mut server, stop) = (Server::open(None).unwrap(), AtomicBool::new(false));
    let mut probe = sandbox.command(&format!("probe --device {} --timeout 600", server.devices()[0]));
    let output = thread::scope(|scope| {
        scope.spawn(|| server.serve(&mut board, &stop).unwrap());
        let output = probe.output();
        stop.store(true, Ordering::Relaxed);
        output.unwrap()
    });
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn script(sandbox: &Sandbox, name: &str, body: &str) {
    sandbox.write(name, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(sandbox.path(name), Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn missed_timing_is_an_error_and_keeps_the_earlier_bitstream() {
    let sandbox = Sandbox::new();
    sandbox.write("out.bit", "earlier");
    script(&sandbox, "yosys", r#"echo '{"modules": {"gradless_board": {"cells": {}}}}' > netlist.json"#);
    let clocks = r#""fmax": {"clock": {"achieved": 89.9, "constraint": 90}}"#;
    script(
        &sandbox,
        "nextpnr",
        &format!(r#"echo '{{{clocks}, "utilization": {{}}, "critical_paths": []}}' > report.json"#),
    );
    fs::create_dir(sandbox.path("work")).unwrap();
    sandbox.write("work/packed.json", r#"{"modules": {}}"#);
    sandbox.write("work/pack.log", "");
    let mut synth = sandbox.command("synth --board ulx3s --lanes 4 --work work -o out.bit --json");
    let output = synth
        .env("YOSYS", sandbox.path("yosys"))
        .env("NEXTPNR_ECP5", sandbox.path("nextpnr"))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("timing fails: clock reaches 89.9 MHz of 90.0"));
    assert!(String::from_utf8_lossy(&output.stdout).contains(r#""fmax_mhz":89.9"#));
    assert_eq!(sandbox.text("out.bit"), "earlier");
}

#[test]
fn choices_that_a_board_cannot_meet_are_refused() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        ("--board ulx3s-25f --lanes 32", "at most 16"),
        ("--board ulx3s --lanes 12", "12 lanes"),
        ("--board ulx3s --baud 12000000", "12000000 baud"),
        ("--board ulx3s --clock 0", "0 MHz"),
        ("--board ulx3s --address 10.0.0.7:7353", "no Ethernet"),
        ("--board ecpix5 --address 127.0.0.1:7353", "127.0.0.1:7353"),
        ("--board ulx3s --lanes 4 -o missing/out.bit", "missing/out.bit"),
    ] {
        sandbox.refuses(&format!("synth {arguments}"), cause);
    }
}

#[test]
fn flash_hands_the_loader_only_a_bitstream_for_that_board() {
    let sandbox = Sandbox::new();
    script(&sandbox, "openFPGALoader", r#"echo "$@""#);
    sandbox.write("gradless-ulx3s-25f.bit", HEADER);
    let flash = |arguments: &str| {
        let mut command = sandbox.command(&format!("flash {arguments}"));
        command.env("PATH", sandbox.path(""));
        command
    };
    assert_eq!(
        succeed(&mut flash("--board ulx3s-25f -- --quiet")),
        "--board ulx3s --file-type bit --write-sram --quiet --bitstream gradless-ulx3s-25f.bit\n"
    );
    assert!(succeed(&mut flash("--board ulx3s-25f --persist")).contains("--write-flash"));
    script(&sandbox, "openFPGALoader", "exit 3");
    for (arguments, cause) in [
        ("--board ecpix5 gradless-ulx3s-25f.bit", "built for the LFE5U-25F"),
        ("--board ecpix5 iris.csv", "not an ECP5 bitstream"),
        ("--board ecpix5", "cannot read gradless-ecpix5.bit"),
        ("--board ulx3s-25f", "openFPGALoader failed"),
    ] {
        let output = flash(arguments).output().unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{arguments}"
        );
    }
}
