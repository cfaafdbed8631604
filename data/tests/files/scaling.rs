//! Centres and scales, against their definitions.

use crate::*;
use gradless_core::dataset::Targets;

/// Spread evenly over 0..1 and in no order.
fn uniform(row: usize) -> f64 {
    (row * 7919 % 1000) as f64 / 1000.0 + 0.0005
}

fn column(rows: usize, value: impl Fn(usize) -> f64) -> Vec<i16> {
    learn(table("x,y", rows, |row| format!("{:e},{}", value(row), row % 2)), "").input(0)
}

fn targets(value: impl Fn(usize) -> f64) -> Result<Learnt> {
    try_learn(table("x,y", 1000, |row| format!("{},{}", row % 7, value(row))), "--task regress")
}

#[test]
fn numbers_are_standardised_at_any_scale_and_offset() {
    for (scale, offset) in [(1.0, 0.0), (1e-6, 0.0), (1e6, 0.0), (1e-200, 0.0), (1e200, 0.0), (1.0, 1.7e9)] {
        for (row, word) in column(1000, |row| uniform(row) * scale + offset).into_iter().enumerate() {
            let expected = (uniform(row) - 0.5) * 12f64.sqrt() * 512.0;
            assert!((f64::from(word) - expected).abs() < 0.6, "{scale} {offset}: {word} for {expected}");
        }
    }
}

#[test]
fn one_wild_input_costs_the_other_rows_no_precision() {
    for rows in [20, 1000] {
        for wild in [1e4, -1e30] {
            let words = column(rows, |row| if row == 3 { wild } else { uniform(row) });
            assert_eq!(words[3].abs(), 8192);
            let others = words.iter().filter(|word| word.abs() < 8192);
            assert!(others.clone().max().unwrap() - others.min().unwrap() > 800, "{rows} {wild}");
        }
    }
    let mostly_zero = column(2000, |row| if row == 3 { 1e9 } else { f64::from(row % 20 == 1) });
    assert!(mostly_zero[1] - mostly_zero[0] > 1500);
}

#[test]
fn rare_values_and_border_pixels_stay_small() {
    let rare = column(20_000, |row| f64::from(row == 777));
    assert_eq!((rare[0], rare[777]), (0, 4 * 512));
    let pixel = |row: usize, column: usize| {
        if column == 0 { usize::from(row == 5) * 3 } else { (row + 9 * column) % 256 }
    };
    let images = table("", 512, |row| {
        (0..40).map(|c| format!("{},", pixel(row, c))).collect::<String>() + ["a", "b"][row % 2]
    });
    assert_eq!(learn(images, "--no-header").input(0)[5], (3.0 * 512.0 / (255.0 / 4.0)) as i16);
}

#[test]
fn skewed_targets_fit_the_range_and_keep_their_mean() {
    let value = |row| if row == 0 { 3000.0 } else { (4.0 * uniform(row)).exp() };
    let learnt = targets(value).unwrap();
    let (Target::Values(scaled), Targets::Values { words, .. }) =
        (&learnt.preprocessing.target, &learnt.dataset.targets)
    else {
        panic!("not a regression");
    };
    assert_eq!(words[0], 24 * 512);
    let errors: Vec<_> =
        words.iter().enumerate().map(|(row, &word)| scaled[0].value(word.into()) - value(row)).collect();
    assert!(errors.iter().all(|error| error.abs() < 0.51 * scaled[0].scale / 512.0));
    assert!(errors.iter().sum::<f64>().abs() / 1000.0 < 0.01);
}

#[test]
fn a_wild_target_is_named() {
    let wild = targets(|row| if row == 7 { 1e9 } else { uniform(row) });
    assert_fails(wild, "line 9, column \"y\": \"1000000000\" is so far from the usual target");
}

#[test]
fn no_bit_depends_on_blocks_or_the_memory_budget() {
    let line = |row: usize| {
        format!("{},{},c{},{}", uniform(row), ["NA", "1e7", "2.5"][row % 3], row % 5, uniform(row / 3))
    };
    let text = table("a,b,c,y", 80_000, line);
    let expected = learn(&text, "");
    // Padding moves every boundary between blocks.
    for (text, arguments) in
        [(text.replace(',', "   ,  "), ""), (text.clone(), "--memory 0"), (text, "--memory 2MB")]
    {
        let found = learn(text, arguments);
        assert!(
            found.preprocessing == expected.preprocessing && found.dataset == expected.dataset,
            "{arguments}"
        );
    }
}
