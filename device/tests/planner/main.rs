//! Programs on the Verilated core, against core's plain interpreter.

mod random;
mod speed;
mod tables;
mod training;

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use gradless_device::Device;
use gradless_hdl::board::{Board, Build};
use gradless_hdl::verilog::Design;
use gradless_hdl::{Accelerator, Config};
use gradless_sim::{Model, Streams};

/// So little memory that small programs stream, and sums of over 64 terms are too deep for it.
const CRAMPED: Config = Config { lanes: 32, pages: 5, page_lines: 64, scalars: 1024, slots: 1024 };

/// A core under Verilator. Its Verilog takes seconds to generate, so the tests share it.
fn streams(config: Config) -> Streams {
    static DESIGNS: LazyLock<Mutex<HashMap<Config, Design>>> = LazyLock::new(Mutex::default);
    let mut designs = DESIGNS.lock().unwrap();
    let design = designs.entry(config).or_insert_with(|| Accelerator::design(&config, "gradless_core"));
    Model::new(design, None).and_then(Streams::new).unwrap_or_else(|error| panic!("{error}"))
}

fn simulated(config: Config) -> Device {
    Device::over(Box::new(streams(config))).unwrap()
}

fn ecpix5() -> Config {
    Build::new(Board::named("ecpix5").unwrap()).core
}

fn trainer(lanes: usize) -> Config {
    Config::trainer(lanes).unwrap()
}
