//! Every fixed-point back end gives one model.

use gradless::core::backend::InstructionSet;

use crate::support::{Sandbox, shop};

/// Between them, every loss, activation and kind of target.
const RUNS: [&str; 7] = [
    "iris.csv --hidden 8,8 --epochs 12",
    "iris.csv --hidden 8 --method admm-full --epochs 12",
    "digits.csv --hidden 32,32 --epochs 1",
    "iris.csv --hidden 7 --epochs 3 --loss hinge --activation leaky-relu --class-weights 1=3",
    "iris.csv --hidden 5,9 --epochs 3 --loss squared --activation hard-sigmoid",
    "shop.csv --hidden 17 --epochs 2 --target price,weight --activation hard-tanh",
    "iris.csv --init start --epochs 2",
];

/// Checks `RUNS` on each of `backends` against one thread of portable code.
fn assert_same_weights(backends: &[String]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("shop.csv", shop(400, 1));
    sandbox.run("train iris.csv --hidden 6 --epochs 2 -o start");
    for run in RUNS {
        let expected = sandbox.json(&format!("train {run} --instructions portable --threads 1"));
        for backend in backends {
            let result = sandbox.json(&format!("train {run} {backend}"));
            for key in ["weights_sha256", "saturations", "rows_seen"] {
                assert_eq!(result[key], expected[key], "{key} of {run} {backend}");
            }
        }
    }
    sandbox
}

#[test]
fn every_instruction_set_and_thread_count_gives_the_same_weights() {
    let sets = InstructionSet::ALL.into_iter().filter(|set| set.is_available());
    let backends: Vec<_> = sets
        .flat_map(|set| [1, 2, 3].map(|threads| format!("--instructions {set} --threads {threads}")))
        .collect();
    let sandbox = assert_same_weights(&backends);
    // Wide enough for the threads to share the work.
    let wide = |backend| sandbox.json(&format!("train digits.csv --hidden 200,130 --epochs 1 {backend}"));
    let hashes: Vec<_> = backends.iter().map(|backend| wide(backend)["weights_sha256"].clone()).collect();
    assert!(hashes.iter().all(|hash| *hash == hashes[0]), "{hashes:?}");
}

#[test]
fn the_simulated_accelerator_gives_the_same_weights_and_predictions() {
    let sandbox = assert_same_weights(&["--backend sim --lanes 16".into()]);
    let run = "train iris.csv --hidden 8,8 --epochs 2 -o model";
    let (cpu, sim) =
        (sandbox.json(run), sandbox.json(&format!("{run} --backend sim --lanes 128 --report page.html")));
    assert_eq!(sim["weights_sha256"], cpu["weights_sha256"]);
    assert!(sim["multipliers"] == 128 && sim["cycles"].as_u64().unwrap() > 0, "{sim}");
    assert!((0.001..1.0).contains(&sim["utilisation"].as_f64().unwrap()), "{sim}");
    assert!(sandbox.text("page.html").contains("<h2>Cycles</h2>"));
    assert!(sandbox.json("eval model iris.csv --backend sim --lanes 16")["cycles"].as_u64() > Some(150));
    let predict = "predict model iris.csv --probabilities";
    assert_eq!(sandbox.run(&format!("{predict} --backend sim --lanes 16")), sandbox.run(predict));
}

#[test]
fn without_verilator_cpu_works_and_sim_says_how_to_get_it() {
    let sandbox = Sandbox::new();
    let run = |backend: &str| {
        let mut command = sandbox.command(&format!("train iris.csv --epochs 1 --backend {backend}"));
        command.env("PATH", "").env("GRADLESS_CACHE", sandbox.path("cache")).output().unwrap()
    };
    assert!(run("cpu").status.success());
    let errors = String::from_utf8(run("sim").stderr).unwrap();
    assert!(errors.lines().last().is_some_and(|line| line.contains("install verilator")), "{errors}");
}
