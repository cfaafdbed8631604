//! `predict` and `eval`.

use crate::support::{Sandbox, numbers, shop, uniform};

#[test]
fn predict_matches_columns_by_name_and_answers_every_row_in_order() {
    let sandbox = Sandbox::new();
    let table = shop(5000, 1);
    sandbox.write("shop.csv", &table);
    sandbox.run("train shop.csv --target kind --ignore price,weight --epochs 4 -o model");
    let predictions = sandbox.run("predict model shop.csv --threads 1");
    let truth = table.lines().map(|line| line.split(',').nth(5).unwrap());
    assert_eq!((predictions.lines().next(), predictions.lines().count()), (Some("prediction"), 5001));
    assert!(predictions.lines().zip(truth).filter(|(guess, truth)| guess == truth).count() > 4750);
    assert_eq!(sandbox.run("predict model shop.csv --threads 3"), predictions);

    let reorder = |line: &str| {
        let cells: Vec<_> = line.split(',').collect();
        format!("{};{};{}\n", cells[3], cells[1], cells[2])
    };
    sandbox.write("new.csv", table.lines().map(reorder).collect::<String>() + ";;\n1;9.9;violet\n");
    sandbox.run("predict model new.csv -o out.csv");
    let out = sandbox.text("out.csv");
    let extra: Vec<_> = out.strip_prefix(&predictions).unwrap().lines().collect();
    assert_eq!((extra.len(), extra[1]), (2, "large"));
}

#[test]
fn probabilities_are_those_that_made_the_rows() {
    let (sandbox, mut next) = (Sandbox::new(), uniform(5));
    let chance = |x: f64| 0.02 + 0.9 * x * x;
    let row = |_| {
        let x = next();
        format!("{x:.4},{}\n", if next() < chance(x) { "yes" } else { "no" })
    };
    sandbox.write("coin.csv", "x,label\n".to_owned() + &(0..30_000).map(row).collect::<String>());
    sandbox.write("new.csv", "x\n0.1\n0.5\n0.9\n");
    for loss in ["cross-entropy", "squared"] {
        sandbox.run(&format!("train coin.csv --hidden 16 --epochs 3 --loss {loss} -o model"));
        let text = sandbox.run("predict model new.csv --probabilities");
        assert!(text.starts_with("prediction,probability_no,probability_yes\nno,"), "{text}");
        for (row, (x, slack)) in numbers(&text).iter().zip([(0.1, 0.012), (0.5, 0.03), (0.9, 0.04)]) {
            assert!(
                (row[1] - chance(x)).abs() < slack && (row[0] + row[1] - 1.0).abs() < 1e-6,
                "{loss}: {text}"
            );
        }
    }
    sandbox.run("train coin.csv --epochs 1 --loss hinge -o model");
    sandbox.refuses("predict model new.csv --probabilities", "hinge");
}

#[test]
fn eval_agrees_with_measures_taken_from_the_predictions() {
    let sandbox = Sandbox::new();
    sandbox.run("train digits.csv --hidden none --epochs 1 --smoothing 0 -o model");
    let scores = sandbox.json("eval model digits.csv");
    let rows = numbers(&sandbox.run("predict model digits.csv --probabilities"));
    let labels: Vec<_> = numbers(&sandbox.text("digits.csv")).iter().map(|row| row[64] as usize).collect();

    let mut confusion = vec![vec![0; 10]; 10];
    rows.iter().zip(&labels).for_each(|(row, &label)| confusion[label][row[0] as usize] += 1);
    assert_eq!(scores["confusion"], serde_json::json!(confusion));
    assert_eq!(
        scores["accuracy"],
        f64::from((0..10).map(|class| confusion[class][class]).sum::<i32>()) / 1797.0
    );

    let auc = |class: usize| {
        let of = |wanted| rows.iter().zip(&labels).filter(move |(_, label)| (**label == class) == wanted);
        let [own, rest] =
            [true, false].map(|wanted| of(wanted).map(|(row, _)| row[1 + class]).collect::<Vec<_>>());
        let wins = own.iter().map(|a| rest.iter().filter(|&b| a > b).count()).sum::<usize>();
        wins as f64 / (own.len() * rest.len()) as f64
    };
    let expected = (0..10).map(auc).sum::<f64>() / 10.0;
    assert!(expected < 0.9999 && (scores["auc"].as_f64().unwrap() - expected).abs() < 1e-5, "{scores}");
    assert!(
        sandbox.run("eval model digits.csv").contains(&format!("{:.4}", scores["auc"].as_f64().unwrap()))
    );
}

#[test]
fn regression_is_scored_and_predicted_in_the_columns_own_units() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", shop(1000, 1));
    sandbox.write("test.csv", shop(300, 2));
    let trained = sandbox.json("train train.csv --test test.csv --target price,weight --epochs 10 -o model");
    let (scores, text) = (sandbox.json("eval model test.csv"), sandbox.run("predict model test.csv"));
    assert_eq!(scores["r2"], trained["r2"]);
    assert!(text.starts_with("prediction_price,prediction_weight\n"));
    for target in 0..2 {
        let truth: Vec<_> = numbers(&shop(300, 2)).iter().map(|row| row[row.len() - 2 + target]).collect();
        let mean = truth.iter().sum::<f64>() / 300.0;
        let squares: f64 = numbers(&text).iter().zip(&truth).map(|(row, y)| (row[target] - y).powi(2)).sum();
        let r2 = 1.0 - squares / truth.iter().map(|y| (y - mean).powi(2)).sum::<f64>();
        let figure = |name: &str| scores["targets"][target][name].as_f64().unwrap();
        assert!(
            (figure("r2") - r2).abs() < 1e-4
                && (figure("rmse") / (squares / 300.0).sqrt() - 1.0).abs() < 1e-3
        );
    }
    sandbox.refuses("predict model test.csv --probabilities", "numbers");
}

#[test]
fn a_file_that_does_not_fit_gives_no_predictions() {
    let sandbox = Sandbox::new();
    sandbox.run("train iris.csv --epochs 1 -o model");
    sandbox.write("out.csv", "precious");
    sandbox.write("bad.csv", sandbox.text("iris.csv") + "1,2,3x,4,0\n");
    sandbox.refuses("predict model digits.csv -o out.csv", "\"sepal_length_cm\"");
    sandbox.refuses("predict model bad.csv -o out.csv", "line 152, column \"petal_length_cm\": \"3x\"");
    sandbox.refuses("predict model iris.csv -o model", "reads that file");
    assert_eq!(sandbox.text("out.csv"), "precious");
    assert!(sandbox.command("predict model digits.csv").output().unwrap().stdout.is_empty());
}

#[test]
fn labels_stay_text_in_a_spreadsheet() {
    let sandbox = Sandbox::new();
    let rows = "0,=1+2\n1,\"a,\"\"b\"\"\"\n2,-1\n3,@sum(A1)\n4,<=50K\n";
    sandbox.write("odd.csv", "x,label\n".to_owned() + &rows.repeat(20));
    sandbox.run("train odd.csv --categorical x --epochs 50 -o model");
    let expected = "'=1+2\n\"a,\"\"b\"\"\"\n-1\n'@sum(A1)\n<=50K\n".repeat(20);
    assert_eq!(sandbox.run("predict model odd.csv"), format!("prediction\n{expected}"));
}
