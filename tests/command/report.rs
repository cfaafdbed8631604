//! `train --report`, help and completions.

use crate::support::{Sandbox, shop};

#[test]
fn a_report_has_its_sections_and_leaves_the_model_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.csv", shop(400, 1));
    for (options, section) in [
        ("--target kind", "Confusion matrix"),
        ("--target price,weight --epochs 3", "Residuals"),
        ("--target kind --holdout 0 --hidden none --epochs 1", "Score on training rows"),
        ("--target age --task classify --holdout 0 --epochs 1", "Commonest confusions"),
    ] {
        let plain = sandbox.json(&format!("train shop.csv {options}"));
        let reported = sandbox.json(&format!("train shop.csv {options} --report page.html"));
        assert_eq!(plain["weights_sha256"], reported["weights_sha256"]);
        let page = sandbox.text("page.html");
        for heading in [section, "Learning curve", "Layers", "Time"] {
            assert!(page.contains(&format!("<h2>{heading}</h2>")), "{options}: no {heading}");
        }
        assert!(page.contains("<svg") && !["src=", "href=", "NaN"].iter().any(|text| page.contains(text)));
    }
    sandbox.refuses("train shop.csv --report same -o ./same", "same file");
    sandbox.refuses("train shop.csv --report shop.csv", "reads that file");
}

#[test]
fn names_and_labels_stay_text_in_a_report() {
    let sandbox = Sandbox::new();
    let rows: String = (0..40).map(|row| format!("{},{},<script>{}\n", row % 7, row % 5, row % 2)).collect();
    sandbox.write("<em>.csv", format!("<b>x,<i>y,<u>z\n{rows}"));
    for target in ["<u>z", "<i>y --task regress"] {
        sandbox.run(&format!("train <em>.csv --epochs 2 --report page.html --target {target}"));
        let page = sandbox.text("page.html");
        assert!(page.contains("&lt;b&gt;x"));
        for tag in ["<script>", "<b>", "<i>", "<u>", "<em>"] {
            assert!(!page.contains(tag), "{tag}");
        }
    }
}

#[test]
fn every_command_has_help_with_examples_and_completions() {
    let sandbox = Sandbox::new();
    let (help, completions) = (sandbox.run("--help"), sandbox.run("completions bash"));
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let names: Vec<_> = listed
        .filter_map(|line| line[2..].split(' ').next())
        .filter(|&name| !["", "help"].contains(&name))
        .collect();
    assert!(names.contains(&"train"));
    for name in names {
        assert!(sandbox.run(&format!("{name} --help")).contains("Example"), "{name}");
        assert!(completions.contains(&format!("gradless,{name})")), "{name}");
    }
}
