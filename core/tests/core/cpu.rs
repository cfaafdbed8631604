//! The vector kernels and the threads give the interpreter's bits.

use gradless_core::backend::conformance::check;
use gradless_core::backend::{Backend, Cpu, InstructionSet};
use gradless_core::program::Builder;
use ndarray::Array2;

fn every_instruction_set() -> impl Iterator<Item = Cpu> {
    InstructionSet::ALL.into_iter().filter_map(|set| Cpu::new(1).with_instructions(set).ok())
}

#[test]
fn every_instruction_set_matches_the_interpreter() {
    for cpu in every_instruction_set() {
        for seed in 0..240 {
            let largest = if seed % 16 < 2 { 330 } else { 70 };
            check(&cpu, seed, largest).unwrap_or_else(|error| panic!("{}: {error}", cpu.instructions()));
        }
    }
}

#[test]
fn threads_match_the_interpreter() {
    for seed in 0..60 {
        check(&Cpu::new(2 + seed as usize % 4).always_threaded(), seed, 130).unwrap();
    }
}

#[test]
fn sums_of_the_most_negative_word_over_many_rows_do_not_wrap() {
    const ROWS: usize = 70_001;
    for cpu in every_instruction_set() {
        let builder = Builder::new(cpu.precision());
        let (a, gram) = (builder.variable(ROWS, 1), builder.variable(1, 1));
        let (sum, squares) = (builder.scalar_variable(1), builder.scalar_variable(1));
        gram.assign(a.t().times(a, 0.5f64.powi(32)));
        sum.assign(a.sums());
        squares.assign(a.squares());
        let routine = builder.end_routine();
        let mut machine = cpu.load(&builder.program()).unwrap();
        machine.write(a.id(), Array2::from_elem((ROWS, 1), -32768.0).view()).unwrap();
        machine.run(routine).unwrap();
        assert_eq!(machine.read(gram.id()).unwrap()[(0, 0)], 17500.0);
        assert_eq!(machine.read_scalars(sum.id()).unwrap(), [ROWS as f64 * -32768.0]);
        assert_eq!(machine.read_scalars(squares.id()).unwrap(), [ROWS as f64 * 2f64.powi(30)]);
    }
}
