//! Seeded words, scalars and instructions, rich in awkward values and sizes.

use crate::schedule::Footprint;
use gradless_core::arith::scalar::{LARGEST, SMALLEST, confine};
use gradless_hdl::Config;
use gradless_hdl::isa::timing::tile_period;
use gradless_hdl::isa::{Instruction, Product, Scalar, ScalarCode, Stage, Vector};
use gradless_hdl::prelude::ToBits;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

/// Instructions crowd into this many entries of each memory, so that they depend on each other.
pub const CROWD: usize = 24;

/// A product of `rows` by `depth` whose operands and result are at the given lines.
pub fn product(
    config: &Config,
    [a, b, out]: [usize; 3],
    rows: usize,
    depth: usize,
    flags: Product,
) -> Product {
    let jump = if flags.transposed { 1 } else { rows.wrapping_sub(config.width() - 1) as u16 };
    Product {
        a: a.to_bits(),
        jump: jump.to_bits(),
        b: b.to_bits(),
        out: out.to_bits(),
        tiles: (rows.div_ceil(config.rows()) - 1).to_bits(),
        depth: (depth - 1).to_bits(),
        period: (tile_period(config, depth, flags.transposed, flags.raw) - 2).to_bits(),
        tail: ((2 << ((rows - 1) % config.rows())) - 1).into(),
        ..flags
    }
}

pub struct Random {
    config: Config,
    pub source: Pcg32,
}

impl Random {
    pub fn new(config: Config, seed: u64) -> Self {
        Self { config, source: Pcg32::seed_from_u64(seed) }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.source.random_range(0..limit)
    }

