//! Seeded property tests of the readers.

use crate::arrays::{idx, npy};
use crate::*;
use gradless_core::dataset::Targets;
use gradless_data::read_matrix;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Whatever the bytes, the result is sound rows or one line of complaint.
fn check_outcome(bytes: &[u8]) -> std::result::Result<(), TestCaseError> {
    match try_learn(bytes, "") {
        Ok(learnt) => {
            prop_assert!(learnt.dataset.inputs.iter().all(|word| word.abs() <= 8192));
            prop_assert_eq!(learnt.dataset.width, learnt.preprocessing.width());
        }
        Err(error) => prop_assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    }
    let outcome = learn(clean(), "").inputs(bytes);
    prop_assert!(
        outcome
            .map_or_else(|error| !error.to_string().contains(char::is_control), |words| words.len() % 5 == 0)
    );
    Ok(())
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn any_text_that_the_csv_crate_writes_comes_back(
        labels in vec("[a-c][a-c,;\t\"\n\r ü#|:]{0,6}[a-c]", 2..15),
        delimiter in select(&b",;\t|"[..]),
        quote_all: bool,
        windows: bool,
    ) {
        let mut writer = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .quote_style(if quote_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary })
            .terminator(if windows { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') })
            .from_writer(Vec::new());
        writer.write_record(["x", "label", "z"]).unwrap();
        let labels = [labels, vec!["other".into()]].concat();
        for (row, label) in labels.iter().enumerate() {
            writer.write_record([&format!("{row}.5"), label, "1"]).unwrap();
        }
        let learnt = learn(writer.into_inner().unwrap(), "--keep-spellings");
        let Targets::Classes { labels: found, .. } = &learnt.dataset.targets else { panic!("not classes") };
        prop_assert_eq!(found.iter().map(|&class| learnt.classes()[usize::from(class)].clone()).collect::<Vec<_>>(), labels);
    }

    #[test]
    fn any_numbers_come_back_exactly(
        values in vec(prop_oneof![-1e3..1e3, -1e-290..1e-290, -1e290..1e290, (-99..99).prop_map(f64::from)], 6..60),
        width in 2..6usize,
        (delimiter, mark) in select(&[(",", "."), (" ", "."), ("\t", ","), (";", ","), (";", ".")][..]),
        header: bool,
    ) {
        let values = &values[..values.len() / width * width];
        let line = |row: &[f64]| row.iter().map(|x| format!("{x:.17e}").replace('.', mark)).collect::<Vec<_>>().join(delimiter);
        let names = if header { ["a", "b", "c", "d", "e"][..width].join(delimiter) } else { String::new() };
        let text = table(&names, values.len() / width, |row| line(&values[row * width..][..width]));
        let matrix = read_matrix(file(text).path(), &ReadOptions::default()).unwrap();
        prop_assert_eq!((matrix.values.as_slice().unwrap(), matrix.values.ncols()), (values, width));
        prop_assert_eq!(matrix.names.is_some(), header);
    }
}

proptest! {
    #![proptest_config(config(3_000))]

    #[test]
    fn no_jumble_of_table_parts_panics(
        parts in vec(select(&["1", "2.5", "0", "a", "y", "kind", ",", ",", ",", ";", "\t", " ", "\n", "\n", "\n", "\r", "\"", "#", ":", "-", "NA", "é", "Total", "1e300"][..]), 0..50),
    ) {
        check_outcome(parts.concat().as_bytes())?;
    }

    #[test]
    fn no_damage_to_a_file_panics(format in 0..6usize, damage in vec((any::<Index>(), any::<u8>()), 0..4), length: Option<Index>) {
        let floats = [0.5f32, 1.0, 2.5, 0.0, 7.0, 1.0].map(f32::to_le_bytes).concat();
        let mut bytes = match format {
            0 => clean().into_bytes(),
            1 => gzip(clean()),
            2 => b"1 1:0.5 3:2\n-1 2:1 3:4\n1 1:3\n".to_vec(),
            3 => idx(&[3, 2], &[5, 0, 7, 1, 9, 0]),
            _ => npy("<f4", format == 5, "3, 2", &floats),
        };
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        check_outcome(&bytes[..length.map_or(bytes.len(), |length| length.index(bytes.len()))])?;
    }
}
