//! `train`: its results, its options and its refusals.

use crate::support::{Sandbox, shop, succeed, uniform};

#[test]
fn the_json_has_its_stable_keys() {
    let result = Sandbox::new().json("train iris.csv --hidden 8,8");
    assert!(result["accuracy"].as_f64().unwrap() >= 0.9, "{result}");
    assert!(result["train_seconds"].as_f64().unwrap() > 0.0);
    assert_eq!(result["rows_seen"], 120 * result["epochs"].as_u64().unwrap());
    assert_eq!(result["weights_sha256"].as_str().unwrap().len(), 64);
    assert!(result["saturations"].is_u64());
    assert_eq!((&result["train_rows"], &result["test_rows"]), (&120.into(), &30.into()));
    assert!(result.get("cycles").is_none() && result.get("r2").is_none());
}

#[test]
fn the_run_says_which_column_and_task_it_chose() {
    let output = Sandbox::new().command("train iris.csv --epochs 1").output().unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(notes.contains("column \"label\"") && notes.contains("classification"), "{notes}");
    assert!(!notes.contains('\u{1b}'), "a progress bar went to a pipe");
}

#[test]
fn a_seed_gives_one_file_from_a_path_or_from_standard_input() {
    let sandbox = Sandbox::new();
    sandbox.run("train iris.csv --epochs 5 -o first");
    let iris = std::fs::File::open(sandbox.path("iris.csv")).unwrap();
    succeed(sandbox.command("train - --epochs 5 -o second").stdin(iris));
    sandbox.run("train iris.csv --epochs 5 --seed 1 -o third");
    assert_eq!(sandbox.read("first"), sandbox.read("second"));
    assert_ne!(sandbox.read("first"), sandbox.read("third"));
}

#[test]
fn every_loss_and_activation_learns_digits() {
    let sandbox = Sandbox::new();
    let choices =
        ["--loss cross-entropy", "--loss hinge", "--loss squared", "--hidden none", "--backend float"];
    let activations = ["leaky-relu", "hard-sigmoid", "hard-tanh"].map(|name| format!("--activation {name}"));
    let mut hashes = std::collections::HashSet::new();
    for choice in choices.into_iter().chain(activations.iter().map(String::as_str)) {
        let result = sandbox.json(&format!("train digits.csv --epochs 15 {choice}"));
        assert!(result["accuracy"].as_f64().unwrap() >= 0.92, "{choice}: {result}");
        assert!(hashes.insert(result["weights_sha256"].to_string()), "{choice} changed nothing");
    }
}

#[test]
fn several_targets_are_learnt_at_once() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.csv", shop(2000, 1));
    let result = sandbox.json("train shop.csv --target price,weight --ignore kind --epochs 20");
    assert!(result["r2"].as_f64().unwrap() >= 0.97, "{result}");
}

#[test]
fn stopping_by_itself_gives_the_model_of_the_epochs_that_it_chose() {
    let sandbox = Sandbox::new();
    let chosen = sandbox.json("train digits.csv --hidden 16");
    let asked = sandbox.json(&format!("train digits.csv --hidden 16 --epochs {}", chosen["epochs"]));
    assert_eq!(chosen["weights_sha256"], asked["weights_sha256"]);
    assert!(chosen["rows_seen"].as_u64() > asked["rows_seen"].as_u64(), "the trials count too");
}

#[test]
fn class_weights_move_the_boundary() {
    let (sandbox, mut next) = (Sandbox::new(), uniform(3));
    // The rare class is nowhere the likelier one.
    let row = |_| {
        let x = next();
        format!("{x:.4},{}\n", if next() < 0.2 * x { "rare" } else { "<=usual" })
    };
    sandbox.write("rare.csv", "x,label\n".to_owned() + &(0..4000).map(row).collect::<String>());
    let rare_share = |weights: &str| {
        sandbox.run(&format!("train rare.csv --hidden 8 --epochs 8 -o model {weights}"));
        sandbox.run("predict model rare.csv").lines().filter(|&line| line == "rare").count() as f64 / 4000.0
    };
    assert_eq!(rare_share(""), 0.0);
    // Both put the boundary where 0.2 x = 0.1.
    for weights in ["balanced", "rare=18,<=usual=2"] {
        let share = rare_share(&format!("--class-weights {weights}"));
        assert!((0.35..0.65).contains(&share), "{weights}: {share}");
    }
}

