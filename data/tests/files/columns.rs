//! What is made of each column, in training and afterwards.

use crate::*;
use gradless_core::dataset::Targets;
use gradless_data::{Reason, Truth};

fn passengers() -> String {
    table("PassengerId,row,name,age,kids,port,ship,blank,member,zip,survived", 60, |row| {
        let age = ["", "NA", "?", "-"]
            .get(row % 20)
            .map_or((20 + row * 7 % 41).to_string(), |mark| mark.to_string());
        let (kids, port, member) =
            (["0", "1", "2", "3+"][row % 4], ["S", "C", ""][row % 3], ["1", ""][row % 2]);
        let (id, zip) = (5000 + row * 37 % 61, 1000 + row % 3);
        format!(
            "{id},{row},\"Doe, J{row}\",{age},{kids},{port},Titanic,,{member},{zip},{}",
            ["no", "yes"][row % 2]
        )
    })
}

#[test]
fn each_column_gets_its_treatment() {
    let learnt = learn(passengers(), "");
    let left_out = [
        ("PassengerId", Reason::Identifier),
        ("row", Reason::Identifier),
        ("name", Reason::FreeText),
        ("ship", Reason::Constant),
        ("blank", Reason::Empty),
    ];
    for (name, reason) in left_out {
        assert_eq!(learnt.treatment(name), &Treatment::LeftOut(reason));
    }
    let categories = |values: &str, missing_flag| Treatment::Categories {
        values: values.split(' ').map(String::from).collect(),
        missing_flag,
    };
    assert_eq!(learnt.treatment("kids"), &categories("0 1 2 3+", false));
    assert_eq!(learnt.treatment("port"), &categories("C S", true));
    // age and its flag, kids, port and its flag, member and its flag, zip
    assert_eq!(learnt.dataset.inputs[..11], [0, 512, 512, 0, 0, 0, 0, 512, 0, 0, 0]);
    for column in &learnt.preprocessing.columns {
        assert!(learnt.notes.contains(&format!("\"{}\"", column.name)), "{}", column.name);
    }

    let learnt = learn(passengers(), "--ignore AGE,6 --categorical zip --numeric row");
    assert_eq!(learnt.treatment("age"), &Treatment::LeftOut(Reason::Ignored));
    assert_eq!(learnt.treatment("port"), &Treatment::LeftOut(Reason::Ignored));
    assert_eq!(learnt.treatment("zip"), &categories("1000 1001 1002", false));
    assert_eq!(learnt.treatment("row").width(), 1);
    assert_eq!(learn(passengers(), "--missing 1000").treatment("zip").width(), 2);
    // A row counter is kept when there is nothing else to learn from.
    assert_eq!(learn(table("x,y", 30, |row| format!("{row},{row}.5")), "").dataset.width, 1);
}

#[test]
fn the_task_follows_the_values() {
    let classes = |name: &str, arguments, value: fn(usize) -> String| {
        learn(
            table(&format!("{name},x,last"), 600, |row| format!("{},{},{}", value(row), row % 7, row % 2)),
            arguments,
        )
        .classes()
        .to_vec()
    };
    assert_eq!(classes("other", "", |row| row.to_string()), ["0", "1"]);
    assert_eq!(classes("Class", "", |row| ["10", "+9", "9.0"][row % 3].into()), ["9", "10"]);
    assert_eq!(classes("y", "", |row| ["20240101", "20240102"][row % 2].into()), ["20240101", "20240102"]);
    assert_eq!(classes("y", "", |row| ["No", "No", "no", "Yes", "Yes."][row % 5].into()), ["No", "Yes"]);
    assert_eq!(classes("y", "--keep-spellings", |row| ["No", "no"][row % 2].into()), ["No", "no"]);
    assert_eq!(classes("y", "", |row| ["A", "a", "None", "-"][row % 4].into()), ["-", "A", "None", "a"]);
    assert_eq!(classes("target", "", |row| (row % 100).to_string()).len(), 100);
    assert_eq!(classes("age", "--target age", |row| (18 + row % 60).to_string()).len(), 0);
    assert_eq!(classes("y", "", |row| format!("{}.5", row % 5)).len(), 0);
    assert_eq!(classes("y", "--task classify", |row| format!("0.{}", row % 3 + 1)), ["0.1", "0.2", "0.3"]);
    assert_eq!(classes("y", "--task regress", |row| (row % 2).to_string()).len(), 0);
    assert!(matches!(
        learn(clean(), "--target width,length").dataset.targets,
        Targets::Values { width: 2, .. }
    ));
}

