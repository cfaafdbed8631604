//! A run that is stopped, in any way, ends with the weights of an unbroken one.

use std::fs;
use std::process::{Child, Command, Output, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::board::Emulator;
use crate::support::{Sandbox, shop, succeed, uniform};

/// With no `--epochs`, so that it makes trial runs.
const RUN: &str = "train shop.csv --target kind --ignore price,weight --hidden 8 --tile 64";
/// Long enough, when it saves after every step, to be stopped part of the way through.
const LONG_RUN: &str = "train digits.csv --hidden 8 --epochs 60";
pub const OFTEN: &str = "--checkpoint run.ckpt --checkpoint-every 0";
pub const RESUME: &str = "--checkpoint run.ckpt --resume";

/// Starts `command`, and returns once it has written a new checkpoint or ended.
pub fn start_saving(sandbox: &Sandbox, command: &mut Command) -> Child {
    let saved = || fs::read(sandbox.path("run.ckpt")).ok();
    let (before, began) = (saved(), Instant::now());
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while saved() == before && child.try_wait().unwrap().is_none() {
        assert!(began.elapsed() < Duration::from_secs(120), "{command:?} saves nothing");
        sleep(Duration::from_millis(1));
    }
    child
}

pub fn signal(name: &str, process: impl ToString) {
    succeed(Command::new("sh").args(["-c", "kill -s $0 $1", name, &process.to_string()]));
}

pub fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// What must not depend on how a run was carried out.
pub fn result(summary: Value) -> Vec<Value> {
    let keys = ["weights_sha256", "rows_seen", "saturations", "epochs", "accuracy", "r2"];
    keys.map(|key| summary[key].clone()).into()
}

/// Checks that `run` goes on from part of the way through, to the result of an unbroken run.
#[track_caller]
pub fn assert_resumes(sandbox: &Sandbox, run: &str) {
    let output = sandbox.command(&format!("{run} {RESUME} --json")).output().unwrap();
    assert!(errors(&output).contains("going on after step"), "{}", errors(&output));
    assert_eq!(result(serde_json::from_slice(&output.stdout).unwrap()), result(sandbox.json(run)));
}

/// Leaves the checkpoint of a run that was killed.
fn kill(sandbox: &Sandbox, run: &str, delay: Duration) {
    let mut child = start_saving(sandbox, &mut sandbox.command(&format!("{run} {OFTEN} --resume")));
    sleep(delay);
    child.kill().unwrap();
    assert!(!errors(&child.wait_with_output().unwrap()).contains("error"));
}

#[test]
fn kills_at_random_moments_change_no_bit() {
    for (seed, backend) in [(1, "cpu"), (2, "float")] {
        let (sandbox, mut next, run) = (Sandbox::new(), uniform(seed), format!("{RUN} --backend {backend}"));
        sandbox.write("shop.csv", shop(400, 3));
        (0..12).for_each(|_| kill(&sandbox, &run, Duration::from_secs_f64(0.04 * next())));
        // The second time, the checkpoint holds a run that has ended.
        for _ in 0..2 {
            assert_eq!(result(sandbox.json(&format!("{run} {RESUME}"))), result(sandbox.json(&run)));
        }
    }
}

#[test]
fn ctrl_c_and_sigterm_save_the_run() {
    for name in ["INT", "TERM"] {
        let sandbox = Sandbox::new();
        let child = start_saving(&sandbox, &mut sandbox.command(&format!("{LONG_RUN} {OFTEN} -o model")));
        signal(name, child.id());
        let output = child.wait_with_output().unwrap();
        assert!(errors(&output).ends_with("error: interrupted; add --resume to go on from run.ckpt\n"));
        assert!(output.status.code() == Some(1) && !sandbox.path("model").exists());
        assert_resumes(&sandbox, &format!("{LONG_RUN} --threads 1 --memory 20kB"));
    }
}

#[test]
fn the_processor_and_the_accelerator_take_up_each_other_s_runs() {
    const SIM: &str = "--backend sim --lanes 16";
    for method in ["admm", "admm-full"] {
        let (sandbox, run) =
            (Sandbox::new(), format!("train iris.csv --hidden 4 --epochs 150 --method {method}"));
        for backend in [SIM, "", SIM] {
            kill(&sandbox, &format!("{run} {backend}"), Duration::ZERO);
        }
        assert_resumes(&sandbox, &run);
    }
}

#[test]
fn the_processor_finishes_the_run_of_a_board_that_went_away() {
    let (sandbox, run) = (Sandbox::new(), "train iris.csv --hidden 4 --epochs 400");
    let board = Emulator::start(&sandbox, "");
    let on_board = format!("{run} {OFTEN} --backend board --device {} -o model", board.udp);
    let child = start_saving(&sandbox, &mut sandbox.command(&on_board));
    drop(board);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code() == Some(1) && !sandbox.path("model").exists(), "{}", errors(&output));
    assert_resumes(&sandbox, run);
}