#[test]
fn init_goes_on_from_a_model_and_keeps_its_scaling_and_classes() {
    let sandbox = Sandbox::new();
    let digits = sandbox.text("digits.csv");
    let no_nines: Vec<_> = digits.lines().filter(|line| !line.ends_with(",9")).take(600).collect();
    sandbox.write("new.csv", no_nines.join("\n"));
    sandbox.run("train digits.csv --hidden 24 --loss hinge --epochs 10 -o old");
    let result = sandbox.json("train new.csv --init old --epochs 1 --hidden 24 --target 65 -o new");
    for other in ["--hidden 32,32", "--activation hard-tanh", "--target 1", "--task regress"] {
        sandbox.refuses(&format!("train new.csv --init old {other}"), "--init keeps");
    }
    assert!(result["accuracy"].as_f64().unwrap() >= 0.93, "{result}");

    let [old, new] = ["old", "new"].map(|name| gradless::Model::load(sandbox.path(name)).unwrap());
    assert_eq!(old.preprocessing(), new.preprocessing());
    assert_eq!(new.network().widths(), old.network().widths());
    assert_eq!((new.recipe().loss, &new.recipe().init), (old.recipe().loss, &Some(old.weights_sha256())));
    assert_ne!(old.weights_sha256(), new.weights_sha256());
}

#[test]
fn a_constant_changes_training_and_is_recorded() {
    let sandbox = Sandbox::new();
    let usual = sandbox.json("train iris.csv --epochs 5");
    let changed = sandbox.json("train iris.csv --epochs 5 --carry .5 -o model");
    assert_ne!(usual["weights_sha256"], changed["weights_sha256"]);
    let model = gradless::Model::load(sandbox.path("model")).unwrap();
    assert_eq!(model.recipe().constants["carry"], 0.5);
    assert!(model.recipe().constants["iterations"].is_u64());
}

#[test]
fn a_failed_run_gives_one_line_and_leaves_the_model_untouched() {
    let sandbox = Sandbox::new();
    let iris = sandbox.text("iris.csv");
    sandbox.write("model", "precious");
    sandbox.write("ragged.csv", iris.clone() + "1,2\n5,3,1,0.2,0\n");
    sandbox.write("narrow.csv", "sepal_length_cm,label\n5.1,0\n");
    sandbox.write("empty.csv", "");
    for (arguments, cause) in [
        ("absent.csv", "absent.csv"),
        ("empty.csv", "empty.csv"),
        ("ragged.csv", "line 152"),
        ("iris.csv --target petals", "\"petals\""),
        ("iris.csv --test narrow.csv", "\"sepal_width_cm\""),
        ("iris.csv --hidden 5000", "4096"),
        ("iris.csv --holdout 1.5", "1.5"),
        ("iris.csv --carry 2", "carry"),
        ("iris.csv --iterations many", "--iterations"),
        ("iris.csv --task regress --loss hinge", "squared"),
        ("iris.csv --class-weights 7=2", "\"7\""),
        ("iris.csv --class-weights 1=-2", "negative"),
        ("iris.csv --init digits.csv", "not a model"),
        ("digits.csv --epochs 30 --trust 1000 --weight-damping 0", "diverged"),
    ] {
        sandbox.refuses(&format!("train {arguments} -o model"), cause);
    }
    assert_eq!(sandbox.text("model"), "precious");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 6, "a temporary file was left");
}

#[test]
fn an_output_never_replaces_an_input_or_a_directory() {
    let sandbox = Sandbox::new();
    let iris = sandbox.read("iris.csv");
    sandbox.refuses("train iris.csv -o ./iris.csv", "reads that file");
    sandbox.refuses("train digits.csv --test iris.csv -o iris.csv", "reads that file");
    sandbox.refuses("train iris.csv --backend sim --trace iris.csv", "reads that file");
    for path in [".", "new/", "-"] {
        sandbox.refuses(&format!("train iris.csv -o {path}"), "not a regular file");
    }
    sandbox.refuses("train iris.csv -o nowhere/model", "cannot write nowhere/model");
    assert_eq!(sandbox.read("iris.csv"), iris);
}

#[test]
fn saving_keeps_a_link_and_the_permissions_of_its_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    sandbox.write("private", "old");
    std::fs::set_permissions(sandbox.path("private"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("private", sandbox.path("latest")).unwrap();
    sandbox.run("train iris.csv --epochs 1 -o latest");
    gradless::Model::load(sandbox.path("private")).unwrap();
    assert!(sandbox.path("latest").is_symlink());
    assert_eq!(sandbox.path("private").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