#[test]
fn later_files_are_matched_by_name_or_place() {
    let learnt = learn(clean(), "");
    let expected = learnt.inputs("length,width,colour,kind\n1.5,2,red,cat\n").unwrap();
    assert_eq!(expected[2..], [0, 512, 0]);
    for text in ["Colour,extra,width,length\nRED,x,2,1.5\n", "1.5,2,red\n", "1.5,2,red,\n", "1,5;2;red"] {
        assert_eq!(learnt.inputs(text).unwrap(), expected, "{text}");
    }
    // Every row gets inputs, in order, even with nothing in it.
    let table = learnt.read("length,width,colour\n,,\n1.5,2,mauve\n").unwrap();
    let mut words = Vec::new();
    let notes = learnt.preprocessing.for_each_batch(&table, |batch| {
        words.extend_from_slice(batch);
        Result::<()>::Ok(())
    });
    assert_eq!(words, [0, 0, 0, 0, 0, expected[0], expected[1], 0, 0, 0]);
    assert!(notes.unwrap()[0].ends_with("column \"colour\" has a rare or unseen category in 1 row"));

    assert_fails(learnt.inputs("length,colour\n1,red\n"), "the model needs column \"width\"");
    assert_fails(learnt.inputs("1,red\n"), "it has 2 columns, but the model takes 3, or 4 with the target");
    assert_fails(
        learnt.inputs("length,width,colour\n1,2,red\n1,wide,red\n"),
        "line 3, column \"width\": \"wide\"",
    );
    assert_fails(learnt.preprocessing.examples(&table), "it lacks the target, column \"kind\"");
}

#[test]
fn test_labels_in_another_spelling_never_pass_as_wrong() {
    let learnt = learn(clean(), "");
    let score = |text: String| learnt.preprocessing.examples(&learnt.read(text)?);
    let dotted = score(clean().replace("cat\n", "cat.\n").replace("dog\n", "Dog.\n")).unwrap();
    assert_eq!(dotted.truth, Truth::Classes([0, 1].repeat(15)));
    assert!(dotted.notes[0].contains("30 rows with a label that differs"));

    let odd = score(clean().replacen("cat\n", "fox\n", 1).replacen("dog\n", "?\n", 1)).unwrap();
    assert_eq!(odd.truth, Truth::Classes([vec![Truth::UNSEEN], [0, 1].repeat(14)].concat()));
    assert_eq!(odd.inputs.len(), 29 * 5);
    assert_fails(
        score(clean().replace("dog\n", "1\n")),
        "line 3, column \"kind\": \"1\" is not one of the model's classes",
    );
}

#[test]
fn a_holdout_keeps_class_shares_and_teaches_nothing() {
    let class = |row| [800, 999, 1000].iter().position(|&end| row < end).unwrap();
    let data = file(table("x,y", 1000, |row| format!("{}.5,{}", row * 7 % 1000, class(row))));
    let split = |seed| {
        let table = Table::read_training(data.path(), &options("")).unwrap();
        let goal = Goal::choose(&table, &options("")).unwrap();
        let (train, test) = table.holdout(&goal, 0.2, seed).unwrap();
        let preprocessing = Preprocessing::fit(&train, &goal).unwrap();
        (preprocessing.dataset(&train).unwrap(), preprocessing.dataset(&test).unwrap())
    };
    let counts = |dataset: &Dataset| match &dataset.targets {
        Targets::Classes { labels, .. } => {
            [0, 1, 2].map(|class| labels.iter().filter(|&&label| label == class).count())
        }
        Targets::Values { .. } => unreachable!(),
    };
    let (train, test) = split(1);
    assert_eq!((counts(&train), counts(&test)), ([640, 159, 1], [160, 40, 0]));
    let rows: std::collections::HashSet<_> = train.inputs.iter().chain(&test.inputs).collect();
    assert_eq!(rows.len(), 1000);
    // The centre is the mean of the training rows alone.
    let mean = |dataset: &Dataset| {
        dataset.inputs.iter().map(|&word| f64::from(word)).sum::<f64>() / dataset.rows() as f64
    };
    assert!(mean(&train).abs() < 0.1 && mean(&test).abs() > 1.0);
    assert_eq!(split(1).1, test);
    assert_ne!(split(2).1, test);
}

#[test]
fn stored_preprocessing_comes_back_equal_and_is_checked() {
    let preprocessing = learn(passengers(), "").preprocessing;
    let json = serde_json::to_string(&preprocessing).unwrap();
    let load = |json: &str| serde_json::from_str::<Preprocessing>(json).unwrap();
    assert_eq!(load(&json), preprocessing);
    assert_fails(load(&json.replace("\"zip\"", "\"age\"")).validate(), "listed twice");
    assert_fails(load(&json.replacen("survived", "other", 1)).validate(), "does not match");
}

#[test]
fn times_dates_and_names_that_start_with_digits_are_text() {
    for form in ["N:30", "2024-01-N 00:00:00", "N/01/2024", "N-Jan", "N.jpg", "N_left", "N@example.com"] {
        let cell = |row: usize| form.replace('N', &(1 + row % 23).to_string());
        let learnt = learn(table("when,y", 92, |row| format!("{},{}", cell(row), row % 2)), "");
        assert_eq!(learnt.treatment("when").width(), 23, "{form}");
    }
}

#[test]
fn an_identifier_may_mix_numbers_and_text() {
    let line =
        |row| format!("{}{},{},{}", if row % 50 == 7 { "C" } else { "" }, 5_000 + row, row % 7, row % 2);
    assert_eq!(learn(table("invoice_id,x,y", 200, line), "").treatment("invoice_id").width(), 0);
}

#[test]
fn a_single_gap_gets_the_centre_and_no_flag() {
    let learnt = learn("x,y\n1.5,0\n,1\n2.5,1\n", "");
    assert_eq!(learnt.dataset.inputs, [-512, 0, 512]);
}
