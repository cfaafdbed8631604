//! The C header's packets, through the core.

use crate::rig::*;
use std::fs;
use std::process::Command;

/// Prints its request; or, given the response's words as arguments, its solution.
const PROGRAM: &str = r#"
#include "solver.h"
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **arguments) {
    const int16_t a[] = {-4000, 1000, 0, 1000, 3000, 1000, 0, 1000, 2000, 1000, 1000, 1000};
    const int16_t b[] = {-6000, 0, -500, -4500, 1000, 1750, -1000, 2000, 500, -500, 1000, 750};
    const struct solver_problem problem = {4, 3, 3, 8, 0.0f, a, b}, wide = {4, 99, 3, 8, 0.0f, a, b};
    uint32_t words[SOLVER_MAX_REQUEST_WORDS];
    float x[9], progress[3];
    if (count == 1) {
        for (size_t at = 0, length = solver_pack(&problem, words); at < length; at++) printf("%u ", words[at]);
        return solver_pack(&wide, words) != 0;
    }
    for (int at = 1; at < count; at++) words[at - 1] = strtoul(arguments[at], NULL, 10);
    if (solver_unpack(&problem, words, x, progress) != SOLVER_SOLVED || progress[2] > 1e-3) return 1;
    for (int at = 0; at < 9; at++) printf("%f ", x[at]);
}
"#;
const SOLUTION: [f64; 9] = [1.0, 0.0, 0.25, -2.0, 0.0, 0.5, 0.5, 1.0, 0.0];

#[test]
fn a_c_program_packs_a_problem_and_unpacks_its_solution() {
    let work = tempfile::tempdir().unwrap();
    fs::write(work.path().join("solver.h"), &CORE.1.header).unwrap();
    fs::write(work.path().join("user.c"), PROGRAM).unwrap();
    let run = |command: &mut Command| {
        let output = command.current_dir(work.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    run(Command::new("cc").args(["-std=c99", "-Wall", "-Werror", "user.c", "-o", "user"]));
    let user = || Command::new(work.path().join("user"));
    let request: Vec<u32> = run(&mut user()).split_whitespace().map(|word| word.parse().unwrap()).collect();
    let response = User::new(&CORE.1).ask(&request);
    let x = run(user().args(response.iter().map(u32::to_string)));
    let x: Vec<f64> = x.split_whitespace().map(|entry| entry.parse().unwrap()).collect();
    assert!(SOLUTION.iter().enumerate().all(|(at, expected)| (x[at] - expected).abs() < 2e-3), "{x:?}");
}