    fn one_in(&mut self, cases: usize) -> bool {
        self.below(cases) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.source).unwrap()
    }

    pub fn word(&mut self) -> i16 {
        match self.below(4) {
            0 => self.pick(&[i16::MIN, i16::MIN + 1, -1, 0, 1, i16::MAX - 1, i16::MAX]),
            1 => self.source.random(),
            _ => self.source.random::<i16>() >> self.below(16),
        }
    }

    pub fn lines(&mut self, count: usize) -> Vec<Vec<i16>> {
        (0..count).map(|_| (0..self.config.width()).map(|_| self.word()).collect()).collect()
    }

    /// A scalar near 2^exponent, often with runs of equal bits, which make ties and long carries.
    pub fn scalar_near(&mut self, exponent: i32) -> f32 {
        let bits = self.source.random::<u32>() >> 9;
        let run = (1 << self.below(24)) - 1;
        let fraction = self.pick(&[bits, bits, bits & !run, bits | run, bits & run, run ^ 0x7f_ffff]);
        let sign = u32::from(self.one_in(2)) << 31;
        confine(f32::from_bits(sign | ((exponent + 127).clamp(1, 254) as u32) << 23 | fraction))
    }

    /// Mostly of a size that makes a useful gain, term or scale.
    pub fn scalar(&mut self) -> f32 {
        let exponents = match self.below(10) {
            0 => {
                return self
                    .pick(&[0.0, 1.0, -1.0, 0.5, -0.5, SMALLEST, -SMALLEST, LARGEST, -LARGEST, -32768.0]);
            }
            1 => -101..=101,
            2 => -50..=17,
            3..6 => -3..=3,
            _ => -20..=15,
        };
        let exponent = self.source.random_range(exponents);
        self.scalar_near(exponent)
    }

    fn size(&mut self, most: usize) -> usize {
        let (width, any) = (self.config.width(), 1 + self.below(most));
        self.pick(&[1, 2, width - 1, width, width + 1, 2 * width + 1, any, any, any]).min(most)
    }

    /// Now and then just before the next page, so that an operand runs into it.
    fn line(&mut self) -> usize {
        let offset =
            if self.one_in(8) { self.config.page_lines - 1 - self.below(4) } else { self.below(CROWD) };
        self.below(self.config.pages) * self.config.page_lines + offset
    }

    fn counted(&mut self) -> u16 {
        self.source.random::<u16>() >> (16 - self.config.width())
    }

    fn product(&mut self) -> Instruction {
        let (transposed, raw) = (self.one_in(2), self.one_in(5));
        let upper = transposed && self.config.rows() < self.config.width() && self.one_in(3);
        let most = if upper {
            self.config.rows()
        } else if transposed {
            self.config.width()
        } else {
            20
        };
        let flags = Product {
            transposed,
            upper,
            raw,
            biased: !raw && self.one_in(2),
            bias: self.line().to_bits(),
            counted: self.counted().to_bits(),
            ..Product::default()
        };
        let lines = [self.line(), self.line(), self.line()];
        let (rows, depth) = (self.size(most), self.size(50));
        Instruction::Product(product(&self.config, lines, rows, depth, flags))
    }

    fn operands(&mut self) -> Vector {
        let (a, b, out) = (self.line(), self.line(), self.line());
        Vector {
            a: a.to_bits(),
            b: self.pick(&[a, b, b, b]).to_bits(),
            out: self.pick(&[a, out, out, out]).to_bits(),
            rows: (self.size(40) - 1).to_bits(),
            ..Vector::default()
        }
    }

    fn map(&mut self) -> Instruction {
        let (factor, term, merge, test) = (self.below(3), self.below(3), self.below(4), self.below(8));
        let keep = self.one_in(2);
        Instruction::Vector(Vector {
            shift: if self.one_in(2) { self.below(31) } else { 0 }.to_bits(),
            counted: self.counted().to_bits(),
            reads_b: factor == 1 || term == 1 || test == 1,
            factor_staged: factor == 0,
            factor_is_b: factor == 1,
            term_staged: term == 0,
            term_is_b: term == 1,
            larger: merge == 0,
            smaller: merge == 1,
            test_a: test == 0,
            test_b: test == 1,
            keep,
            ..self.operands()
        })
    }

    fn reduction(&mut self, larger: bool) -> Instruction {
        let dot = !larger && !self.one_in(3);
        Instruction::Vector(Vector {
            reduce: true,
            larger,
            reads_b: dot,
            factor_is_b: dot,
            ..self.operands()
        })
    }

    fn stage(&mut self) -> Instruction {
        let (kind, count) = (self.below(3), self.size(self.config.width()));
        Instruction::Stage(Stage {
            address: self.below(4 * CROWD).to_bits(),
            count: if kind == 2 { 0 } else { count - 1 }.to_bits(),
            factor: kind == 0,
            term: kind == 1,
            scale: kind == 2,
        })
    }

    fn scalars(&mut self, code: ScalarCode, most: usize) -> Instruction {
        Instruction::Scalar(Scalar {
            a: self.below(4 * CROWD).to_bits(),
            b: self.below(4 * CROWD).to_bits(),
            out: self.below(2 * CROWD).to_bits(),
            count: (self.size(most) - 1).to_bits(),
            code,
            a_single: self.one_in(4),
            b_single: self.one_in(4),
            magnitudes: self.one_in(4),
        })
    }

    /// At least `length` instructions for all units, which begin by staging all that they use.
    pub fn program(&mut self, length: usize) -> Vec<Instruction> {
        let mut program = vec![
            Instruction::Stage(Stage { factor: true, scale: true, ..Stage::default() }),
            Instruction::Stage(Stage { term: true, ..Stage::default() }),
        ];
        let mut collect = None;
        while program.len() < length {
            let (code, larger) = (self.pick(&ScalarCode::ALL[..8]), self.one_in(3));
            let instruction = match self.below(12) {
                0..3 => self.product(),
                3..6 => self.map(),
                6..8 => self.stage(),
                8 => self.reduction(larger),
                _ => match collect.take() {
                    Some(collect) => self.scalars(collect, self.config.width()),
                    None => self.scalars(code, 40),
                },
            };
            if Footprint::of(&self.config, &instruction).is_sound(&self.config) {
                if matches!(instruction, Instruction::Vector(Vector { reduce: true, .. })) {
                    collect = Some(if larger { ScalarCode::CollectWord } else { ScalarCode::CollectSum });
                }
                program.push(instruction);
            }
        }
        program
    }
}
