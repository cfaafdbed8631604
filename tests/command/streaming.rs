//! Rows past `--memory` stream from a temporary file.

use std::fs;

use crate::checkpoints::errors;
use crate::support::{Sandbox, shop, succeed};

const RUN: &str = "train shop.csv --target kind --ignore price,weight --hidden 8 --epochs 1";

#[test]
fn the_memory_budget_changes_no_bit_and_leaves_no_file() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.csv", shop(50_000, 1));
    fs::create_dir(sandbox.path("temporary")).unwrap();
    let run = |arguments: &str| succeed(sandbox.command(arguments).env("TMPDIR", "temporary"));
    run(&format!("{RUN} -o resident"));
    for memory in ["1MB", "1kB"] {
        run(&format!("{RUN} -o streamed --memory {memory}"));
        assert!(sandbox.read("streamed") == sandbox.read("resident"));
    }
    assert!(run("predict resident shop.csv --memory 100kB") == run("predict resident shop.csv"));
    assert_eq!(fs::read_dir(sandbox.path("temporary")).unwrap().count(), 0);

    let output = sandbox.command(&format!("{RUN} --memory 1MB")).env("TMPDIR", "nowhere").output().unwrap();
    assert!(!output.status.success() && errors(&output).contains("set TMPDIR or raise --memory"));
}

#[test]
fn a_file_sorted_by_class_trains_as_well_as_a_shuffled_one() {
    let (sandbox, table) = (Sandbox::new(), shop(100_000, 2));
    let mut lines: Vec<_> = table.lines().collect();
    lines[1..].sort_by_key(|line| line.split(',').nth(5));
    sandbox.write("test.csv", shop(5_000, 3));
    let [shuffled, sorted] = [&table, &lines.join("\n")].map(|text| {
        sandbox.write("shop.csv", text);
        sandbox.json(&format!("{RUN} --test test.csv --memory 1MB"))["accuracy"].as_f64().unwrap()
    });
    assert!(shuffled > 0.97 && sorted > shuffled - 0.005, "{sorted} sorted, {shuffled} shuffled");
}
