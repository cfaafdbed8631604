//! The model file.

use gradless::Model;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::support::{Sandbox, repository, shop};

#[test]
fn the_safetensors_package_reads_the_weights() {
    let sandbox = Sandbox::new();
    let result = sandbox.json("train iris.csv --hidden 5,7 --epochs 3 -o model");
    assert_eq!(sandbox.check("read_model.py", "model").trim(), result["weights_sha256"]);
}

#[test]
fn a_model_of_format_1_still_gives_its_predictions() {
    let sandbox = Sandbox::new();
    std::fs::copy(repository("tests/data/format1.safetensors"), sandbox.path("model")).unwrap();
    sandbox.write("new.csv", "size,colour,age\n1,red,20\n5.5,grün,NA\n9.5,?,70\n");
    assert_eq!(sandbox.run("predict model new.csv"), "prediction\nsmall\nmedium\nlarge\n");
}

fn saved() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::new();
    sandbox.write("shop.csv", shop(200, 1));
    sandbox.run("train shop.csv --target kind --hidden 3 --epochs 1 -o model");
    let bytes = sandbox.read("model");
    (sandbox, bytes)
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    let (_, bytes) = saved();
    assert_eq!(Model::from_bytes(&bytes).unwrap().to_bytes().unwrap(), bytes);
    for place in 0..bytes.len() {
        assert!(Model::from_bytes(&bytes[..place]).is_err(), "cut at {place}");
        let mut altered = bytes.clone();
        altered[place] ^= 1 << (place % 8);
        assert!(Model::from_bytes(&altered).is_err(), "flipped at {place}");
    }
}

#[test]
fn no_splice_gives_another_model_or_a_panic() {
    let (_, bytes) = saved();
    let (model, config) = (Model::from_bytes(&bytes).unwrap(), Config { cases: 2000, ..Config::default() });
    let splices = (0..bytes.len() - 8, 0..8usize, "[0-9e.,:\\[\\]{}\" -]{0,8}");
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let check = |(at, length, text): (usize, usize, String)| {
        let mut spliced = [&bytes[..at], text.as_bytes(), &bytes[at + length..]].concat();
        // The header's length is kept right, so that the damage reaches the parser.
        let header = u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize + text.len() - length;
        spliced[..8].copy_from_slice(&(header as u64).to_le_bytes());
        prop_assert!(Model::from_bytes(&spliced).ok().is_none_or(|loaded| loaded == model));
        Ok(())
    };
    runner.run(&splices, check).unwrap();
}

#[test]
fn the_command_says_what_is_wrong_with_a_model() {
    let (sandbox, bytes) = saved();
    let version = bytes.windows(11).position(|window| window == br#"version\":1"#).unwrap() + 10;
    let with = |place: usize, byte: u8| [&bytes[..place], &[byte], &bytes[place + 1..]].concat();
    for (contents, cause) in [
        (bytes[..bytes.len() - 1].to_vec(), "cut short"),
        (with(bytes.len() - 1, 0x11), "checksum"),
        (with(version, b'9'), "version 9"),
        (b"\x02\0\0\0\0\0\0\0{}".to_vec(), "not a gradless model"),
    ] {
        sandbox.write("bad", contents);
        for command in
            ["predict bad shop.csv", "eval bad shop.csv", "export bad -o bad.h", "train shop.csv --init bad"]
        {
            sandbox.refuses(command, cause);
        }
    }
}
