//! Programs on the Verilated core, against core's plain interpreter.

mod random;
mod speed;
mod tables;
mod training;

use gradless_device::Device;
use gradless_hdl::Config;
use gradless_hdl::board::{Board, Build};

/// So little memory that small programs stream, and sums of over 64 terms are too deep for it.
const CRAMPED: Config = Config { lanes: 32, pages: 5, page_lines: 64, scalars: 1024, slots: 1024 };

fn simulated(config: Config) -> Device {
    Device::simulated(config, None).unwrap_or_else(|error| panic!("{error}"))
}

fn ecpix5() -> Config {
    Build::new(Board::named("ecpix5").unwrap()).core
}

fn trainer(lanes: usize) -> Config {
    Config::trainer(lanes).unwrap()
}
