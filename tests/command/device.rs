//! `estimate`, and what only `sim` has.

use crate::support::Sandbox;

#[test]
fn estimate_gives_the_cycles_that_the_rtl_counts() {
    let sandbox = Sandbox::new();
    let estimate = sandbox.json("estimate --board ecpix5 --inputs 64 --hidden 32,32 --outputs 10");
    assert_eq!(estimate["on_chip"], true);
    let run =
        sandbox.json("train digits.csv --holdout 0 --hidden 32,32 --epochs 8 --backend sim --board ecpix5");
    let number = |value: &serde_json::Value| value.as_f64().unwrap();
    // The run also sends the program and the weights, surveys its first tiles, and reads the weights back.
    let ratio = number(&run["cycles"]) / number(&run["rows_seen"]) / number(&estimate["cycles_per_row"]);
    assert!((1.0..1.08).contains(&ratio), "{run} against {estimate}");
    let bounds: Vec<_> = estimate["links"].as_array().unwrap().iter().map(|link| &link["bound_by"]).collect();
    assert_eq!(bounds[..2], ["link", "link"]);
}

#[test]
fn estimate_says_when_a_network_leaves_the_chip() {
    let text = Sandbox::new().run("estimate --board ecpix5 --inputs 28 --hidden 100,100 --outputs 2");
    assert!(
        text.contains("does not stay on the chip") && text.contains("It would stay with --tile"),
        "{text}"
    );
}

#[test]
fn a_trace_holds_the_cores_signals_and_changes_no_weight() {
    let sandbox = Sandbox::new();
    let run = "train iris.csv --hidden none --epochs 1";
    let traced = sandbox.json(&format!("{run} --backend sim --lanes 4 --trace waves.vcd"));
    assert_eq!(traced["weights_sha256"], sandbox.json(run)["weights_sha256"]);
    let waves = sandbox.text("waves.vcd");
    assert!(waves.contains("commands_valid") && waves.contains("$enddefinitions"));
    let edges = waves.lines().filter(|line| line.starts_with('#')).count() as u64;
    assert!(edges >= 2 * traced["cycles"].as_u64().unwrap(), "{edges} edges for {traced}");
}
