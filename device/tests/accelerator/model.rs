//! What each instruction means, in core's arithmetic and with no notion of time.

use gradless_core::arith::scalar::{ScalarOp, from_real};
use gradless_core::arith::word::{Gain, at_rail, from_scalar, product_shift, round_shift, saturate};
use gradless_hdl::Config;
use gradless_hdl::isa::{Instruction, Product, SUM_SLICES, Scalar, ScalarCode, Stage, Vector};

/// Everything that a program can change.
pub struct Model {
    config: Config,
    pub lines: Vec<Vec<i16>>,
    pub scalars: Vec<f32>,
    pub saturations: u64,
    factors: Vec<f32>,
    terms: Vec<f32>,
    scale: f32,
    reductions: Vec<i64>,
}

/// The rows of a product's tile.
pub fn tile_rows(config: &Config, product: &Product, tile: usize) -> usize {
    if tile == product.tiles.index() { product.tail.index().count_ones() as usize } else { config.rows() }
}

/// The line and the lane of `A[row, term]`.
pub fn place_in_a(config: &Config, product: &Product, row: usize, term: usize) -> (usize, usize) {
    let (a, width) = (product.a.index(), config.width());
    if product.transposed {
        return (a + term, row + usize::from(product.upper) * config.rows());
    }
    let between_panels = product.jump.index() + width - 1;
    ((a + term / width * between_panels + row) % (1 << 16), term % width)
}

impl Model {
    pub fn new(config: Config) -> Self {
        let width = config.width();
        Self {
            config,
            lines: vec![vec![0; width]; config.lines()],
            scalars: vec![0.0; config.scalars],
            saturations: 0,
            factors: vec![0.0; width],
            terms: vec![0.0; width],
            scale: 0.0,
            reductions: Vec::new(),
        }
    }

    pub fn execute(&mut self, instruction: &Instruction) {
        match instruction {
            Instruction::Product(product) => self.product(product),
            Instruction::Vector(vector) if vector.reduce => self.reduce(vector),
            Instruction::Vector(vector) => self.map(vector),
            Instruction::Stage(stage) => self.stage(stage),
            Instruction::Scalar(scalar) => self.scalar(scalar),
        }
    }

    fn store(&mut self, line: usize, lane: usize, value: i64, counted: usize) {
        self.lines[line][lane] = saturate(value);
        self.saturations += u64::from(counted >> lane & 1 == 1 && at_rail(saturate(value)));
    }

    fn sum(&self, product: &Product, row: usize, lane: usize) -> i64 {
        let term = |term| {
            let (line, word) = place_in_a(&self.config, product, row, term);
            i64::from(self.lines[line][word]) * i64::from(self.lines[product.b.index() + term][lane])
        };
        (0..=product.depth.index()).map(term).sum()
    }

    fn product(&mut self, product: &Product) {
        let mut out = product.out.index();
        for tile in 0..=product.tiles.index() {
            for slice in 0..if product.raw { SUM_SLICES } else { 1 } {
                for row in 0..tile_rows(&self.config, product, tile) {
                    for lane in 0..self.config.width() {
                        let sum = self.sum(product, tile * self.config.rows() + row, lane);
                        let bias = if product.biased { self.lines[product.bias.index()][lane] } else { 0 };
                        let value = match product.raw {
                            true => ((sum >> (16 * slice)) as i16).into(),
                            false => round_shift(sum, product_shift(self.scale)) + i64::from(bias),
                        };
                        self.store(out, lane, value, product.counted.index());
                    }
                    out += 1;
                }
            }
        }
    }

    fn operands(&self, vector: &Vector, row: usize, lane: usize) -> (i64, i64) {
        let b = if vector.reads_b { self.lines[vector.b.index() + row][lane] } else { 0 };
        (self.lines[vector.a.index() + row][lane].into(), b.into())
    }

    fn reduce(&mut self, vector: &Vector) {
        let column = |lane| {
            let operands = (0..=vector.rows.index()).map(|row| self.operands(vector, row, lane));
            let products = operands.map(|(a, b)| if vector.factor_is_b { a * b } else { a });
            if vector.larger { products.max().unwrap() } else { products.sum() }
        };
        self.reductions = (0..self.config.width()).map(column).collect();
    }

    fn map(&mut self, vector: &Vector) {
        for row in 0..=vector.rows.index() {
            for lane in 0..self.config.width() {
                let (a, b) = self.operands(vector, row, lane);
                let product = match vector.factor_staged {
                    true => Gain::of(self.factors[lane]).apply(a as i16).into(),
                    false => round_shift(if vector.factor_is_b { a * b } else { a }, vector.shift.to_u32()),
                };
                let term = match (vector.term_staged, vector.term_is_b) {
                    (true, _) => from_scalar(self.terms[lane]).into(),
                    (_, true) => b,
                    _ => 0,
                };
                let merged = match (vector.larger, vector.smaller) {
                    (true, _) => product.max(term),
                    (_, true) => product.min(term),
                    _ => product + term,
                };
                let fails = (vector.test_a && a <= 0) || (vector.test_b && b <= 0);
                if !(fails && vector.keep) {
                    let value = if fails { 0 } else { merged };
                    self.store(vector.out.index() + row, lane, value, vector.counted.index());
                }
            }
        }
    }

    fn stage(&mut self, stage: &Stage) {
        let (address, last) = (stage.address.index(), stage.count.index());
        for lane in 0..if last == 0 { self.config.width() } else { last + 1 } {
            let scalar = self.scalars[address + lane.min(last)];
            for (wanted, place) in [
                (stage.factor, &mut self.factors[lane]),
                (stage.term, &mut self.terms[lane]),
                (stage.scale, &mut self.scale),
            ] {
                *place = if wanted { scalar } else { *place };
            }
        }
    }

    fn scalar(&mut self, scalar: &Scalar) {
        use ScalarOp::*;
        for j in 0..=scalar.count.index() {
            let operand = |address: usize, single| {
                let value = self.scalars[if single { address } else { address + j }];
                if scalar.magnitudes { value.abs() } else { value }
            };
            self.scalars[scalar.out.index() + j] = match scalar.code {
                ScalarCode::CollectSum | ScalarCode::CollectWord => {
                    from_real(self.reductions.remove(0) as f64)
                }
                code => [Add, Sub, Mul, Max, Min, Above, Rsqrt, PowerOfTwo][code as usize].fixed(
                    operand(scalar.a.index(), scalar.a_single),
                    operand(scalar.b.index(), scalar.b_single),
                ),
            };
        }
    }
}
