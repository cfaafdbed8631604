//! Each datapath at its extremes, and over many more operands than random programs reach.

use crate::random::product;
use crate::rig::{Rig, SMALL, Verdict};
use gradless_hdl::isa::{
    Instruction, MAX_DEPTH, MAX_SCALAR_RUN, Opcode, Product, SUM_SLICES, Scalar, ScalarCode, Stage, Vector,
};
use gradless_hdl::prelude::ToBits;
use rand::Rng;

const PAGE: usize = SMALL.page_lines;
const RUN: usize = MAX_SCALAR_RUN;

fn stage(address: usize, count: usize, targets: Stage) -> Instruction {
    Instruction::Stage(Stage { address: address.to_bits(), count: (count - 1).to_bits(), ..targets })
}

/// Pairs that cancel, tie, overflow and underflow.
pub fn scalar_round(rig: &mut Rig, code: ScalarCode) -> Verdict {
    let mut operands = [0.0; 2 * RUN];
    for j in 0..RUN {
        let random = &mut rig.random;
        let exponent = random.source.random_range(-101..=101);
        let (a, apart) = (random.scalar_near(exponent), random.source.random_range(-27..=27));
        let b = match random.below(8) {
            0 => random.scalar(),
            1 => random.scalar_near(exponent + apart / 16),
            2 => gradless_core::arith::scalar::confine(-a * (1.0 + apart as f32 * f32::EPSILON / 8.0)),
            3 => random.scalar_near(100 * exponent.signum() - exponent + apart / 16),
            _ => random.scalar_near(exponent + apart),
        };
        (operands[j], operands[RUN + j]) = if apart % 2 == 0 { (a, b) } else { (b, a) };
    }
    rig.write_scalars(0, &operands);
    let (b, out, count) = (RUN.to_bits(), (2 * RUN).to_bits(), (RUN - 1).to_bits());
    rig.run(&[Instruction::Scalar(Scalar { b, out, count, code, ..Scalar::default() })])?;
    rig.compare_scalars(2 * RUN, RUN).map_err(|difference| format!("{code:?}: {difference}, of {operands:?}"))
}

#[test]
fn scalar_operations_round_as_core_does() {
    let mut rig = Rig::small(1);
    for &code in &ScalarCode::ALL[..8] {
        (0..100).try_for_each(|_| scalar_round(&mut rig, code)).unwrap();
    }
}

#[test]
fn every_exponent_makes_the_right_gain_and_term() {
    let (mut rig, width) = (Rig::small(2), SMALL.width());
    let (out, rows, counted) = (PAGE.to_bits(), 15.into(), 15.into());
    let map = Vector { out, rows, counted, ..Vector::default() };
    for exponent in (-101..=101).chain((-18..=17).cycle().take(300)) {
        let scalars: Vec<f32> = (0..width).map(|_| rig.random.scalar_near(exponent)).collect();
        rig.write_scalars(0, &scalars);
        rig.scramble_lines(0, 16);
        let program = [
            stage(0, width, Stage { factor: true, ..Stage::default() }),
            stage(0, width, Stage { term: true, ..Stage::default() }),
            Instruction::Vector(Vector { factor_staged: true, ..map }),
            Instruction::Vector(Vector { term_staged: true, out: out + 16, ..map }),
        ];
        rig.run(&program).and(rig.compare_lines(PAGE, 32)).unwrap();
    }
}

#[test]
fn the_longest_sums_of_the_most_extreme_words_are_exact() {
    let mut rig = Rig::small(3);
    let line = vec![i16::MIN, i16::MAX, -1, i16::MIN + 1];
    rig.write_lines(Opcode::WriteLines, 0, vec![line.clone(); MAX_DEPTH]);
    rig.write_lines(Opcode::WriteLines, PAGE, vec![line; MAX_DEPTH]);
    let flags = Product { transposed: true, counted: 15.into(), ..Product::default() };
    let gram = |flags| Instruction::Product(product(&SMALL, [0, PAGE, 2 * PAGE], 4, MAX_DEPTH, flags));
    let scale = stage(0, 1, Stage { scale: true, ..Stage::default() });
    for shift in [-3, 0, 11, 12, 26, 27, 28, 32, 42, 43, 44, 47, 60] {
        rig.write_scalars(0, &[0.5f32.powi(shift)]);
        rig.run(&[scale, gram(flags)]).and(rig.compare_lines(2 * PAGE, 4)).unwrap();
    }
    rig.run(&[gram(Product { raw: true, ..flags })])
        .and(rig.compare_lines(2 * PAGE, 4 * SUM_SLICES))
        .unwrap();

    let sum = Vector { reduce: true, rows: (MAX_DEPTH - 1).to_bits(), ..Vector::default() };
    for (reduction, code) in [
        (sum, ScalarCode::CollectSum),
        (Vector { reads_b: true, factor_is_b: true, ..sum }, ScalarCode::CollectSum),
        (Vector { larger: true, ..sum }, ScalarCode::CollectWord),
    ] {
        let collect = Instruction::Scalar(Scalar { code, count: 3.into(), ..Scalar::default() });
        rig.run(&[Instruction::Vector(reduction), collect]).and(rig.compare_scalars(0, 4)).unwrap();
    }
}
