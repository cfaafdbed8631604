//! Random programs for all three units at once, scheduled as tightly as the rules allow.

use crate::rig::{Rig, SMALL_DESIGN, design};
use gradless_hdl::verilog::Design;
use gradless_hdl::{Config, LANE_COUNTS};

/// Short programs keep every result in sight, and long ones keep every unit busy.
fn agree(config: Config, design: &Design, rounds: usize) {
    gradless_sim::lint(design).unwrap_or_else(|error| panic!("{error}"));
    let mut rig = Rig::new(config, design, config.lanes as u64);
    for round in 0..rounds {
        let length = 3 + round * 60 / rounds;
        rig.random_round(length).unwrap_or_else(|difference| panic!("round {round}: {difference}"));
    }
}

#[test]
fn a_small_core_agrees_with_the_model() {
    agree(crate::rig::SMALL, &SMALL_DESIGN, 400);
}

#[test]
fn the_largest_core_agrees_with_the_model() {
    let config = Config::trainer(128).unwrap();
    agree(config, &design(&config), 30);
}

#[test]
#[ignore = "builds a simulator for every lane count"]
fn every_core_agrees_with_the_model() {
    for lanes in LANE_COUNTS {
        let config = Config::trainer(lanes).unwrap();
        agree(config, &design(&config), 500);
    }
}
