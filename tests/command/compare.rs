//! `gradless compare`, and the methods of the study through `train`.

use serde_json::Value;

use crate::support::Sandbox;

fn names(result: &Value) -> Vec<&str> {
    result["methods"].as_object().unwrap().keys().map(String::as_str).collect()
}

fn records(sandbox: &Sandbox, name: &str) -> Vec<std::collections::HashMap<String, String>> {
    csv::Reader::from_path(sandbox.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
}

#[test]
fn each_run_is_what_train_gives_with_its_seed() {
    let (sandbox, shared) = (Sandbox::new(), "iris.csv --hidden 6 --epochs 15");
    let result = sandbox.json(&format!(
        "compare {shared} --methods admm,admm-full:solver=direct,adam --learning-rate 0.02 --runs 3 --seed 7 --csv runs.csv"
    ));
    assert_eq!(names(&result), ["admm", "admm-full:solver=direct", "adam"]);
    let runs = records(&sandbox, "runs.csv");
    let options = ["admm", "admm-full --solver direct", "adam --learning-rate 0.02"];
    assert_eq!(runs.len(), 9);
    for (runs, options) in runs.chunks(3).zip(options) {
        let trained =
            [7, 8, 9].map(|seed| sandbox.json(&format!("train {shared} --method {options} --seed {seed}")));
        for (run, trained) in runs.iter().zip(&trained) {
            assert_eq!(trained["weights_sha256"], run["weights_sha256"]);
        }
        let scores = trained.map(|trained| trained["accuracy"].as_f64().unwrap());
        let mean = scores.iter().sum::<f64>() / 3.0;
        let std = (scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>() / 2.0).sqrt();
        let figure = |key: &str| result["methods"][&runs[0]["name"]][key].as_f64().unwrap();
        assert!((figure("mean") - mean).abs() < 1e-12 && (figure("std") - std).abs() < 1e-12);
        assert!(figure("seconds") > 0.0);
    }
}

#[test]
fn a_sweep_varies_the_methods_that_have_its_option() {
    let sandbox = Sandbox::new();
    let result = sandbox.json(
        "compare iris.csv --methods admm-full,sgd:momentum=0:as=plain --epochs 5 --runs 2 --sweep gamma=1,10 --sweep word-length=8,float --csv runs.csv",
    );
    let expected = [
        "admm-full:gamma=1:word-length=8",
        "admm-full:gamma=1:word-length=float",
        "admm-full:gamma=10:word-length=8",
        "admm-full:gamma=10:word-length=float",
        "plain:word-length=8",
        "plain:word-length=float",
    ];
    assert_eq!(names(&result), expected);
    let mut digests: Vec<_> =
        records(&sandbox, "runs.csv").iter().map(|run| run["weights_sha256"].clone()).collect();
    digests.sort();
    digests.dedup();
    assert_eq!(digests.len(), 12);
}

#[test]
fn every_method_learns_digits() {
    let methods =
        "admm,backprop-lsmr,admm-full:loss=squared,gd:epochs=60,sgd,adam,svrg:tile=32,hogwild:tile=32";
    let result = Sandbox::new()
        .json(&format!("compare digits.csv --hidden 32 --epochs 12 --runs 1 --methods {methods}"));
    for name in names(&result) {
        let mean = result["methods"][name]["mean"].as_f64().unwrap();
        assert!(mean > if name.starts_with("admm-full") { 0.6 } else { 0.9 }, "{name}: {mean}");
    }
}

#[test]
fn the_report_has_both_charts_and_the_test() {
    let sandbox = Sandbox::new();
    let text = sandbox.run("compare iris.csv --methods admm,gd --epochs 10 --runs 4 --report page.html");
    assert!(text.contains("Welch's t-test of admm") && text.contains("99% interval"), "{text}");
    let page = sandbox.text("page.html");
    assert_eq!((page.matches("<svg").count(), page.matches("<table").count()), (2, 2));
}

#[test]
fn runs_that_diverge_are_counted() {
    let result = Sandbox::new().json(
        "compare iris.csv --methods gd --loss squared --epochs 50 --runs 2 --sweep learning-rate=0.01,100",
    );
    let lost = |rate| &result["methods"][format!("gd:learning-rate={rate}")];
    assert_eq!((&lost("0.01")["diverged"], &lost("100")["diverged"]), (&0.into(), &2.into()));
    assert!(lost("100")["mean"].is_null());
}

#[test]
fn a_model_records_every_constant() {
    let sandbox = Sandbox::new();
    sandbox.run("train iris.csv --method admm-full --gamma 4 --word-length 12 --epochs 2 -o model");
    let model = gradless::Model::load(sandbox.path("model")).unwrap();
    let constants = &model.recipe().constants;
    let recorded = ["gamma", "beta", "word-length"].map(|name| constants[name].as_f64().unwrap());
    assert_eq!(recorded, [4.0, 1.0, 12.0]);
}

#[test]
fn mistakes_are_refused() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        ("--methods admm,admm", "listed twice"),
        ("--methods adam:gamma=1", "not a constant of adam"),
        ("--methods adam,sgd --gamma 1", "none of the methods"),
        ("--sweep colour=1,2", "not an option"),
        ("--sweep epochs=1,many", "admm:epochs=many"),
        ("--methods adam --backend sim", "only on the processor"),
        ("--holdout 0", "rows to score on"),
        ("--csv iris.csv", "iris.csv"),
    ] {
        sandbox.refuses(&format!("compare iris.csv {arguments}"), cause);
    }
}
