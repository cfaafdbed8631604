//! `mpirun` with 1 to 4 ranks. These tests need the `mpi` feature, as `scripts/test` sets it.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::checkpoints::{OFTEN, RESUME, assert_resumes, errors, result, signal, start_saving};
use crate::support::{Sandbox, shop, succeed};

/// `mpirun`, with a count of ranks and `gradless`'s arguments for each group.
fn mpirun(sandbox: &Sandbox, groups: &[(usize, &str)]) -> Command {
    // Ranks that outnumber the cores must not spin, and a job that hangs must fail its test.
    let options = "--allow-run-as-root --oversubscribe --bind-to none --timeout 120 \
                   --mca mpi_yield_when_idle 1 --mca pml ob1 --mca btl self,vader";
    let mut command = sandbox.program("mpirun", options);
    for (index, (ranks, arguments)) in groups.iter().enumerate() {
        command.args((index > 0).then_some(":"));
        command.args(["-n", &ranks.to_string(), env!("CARGO_BIN_EXE_gradless")]).args(arguments.split(' '));
    }
    command
}

fn summary(sandbox: &Sandbox, groups: &[(usize, &str)]) -> Value {
    serde_json::from_str(&succeed(&mut mpirun(sandbox, groups))).unwrap()
}

#[test]
fn one_to_four_ranks_give_the_weights_of_one_process() {
    let sandbox = Sandbox::new();
    for run in [
        "train digits.csv --hidden 20,9 --epochs 2 --tile 300",
        "train iris.csv --method admm-full --epochs 12",
    ] {
        let alone = result(sandbox.json(run));
        for ranks in 1..=4 {
            let shared = summary(&sandbox, &[(ranks, &format!("{run} --json"))]);
            assert_eq!(shared["bytes_sent"].is_u64(), ranks > 1);
            assert_eq!(result(shared), alone, "{ranks} ranks");
        }
    }
}

#[test]
fn ranks_stream_weigh_classes_and_stop_as_one_process_does() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.csv", shop(300, 1));
    let run = "train shop.csv --target kind --hidden none --class-weights balanced";
    sandbox.run(&format!("{run} -o alone"));
    let groups = [(1, &*format!("{run} -o shared")), (1, &format!("{run} --memory 1kB"))];
    succeed(&mut mpirun(&sandbox, &groups));
    assert!(sandbox.read("shared") == sandbox.read("alone"));
}

#[test]
fn each_rank_drives_its_own_back_end() {
    let sandbox = Sandbox::new();
    for method in ["admm", "admm-full"] {
        let run = format!("train iris.csv --hidden 6 --epochs 3 --method {method}");
        let groups = [(1, &*format!("{run} --json")), (1, &format!("{run} --backend sim --lanes 16"))];
        assert_eq!(result(summary(&sandbox, &groups)), result(sandbox.json(&run)), "{method}");
    }
}

#[test]
fn a_lost_rank_ends_the_job_and_other_ranks_can_finish_it() {
    for method in ["admm", "admm-full"] {
        lose_a_rank(&format!("train iris.csv --hidden 5 --method {method} --epochs 300"));
    }
}

fn lose_a_rank(run: &str) {
    let sandbox = Sandbox::new();
    let job = start_saving(&sandbox, &mut mpirun(&sandbox, &[(3, &format!("{run} {OFTEN}"))]));
    let ranks = fs::read_to_string(format!("/proc/{0}/task/{0}/children", job.id())).unwrap();
    signal("KILL", ranks.split_whitespace().last().unwrap());
    let output = job.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(128 + 9), "{}", errors(&output));

    let saved = sandbox.read("run.ckpt");
    let resumed = summary(&sandbox, &[(2, &format!("{run} {RESUME} --json"))]);
    assert_eq!(result(resumed), result(sandbox.json(run)));
    sandbox.write("run.ckpt", saved);
    assert_resumes(&sandbox, run);
}

#[test]
fn ranks_that_disagree_are_refused_once() {
    let sandbox = Sandbox::new();
    for (other, reason) in [
        ("train iris.csv --hidden 5", "rank 2 differs from rank 0: it has --hidden 5, not 4"),
        ("train digits.csv --hidden 4", "ranks 0 and 2 read different rows"),
    ] {
        let output = mpirun(&sandbox, &[(2, "train iris.csv --hidden 4"), (1, other)]).output().unwrap();
        let errors = errors(&output);
        assert!(!output.status.success() && errors.matches(reason).count() == 1, "{errors}");
    }
}