#[test]
fn a_full_disk_leaves_the_last_checkpoint() {
    let sandbox = Sandbox::new();
    kill(&sandbox, LONG_RUN, Duration::ZERO);
    let (before, files) = (sandbox.read("run.ckpt"), || fs::read_dir(sandbox.path("")).unwrap().count());
    let (files_before, mut limited) = (files(), sandbox.program("sh", "-c"));
    limited.args(["trap '' XFSZ; ulimit -f 1; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_gradless")]);
    let output = limited.args(format!("{LONG_RUN} {OFTEN} --resume").split(' ')).output().unwrap();
    assert!(output.status.code() == Some(1) && errors(&output).contains("error: cannot write run.ckpt"));
    assert!(sandbox.read("run.ckpt") == before && files() == files_before);
    assert_resumes(&sandbox, LONG_RUN);
}

#[test]
fn a_checkpoint_of_another_run_is_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    kill(&sandbox, LONG_RUN, Duration::ZERO);
    let (saved, digits) = (sandbox.read("run.ckpt"), sandbox.text("digits.csv"));
    for (change, reason) in [
        ("--seed 4", "--seed 0, not 4"),
        ("--tile 100", "not 100"),
        ("--carry 0.125", "--carry"),
        ("--backend float", "--backend cpu, sim or board, not float"),
        ("--holdout 0", "training rows, not 1797"),
    ] {
        sandbox.refuses(&format!("{LONG_RUN} {RESUME} {change}"), reason);
    }
    sandbox.refuses(&format!("train digits.csv --hidden 8 {RESUME}"), "--epochs 60, not unset");
    sandbox.refuses(&format!("{LONG_RUN} --checkpoint run.ckpt"), "pass --resume");
    sandbox.refuses(&format!("{LONG_RUN} --checkpoint iris.csv"), "iris.csv: this is not a checkpoint");
    sandbox.refuses(&format!("{LONG_RUN} --checkpoint digits.csv"), "this command reads that file");
    sandbox.refuses(&format!("{LONG_RUN} --checkpoint nowhere/run.ckpt"), "cannot write");

    sandbox.write("digits.csv", digits.replacen(",13,", ",12,", 20));
    sandbox.refuses(&format!("{LONG_RUN} {RESUME}"), "other data");
    sandbox.write("digits.csv", digits);
    assert!(sandbox.read("run.ckpt") == saved);

    let changed = |at: usize| [&saved[..at], &[saved[at] ^ 2], &saved[at + 1..]].concat();
    for (bytes, reason) in [
        (saved[..saved.len() / 2].to_vec(), "cut short"),
        (saved[..22].to_vec(), "cut short"),
        (changed(saved.len() / 2), "altered"),
        (changed("gradless checkpoint\n".len()), "has format 3"),
    ] {
        sandbox.write("run.ckpt", bytes);
        sandbox.refuses(&format!("{LONG_RUN} {RESUME}"), reason);
    }
}
