//! `gradless solve`, and training with `--l1` and `--group`.

use std::fmt::Write;

use crate::support::{Sandbox, uniform};

/// Fits the line 1 + 2t through three points, and misses them by `sqrt(6)`.
fn line() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "one,t\n1,0\n1,1\n1,2\n");
    sandbox.write(
        "a.mtx",
        "%%MatrixMarket matrix coordinate integer general\n3 2 5\n1 1 1\n2 1 1\n3 1 1\n2 2 1\n3 2 2\n",
    );
    sandbox.write("b.csv", "2\n1\n6\n");
    sandbox
}

#[track_caller]
fn assert_numbers(text: &str, exact: &[f64]) {
    let numbers: Vec<f64> = text.split([',', '\n']).filter_map(|cell| cell.parse().ok()).collect();
    let near = numbers.iter().zip(exact).all(|(number, exact)| (number - exact).abs() < 1e-6);
    assert!(near && numbers.len() == exact.len(), "{text}");
}

#[test]
fn every_format_and_back_end_gives_the_line() {
    let sandbox = line();
    sandbox.write("row.csv", "2,1,6\n");
    sandbox.write("market.txt", sandbox.read("a.mtx"));
    for files in [
        "a.csv b.csv",
        "market.txt row.csv",
        "a.mtx b.csv --backend cpu",
        "a.csv b.csv --backend sim --lanes 16",
    ] {
        assert_numbers(&sandbox.run(&format!("solve {files}")), &[1.0, 2.0]);
        let facts = sandbox.json(&format!("solve {files}"));
        assert_numbers(
            &format!("{},{}", facts["residual_norm"], facts["solution_norm"]),
            &[6f64.sqrt(), 5f64.sqrt()],
        );
        assert!(
            facts["stop"] == 2 && facts["iterations"].is_u64() && facts["solve_seconds"].is_f64(),
            "{facts}"
        );
        assert_eq!(facts["passes"].is_u64() && facts["unrefined_error"].is_f64(), files.contains("backend"));
    }
}

#[test]
fn what_pandas_adds_is_never_taken_for_data() {
    let sandbox = line();
    sandbox.write("indexed.csv", ",one,t\n0,1.0,0.0\n1,1.0,1.0\n2,1.0,2.0\n");
    assert_numbers(&sandbox.run("solve indexed.csv b.csv"), &[1.0, 2.0]);
    sandbox.write("numbered.csv", "0,1\n1.0,0.0\n1.0,1.0\n1.0,2.0\n");
    sandbox.write("numbered_b.csv", "0\n2.0\n1.0\n6.0\n");
    sandbox.refuses("solve numbered.csv numbered_b.csv", "--header or --no-header");
    assert_numbers(&sandbox.run("solve numbered.csv numbered_b.csv --header"), &[1.0, 2.0]);
}

#[test]
fn an_answer_reads_back_in_each_format() {
    let sandbox = line();
    sandbox.write("two.csv", "1,0\n3,1\n5,2\n");
    sandbox.write("identity.csv", "1,0\n0,1\n");
    for name in ["x.csv", "x.npy", "x.mtx"] {
        assert_eq!(sandbox.run(&format!("solve a.csv two.csv -o {name}")), "");
        assert_numbers(&sandbox.run(&format!("solve identity.csv {name}")), &[1.0, 0.0, 2.0, 1.0]);
    }
}

#[test]
fn penalties_and_constraints_give_their_closed_forms() {
    let sandbox = line();
    sandbox.write("i.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 3\n1 1\n2 2\n3 3\n");
    sandbox.write("c.csv", "1,1,1\n");
    sandbox.write("d.csv", "3\n");
    for (options, exact) in [
        ("--l1 1.5", [0.5, 0.0, 4.5]),
        ("--group 3 --groups 2,1", [0.0, 0.0, 3.0]),
        ("--fused 1", [2.0, 2.0, 5.0]),
        ("--tv 1x3 --atol 1e-12", [2.0, 2.0, 5.0]),
        ("--subject-to c.csv d.csv", [0.0, -1.0, 4.0]),
        ("--damp 1 --x0 b.csv", [1.0, 0.5, 3.0]),
    ] {
        assert_numbers(&sandbox.run(&format!("solve i.mtx b.csv {options}")), &exact);
    }
}

#[test]
fn a_missed_tolerance_or_bad_input_is_an_error() {
    let sandbox = line();
    sandbox.write("x.csv", "kept");
    sandbox.write("steep.csv", "1,0,0\n0,3,0\n0,0,9\n");
    sandbox.write("short.csv", "1\n2\n");
    sandbox.write("bare.mtx", "3 2 1\n1 1 1\n2 2 1\n");
    for (arguments, cause) in [
        ("a.csv b.csv --maxiter 1", "iteration limit"),
        ("a.csv b.csv --l1 1 --maxiter 2", "iteration limit"),
        ("steep.csv b.csv --conlim 1.01", "conlim"),
        ("a.csv short.csv -o x.csv", "A has 3 rows and B has 2"),
        ("bare.mtx b.csv -o x.csv", "%%MatrixMarket"),
        ("a.csv b.csv --damp -1", "damp is -1"),
        ("a.csv b.csv --tv 3x3", "A has 2 columns"),
        ("a.csv b.csv --group 1", "--groups"),
        ("a.csv b.csv -o b.csv", "reads that file"),
    ] {
        sandbox.refuses(&format!("solve {arguments}"), cause);
    }
    assert_eq!(sandbox.text("x.csv"), "kept");
}

#[test]
fn a_group_penalty_drops_neurons_and_useless_columns_on_every_back_end() {
    let (sandbox, mut next) = (Sandbox::new(), uniform(0));
    let mut table = String::from("a,noise,b,label\n");
    for _ in 0..4000 {
        let (a, b) = (next() - 0.5, next() - 0.5);
        writeln!(table, "{a},{},{b},{}", next(), a * b > 0.0).unwrap();
    }
    sandbox.write("xor.csv", table);
    let facts = sandbox.json("train xor.csv --hidden 32 --epochs 40 --group 0.2 -o model");
    assert!(facts["widths"][0] == 2 && facts["widths"][1].as_u64() < Some(16), "{facts}");
    assert!(facts["accuracy"].as_f64() > Some(0.95), "{facts}");
    sandbox.write("new.csv", "a,b\n0.3,0.3\n-0.3,0.3\n");
    assert!(sandbox.run("predict model new.csv").ends_with("true\nfalse\n"));

    let [cpu, sim] = ["cpu", "sim --lanes 16"].map(|backend| {
        sandbox
            .json(&format!("train iris.csv --hidden 8 --epochs 10 --l1 0.05 --group 0.3 --backend {backend}"))
    });
    assert_eq!(cpu["weights_sha256"], sim["weights_sha256"]);
}
