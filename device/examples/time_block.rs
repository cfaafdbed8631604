//! Routes one block on the ECPIX-5's part and prints its critical path.
//!
//! Put the block to be timed in `main`. Arguments go to nextpnr, such as `--seed 2`.

use gradless_device::synth::{SynthError, time_block};
use gradless_hdl::prelude::*;
use gradless_hdl::verilog::emit;

fn main() -> Result<(), SynthError> {
    let block = emit(Fifo::<Word, 9>::default(), "block");
    let extra: Vec<String> = std::env::args().skip(1).collect();
    let mut arguments = vec!["--um5g-85k", "--package", "CABGA554", "--freq", "150"];
    arguments.extend(extra.iter().map(String::as_str));
    let report = time_block(&block, "target/time_block".as_ref(), &arguments)?;
    println!("{report:#}");
    Ok(())
}
