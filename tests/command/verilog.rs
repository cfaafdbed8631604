//! The cores as their users meet them: files, under a simulator with four-valued logic.

use crate::support::{Sandbox, repository, succeed};

fn simulate(sandbox: &Sandbox, files: &str) -> std::process::Command {
    succeed(&mut sandbox.program("iverilog", &format!("-g2005 -o simulation {files}")));
    sandbox.program("vvp", "simulation")
}

#[test]
fn each_core_passes_lint_and_its_bench_which_notices_a_fault() {
    for core in ["lsmr", "trainer"] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("verilog --core {core} --lanes 4 --max-rows 9 --max-cols 3 --name mine"));
        succeed(&mut sandbox.program("verilator", "--lint-only mine.v"));
        succeed(&mut sandbox.program("cc", "-fsyntax-only -std=c99 -pedantic -Wall -Wextra -Werror mine.h"));
        let source = sandbox.text("mine.v");
        assert!(
            source
                .lines()
                .filter(|line| line.starts_with("module "))
                .all(|line| line.starts_with("module mine"))
        );
        assert!(!source.contains("MULT18X18D") && !source.contains('`'));
        assert!(succeed(&mut simulate(&sandbox, "mine_tb.v mine.v")).contains("PASS"));

        sandbox.write("mine.v", source.replace("a_held * b_held", "a_held * b_held + a_held"));
        let broken = simulate(&sandbox, "mine_tb.v mine.v").output().unwrap();
        assert!(!broken.status.success() && String::from_utf8_lossy(&broken.stdout).contains("FAIL: word"));
    }
}

#[test]
fn the_example_passes_with_the_commands_in_its_header() {
    let sandbox = Sandbox::new();
    let example = std::fs::read_to_string(repository("examples/two_lsmr_cores/example.v")).unwrap();
    sandbox.write("example.v", &example);
    for arguments in example.lines().filter_map(|line| line.strip_prefix("//   gradless ")) {
        sandbox.run(arguments);
    }
    assert!(succeed(&mut simulate(&sandbox, "example.v fit.v system.v")).contains("PASS"));
}

#[test]
fn impossible_cores_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.refuses("verilog --core lsmr --lanes 5", "5 lanes");
    sandbox.refuses("verilog --core lsmr --max-rows 5000", "5000 x 32");
    sandbox.refuses("verilog --core lsmr --max-rows 4096 --max-cols 4096", "too large");
    sandbox.refuses("verilog --core trainer --max-rows 4000000000", "too large");
    sandbox.refuses("verilog --core trainer --name ../up", "cannot name a module");
}
