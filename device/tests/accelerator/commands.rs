//! The command stream, under stalls, resets and nonsense.

use crate::rig::{Rig, SMALL, payload};
use gradless_hdl::Config;
use gradless_hdl::isa::{IDENTITY_WORDS, Instruction, Opcode, Vector};
use gradless_hdl::prelude::ToBits;
use rand::Rng;

const PAGE: usize = SMALL.page_lines;

fn identity(rig: &mut Rig) -> Result<Config, String> {
    Config::from_identity(rig.ask(Opcode::Status, 0, IDENTITY_WORDS, 1).try_into().unwrap())
}

#[test]
fn every_entry_keeps_its_value_while_the_host_dawdles() {
    let mut rig = Rig::small(1);
    rig.scramble_lines(0, SMALL.lines());
    let scalars: Vec<f32> = (0..SMALL.scalars).map(|_| rig.random.scalar()).collect();
    rig.write_scalars(0, &scalars);
    rig.core = rig.core.with_stalls(1, 0.8);
    rig.compare_lines(0, SMALL.lines()).and(rig.compare_scalars(0, SMALL.scalars)).unwrap();
    assert_eq!(identity(&mut rig), Ok(SMALL));
}

#[test]
fn a_short_entry_leaves_the_rest_of_its_line_alone() {
    let mut rig = Rig::small(2);
    rig.scramble_lines(0, 9);
    let narrow: Vec<Vec<i16>> = (0..7).map(|row| vec![row, -row]).collect();
    rig.send(Opcode::WriteLines, 1, &payload(&narrow), 1);
    rig.model.lines[1..].iter_mut().zip(&narrow).for_each(|(line, words)| line[..2].copy_from_slice(words));
    rig.compare_lines(0, 9).unwrap();
    assert_eq!(rig.ask(Opcode::ReadLines, 1, 7, 1), payload(&narrow));
}

#[test]
fn lines_are_gathered_from_a_table() {
    let mut rig = Rig::small(3);
    for count in [1, 2, 17, 100] {
        // Whatever a program left behind must not colour the copies.
        rig.random_round(10).unwrap();
        rig.scramble_lines(0, 50);
        let copy = |to| {
            let from = rig.random.below(50);
            rig.model.lines[to] = rig.model.lines[from].clone();
            (from | to << 16) as u32
        };
        let copies: Vec<u32> = (PAGE..PAGE + count).rev().map(copy).collect();
        rig.send(Opcode::CopyLines, 0, &copies, 1);
        rig.compare_lines(PAGE, count).unwrap();
    }
}

#[test]
fn rows_are_fed_while_a_program_runs() {
    let mut rig = Rig::small(4);
    for _ in 0..20 {
        rig.scramble_lines(0, 64);
        rig.scramble_lines(PAGE, 64);
        let step = |at: usize| {
            let (exclusive, rows) = (rig.random.below(2) == 0, rig.random.below(64).to_bits());
            let (a, out) = (if exclusive { 0 } else { PAGE }.to_bits(), (2 * PAGE + 64 * at).to_bits());
            Vector { a, out, rows, exclusive, reduce: rig.random.below(2) == 0, ..Vector::default() }
        };
        let steps: Vec<Vector> = (0..12).map(step).collect();
        rig.scramble_lines(2 * PAGE, 64 * steps.len());
        rig.start(&steps.into_iter().map(Instruction::Vector).collect::<Vec<_>>());

        let (rows, running) = (rig.random.lines(150), rig.core.model.port("running").unwrap());
        rig.write_lines(Opcode::Feed, 100, rows[..4].to_vec());
        assert_eq!(rig.core.model.get(running), 1, "the first rows waited for the program to end");
        rig.write_lines(Opcode::Feed, 104, rows[4..].to_vec());
        rig.compare_lines(100, 150).and(rig.compare_lines(2 * PAGE, 64 * 12)).unwrap();
    }
}

#[test]
fn a_feed_waits_until_the_inputs_are_released() {
    let mut rig = Rig::small(5);
    rig.scramble_lines(0, 200);
    let sum = Instruction::Vector(Vector {
        a: PAGE.to_bits(),
        rows: 199.into(),
        reduce: true,
        ..Vector::default()
    });
    let copy = Instruction::Vector(Vector {
        out: PAGE.to_bits(),
        rows: 7.into(),
        exclusive: true,
        ..Vector::default()
    });
    // The slots of the first three instructions hold the inputs.
    rig.start_holding(&[sum, copy, sum, sum], 6);
    let rows = rig.random.lines(8);
    rig.write_lines(Opcode::Feed, 0, rows);
    rig.compare_lines(PAGE, 8).and(rig.compare_lines(0, 8)).unwrap();
}

#[test]
fn a_reset_at_any_moment_leaves_a_sound_core() {
    let mut rig = Rig::small(6);
    let clock = rig.core.model.port("clock").unwrap();
    let (reset, valid) =
        (rig.core.model.port("reset").unwrap(), rig.core.model.port("commands_valid").unwrap());
    for round in 0..100 {
        let program = rig.random.program(30);
        rig.start(&program);
        let core = &mut rig.core.model;
        core.set(valid, false);
        (0..rig.random.below(300)).for_each(|_| core.tick(clock));
        core.set(reset, true);
        core.tick(clock);
        core.set(reset, false);
        rig.random_round(12).unwrap_or_else(|difference| panic!("round {round}: {difference}"));
    }
}

#[test]
fn nonsense_ends_by_itself_and_a_reset_undoes_it() {
    let mut rig = Rig::small(7);
    for _ in 0..40 {
        for _ in 0..30 {
            let (opcode, count) = (rig.random.below(16), rig.random.below(20));
            let source = &mut rig.random.source;
            let header = source.random::<u32>() & !(15 << 16) | (opcode as u32) << 16;
            let argument = source.random::<u32>() << 16 | count as u32;
            let payload: Vec<u32> = (0..count).map(|_| source.random()).collect();
            rig.core.send(&[header, argument]).unwrap();
            use Opcode::*;
            match Opcode::ALL.get(opcode) {
                Some(WriteProgram | WriteScalars | WriteLines | Feed | CopyLines) => {
                    rig.core.send(&payload).unwrap()
                }
                Some(Status | ReadScalars | ReadLines) => drop(rig.core.receive(count).unwrap()),
                _ => {}
            }
            // A program of noise may outlast its slots, and the host then resets the core.
            if Opcode::ALL.get(opcode) == Some(&Run) {
                assert_eq!(identity(&mut rig), Ok(SMALL));
                rig.core.reset();
            }
        }
        rig.core.reset();
        rig.random_round(12).unwrap();
    }
}
