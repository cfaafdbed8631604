//! Rows past the memory budget come back from disk unchanged.

use crate::*;
use gradless_core::dataset::Targets;
use gradless_core::train::{Rows, Share};
use gradless_data::TrainingRows;

/// The inputs and targets of the numbered rows.
fn fetch(rows: &mut TrainingRows, mut numbers: Vec<u32>) -> Vec<Vec<i16>> {
    let data = rows.fetch(&mut numbers).unwrap();
    let row = |place: usize| {
        let targets = match &data.targets {
            Targets::Classes { labels, .. } => vec![labels[place] as i16],
            Targets::Values { words, width } => words[place * width..][..*width].to_vec(),
        };
        [&data.inputs[place * data.width..][..data.width], &targets].concat()
    };
    numbers.into_iter().map(|place| row(place as usize)).collect()
}

#[test]
fn streamed_rows_equal_resident_ones() {
    let line = |row: usize| {
        format!("{}.5,{},c{},{}", row * 31 % 9973, row * 7 % 1009, row % 90, ["a", "b", "b", ""][row % 4])
    };
    let data = file(table("p,q,colour,label", 60_000, line));
    for target in ["label", "p,q"] {
        let prepare = |memory: &str| {
            let options = options(&format!("--target {target} --memory {memory}"));
            let table = Table::read_training(data.path(), &options).unwrap();
            let goal = Goal::choose(&table, &options).unwrap();
            let (train, test) = table.holdout(&goal, 0.2, 3).unwrap();
            let preprocessing = Preprocessing::fit(&train, &goal).unwrap();
            let mut inputs = Vec::new();
            let gather = |batch: &[i16]| {
                inputs.extend_from_slice(batch);
                Result::<()>::Ok(())
            };
            let (truth, _) = preprocessing.for_each_example(&test, gather).unwrap();
            assert!(inputs == preprocessing.examples(&test).unwrap().inputs);
            let mut all = preprocessing.training_rows(&train).unwrap();
            for share in (0..3).map(|rank| Share { rank, ranks: 3 }) {
                let mut part = preprocessing.share_of_rows(&train, share, 256).unwrap();
                let held: Vec<_> = share.held(all.shape().rows, 256).map(|row| row as u32).collect();
                assert!(part.fetch(&mut [held[held.len() - 1] + 1]).is_err());
                assert!(fetch(&mut part, held.clone()) == fetch(&mut all, held));
                assert_eq!((part.shape(), part.class_counts()), (all.shape(), all.class_counts()));
            }
            (preprocessing, train, inputs, truth)
        };
        let ((learnt, held, inputs, truth), (other_learnt, spilled, other_inputs, other_truth)) =
            (prepare("1GB"), prepare("500kB"));
        let (mut resident, mut streamed) =
            (learnt.training_rows(&held).unwrap(), other_learnt.training_rows(&spilled).unwrap());
        assert!(resident.is_resident() && !streamed.is_resident());
        assert!(inputs == other_inputs && truth == other_truth);
        assert_eq!(streamed.class_counts(), if target == "label" { &[12_000, 24_000][..] } else { &[] });
        assert_eq!(streamed.class_counts(), resident.class_counts());
        let rows = streamed.shape().rows as u32;
        for numbers in
            [(0..rows).collect(), (5..rows).step_by(3).collect(), vec![rows - 1, 7, 7, 8, 10, 0], vec![]]
        {
            assert!(fetch(&mut streamed, numbers.clone()) == fetch(&mut resident, numbers));
        }
    }
}

#[test]
fn images_that_are_encoded_as_they_are_fetched_equal_those_encoded_at_once() {
    const ROWS: u32 = 15_000;
    // With a blank pixel, the inputs are not one run of the cells.
    for blank in [7, 300] {
        let pixel =
            |at: u32| if at % 300 == blank { 0 } else { (at.wrapping_mul(2_654_435_761) >> 24) as u8 };
        let images = file(arrays::idx(&[ROWS, 300], &(0..ROWS * 300).map(pixel).collect::<Vec<_>>()));
        let labels = file(arrays::idx(&[ROWS], &(0..ROWS).map(|row| (row % 3) as u8).collect::<Vec<_>>()));
        let options = options(&format!("--labels {}", labels.path().display()));
        let table = Table::read_training(images.path(), &options).unwrap();
        let preprocessing = Preprocessing::fit(&table, &Goal::choose(&table, &options).unwrap()).unwrap();
        let (mut rows, all) =
            (preprocessing.training_rows(&table).unwrap(), preprocessing.dataset(&table).unwrap());
        assert!(!rows.is_resident());
        assert_eq!(rows.class_counts(), [5000; 3]);
        let numbers: Vec<_> = (0..ROWS).rev().step_by(7).chain([0, 0]).collect();
        // A long run goes over to keeping the words.
        while !rows.is_resident() {
            for (found, number) in fetch(&mut rows, numbers.clone()).into_iter().zip(numbers.clone()) {
                assert!(
                    found
                        == [&all.inputs[number as usize * all.width..][..all.width], &[number as i16 % 3]]
                            .concat()
                );
            }
        }
    }
}
