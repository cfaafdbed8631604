//! Cycles that the RTL counts on the core that the ECPIX-5's bitstream holds.

use gradless_core::backend::{Backend, Precision};
use gradless_core::lsmr::{Damping, Form, least_squares};
use gradless_core::program::Builder;
use gradless_core::train::Settings;
use gradless_device::plan::Plan;

use crate::training::{dataset, same_bits, tiled, transfers};
use crate::{ecpix5, simulated};

/// The cycles in which the recorded routine runs, and the share of them that its multiplications fill.
fn running(builder: &Builder) -> (u64, f64) {
    let (routine, program) = (builder.end_routine(), builder.program());
    let mut machine = simulated(ecpix5()).load(&program).unwrap();
    machine.run(routine).unwrap();
    let counters = machine.counters().unwrap().device.unwrap();
    let running = counters.cycles - transfers(&counters);
    assert_eq!(running, Plan::new(&program, &ecpix5()).unwrap().cost(routine).running, "as planned");
    (running, counters.multiplications as f64 / (counters.multipliers * running) as f64)
}

#[test]
fn a_large_product_keeps_the_array_busy() {
    let builder = Builder::new(Precision::Fixed);
    builder.variable(256, 64).assign(builder.variable(256, 64).times(builder.variable(64, 64), 1.0));
    let (cycles, busy) = running(&builder);
    println!("256 x 64 x 64: {cycles} cycles, {:.1}% busy", 100.0 * busy);
    assert!(busy >= 0.9);
}

#[test]
fn six_lsmr_iterations_take_under_24000_cycles() {
    let builder = Builder::new(Precision::Fixed);
    let (a, b) = (builder.variable(256, 64), builder.variable(256, 32));
    let x = least_squares(a, (b, b.squares().largest()), Damping::Relative(1e-3), 6, Form::Gram);
    builder.variable(64, 32).assign(x.words);
    builder.scalar_variable(32).assign(x.unit);
    let (cycles, _) = running(&builder);
    println!("six iterations on 256 x 64, 32 right-hand sides: {cycles} cycles");
    assert!(cycles <= 24_000);
}

#[test]
fn a_network_of_the_size_of_higgs_trains_in_under_150_cycles_a_row() {
    let (data, settings) = (dataset(5120, 28, 2), Settings { hidden: vec![32; 3], ..Settings::default() });
    let trained = same_bits(ecpix5(), |backend| tiled(backend, &settings, &data, 1));
    let counters = trained.counters.device.unwrap();
    println!("{} cycles a row: {counters:?}", counters.cycles / trained.rows_seen);
    assert!(counters.cycles <= 150 * trained.rows_seen);
}
