//! Tasks: an instruction and those that serve it, with everything they touch and when.
//!
//! This file is the planner's reading of [`gradless_hdl::isa::timing`]. Times count from the cycle
//! that starts a task's main instruction.

use std::ops::Range;

use gradless_hdl::Config;
use gradless_hdl::isa::timing::{self, FIRST_READ, SCALAR_READ, SCALAR_WRITE, STAGED};
use gradless_hdl::isa::{self, Instruction, SUM_SLICES, ScalarCode, Unit};
use gradless_hdl::prelude::ToBits;

use super::layout::{Memory, Span};
use super::step::HostWork;

/// A moment, or a distance between two.
pub(super) type Cycle = i64;

/// What an access is to its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Out,
    A,
    /// The second and last panel of an untransposed `A`, which may lie anywhere.
    NextA,
    B,
    Bias,
    Scale,
    Factor,
    Term,
}

impl Role {
    /// Roles with the same port take turns, so they may share a page.
    fn port(self) -> Self {
        match self {
            Self::NextA => Self::A,
            Self::Bias => Self::B,
            other => other,
        }
    }
}

/// Row `i` is first touched at `first + i / group * period + i % group`, and last `linger` later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pace {
    first: Cycle,
    group: usize,
    period: usize,
    pub linger: Cycle,
}

impl Pace {
    fn steady(first: usize) -> Self {
        Self { first: first as Cycle, group: 1, period: 1, linger: 0 }
    }

    fn lingering(self, cycles: usize) -> Self {
        Self { linger: cycles as Cycle, ..self }
    }

    /// When a row is first touched.
    pub fn at(&self, row: usize) -> Cycle {
        let since = if self.group == 1 { row } else { row / self.group * self.period + row % self.group };
        self.first + since as Cycle
    }
}

/// A task's use of part of a block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub role: Role,
    pub span: Span,
    pub pace: Pace,
}

impl Access {
    pub fn writes(&self) -> bool {
        self.role == Role::Out
    }

    /// From its first touch to past its last.
    pub fn cycles(&self) -> Range<Cycle> {
        self.pace.first..self.pace.at(self.span.rows - 1) + self.pace.linger + 1
    }

    /// Whether two accesses of one task must lie on different pages.
    pub fn excludes(&self, other: &Self) -> bool {
        let same_lines = self.span == other.span && self.pace == other.pace;
        let on_pages = self.span.memory == Memory::Lines && other.span.memory == Memory::Lines;
        on_pages && self.role.port() != other.role.port() && !same_lines
    }
}

/// Something that serves one task at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Resource {
    Matrix,
    Vector,
    Scalar,
    Dispatcher,
    /// With the registers that it fills.
    Stager,
    /// The array's path to memory.
    Drain,
    /// The vector unit's accumulators.
    Reducer,
    /// The registers from which reductions are collected.
    Reduced,
}

impl Resource {
    pub const COUNT: usize = Self::Reduced as usize + 1;
}

/// A resource, and when a task holds it.
pub(super) type Claim = (Resource, Range<Cycle>);

/// A task's main instruction, without its addresses.
#[derive(Clone, Debug)]
pub(super) enum Work {
    Product(isa::Product),
    /// A reduction is followed by the scalar instruction that collects it.
    Vector(isa::Vector),
    Scalar(isa::Scalar),
    Host(HostWork),
}

/// The unit of scheduling.
#[derive(Clone, Debug)]
pub(super) struct Task {
    pub work: Work,
    pub accesses: Vec<Access>,
    /// The first is that of the unit which does the work.
    pub claims: Vec<Claim>,
    /// The array's multiplications that belong to a product of the program.
    pub multiplications: u64,
}

/// One panel of a product.
pub(super) struct Product {
    pub a: Span,
    pub next_a: Option<Span>,
    /// Whether the columns of `a` become rows of the result.
    pub transposed: bool,
    pub b: Span,
    pub bias: Option<Span>,
    /// With none, the sums are stored exactly.
    pub scale: Option<Span>,
    pub out: Span,
    /// How many columns count their saturations.
    pub counted: usize,
}

/// The operands of a vector instruction. Where `out` is scalars, it reduces.
pub(super) struct Operands {
    pub a: Span,
    pub b: Option<Span>,
    pub factor: Option<Span>,
    pub term: Option<Span>,
    pub out: Span,
}

/// The lowest `count` bits.
pub(super) fn mask(count: usize) -> usize {
    (1 << count) - 1
}

impl Task {
    fn new(work: Work, unit: Unit, resource: Resource, cycles: usize) -> Self {
        let claims =
            vec![(resource, 0..cycles as Cycle), (Resource::Dispatcher, 1 - unit.slots() as Cycle..1)];
        Self { work, accesses: Vec::with_capacity(4), claims, multiplications: 0 }
    }

    fn touch(&mut self, role: Role, span: impl Into<Option<Span>>, pace: Pace) {
        self.accesses.extend(span.into().map(|span| Access { role, span, pace }));
    }

    /// Stages scalars by an instruction at `start`.
    fn stage(&mut self, role: Role, span: Span, start: Cycle) {
        self.claims.push((Resource::Dispatcher, start..start + 1));
        self.touch(role, span, Pace { first: start + SCALAR_READ as Cycle, ..Pace::steady(0) });
    }

    pub fn product(config: &Config, product: Product) -> Self {
        let Product { a, next_a, transposed, b, bias, scale, out, counted } = product;
        let (raw, depth, group) = (scale.is_none(), b.rows, config.rows());
        let slices = if raw { SUM_SLICES } else { 1 };
        let rows = out.rows / slices;
        let (tiles, period) = (rows.div_ceil(group), timing::tile_period(config, depth, transposed, raw));
        let instruction = isa::Product {
            tiles: (tiles - 1).to_bits(),
            depth: (depth - 1).to_bits(),
            period: (period - 2).to_bits(),
            tail: mask(rows - (tiles - 1) * group).to_bits(),
            counted: mask(counted).to_bits(),
            transposed,
            biased: bias.is_some(),
            raw,
            ..Default::default()
        };
        let mut task = Self::new(Work::Product(instruction), Unit::Product, Resource::Matrix, tiles * period);

        let last_tile = (tiles - 1) * period;
        let every_tile = |first| Pace::steady(first).lingering(last_tile);
        let by_tiles = |first, group| Pace { group, period, ..Pace::steady(first) };
        let stored = FIRST_READ + depth + timing::PRODUCT_WRITE;
        task.touch(Role::Out, out, by_tiles(stored, slices * group).lingering((slices - 1) * group));
        if transposed {
            task.touch(Role::A, a, every_tile(FIRST_READ));
        } else {
            task.touch(Role::A, a, by_tiles(FIRST_READ, group).lingering((a.panels - 1) * config.width()));
            task.touch(Role::NextA, next_a, by_tiles(FIRST_READ + config.width(), group));
        }
        task.touch(Role::B, b, every_tile(FIRST_READ));
        task.touch(Role::Bias, bias, every_tile(FIRST_READ + depth));
        task.claims.push((Resource::Drain, stored as Cycle..(stored + last_tile + slices * group) as Cycle));
        if let Some(scale) = scale {
            // It arrives in the last cycle before it is taken, so no other scale comes between.
            let start = -(STAGED as Cycle) - 1;
            task.stage(Role::Scale, scale, start);
            task.claims.push((Resource::Stager, start..start + 1));
        }
        task
    }

    /// `flags` says all but what follows from the operands.
    pub fn vector(flags: isa::Vector, Operands { a, b, factor, term, out }: Operands) -> Self {
        let (rows, reduce) = (a.rows, out.memory == Memory::Scalars);
        let instruction = isa::Vector {
            rows: (rows - 1).to_bits(),
            reads_b: b.is_some(),
            factor_staged: factor.is_some(),
            term_staged: term.is_some(),
            reduce,
            ..flags
        };
        let mut task = Self::new(Work::Vector(instruction), Unit::Vector, Resource::Vector, rows);
        if reduce {
            task.claims.push((Resource::Reducer, 0..rows as Cycle + 1));
            task.touch(Role::Out, out, Pace::steady(Self::collects_after(rows) + SCALAR_WRITE));
        } else {
            task.touch(Role::Out, out, Pace::steady(FIRST_READ + timing::VECTOR_WRITE));
        }
        task.touch(Role::A, a, Pace::steady(FIRST_READ));
        task.touch(Role::B, b, Pace::steady(FIRST_READ));

        let taken = timing::VECTOR_TAKES as Cycle - STAGED as Cycle;
        let mut start = taken;
        for (role, span) in [(Role::Factor, factor), (Role::Term, term)] {
            if let Some(span) = span {
                start = (start - span.rows as Cycle).min(-(Unit::Vector.slots() as Cycle));
                task.stage(role, span, start);
            }
        }
        if start < taken {
            task.claims.push((Resource::Stager, start..taken + 1));
        }
        task
    }

    /// A copy of one panel.
    pub fn copy(a: Span, out: Span) -> Self {
        Self::vector(isa::Vector::default(), Operands { a, b: None, factor: None, term: None, out })
    }

    /// An operand of one scalar serves every element.
    pub fn scalar(code: ScalarCode, magnitudes: bool, [a, b, out]: [Span; 3]) -> Self {
        let instruction = isa::Scalar {
            count: (out.rows - 1).to_bits(),
            code,
            a_single: a.rows == 1,
            b_single: b.rows == 1,
            magnitudes,
            ..Default::default()
        };
        let mut task = Self::new(Work::Scalar(instruction), Unit::Scalar, Resource::Scalar, out.rows);
        task.touch(Role::Out, out, Pace::steady(SCALAR_WRITE));
        task.touch(Role::A, a, Pace::steady(SCALAR_READ).lingering(out.rows - a.rows));
        task.touch(Role::B, b, Pace::steady(SCALAR_READ).lingering(out.rows - b.rows));
        task
    }

    /// Work for the host, on its own copies of whole blocks.
    pub fn host(work: HostWork, reads: Vec<Span>, writes: Vec<Span>) -> Self {
        let mut task = Self { work: Work::Host(work), accesses: vec![], claims: vec![], multiplications: 0 };
        reads.into_iter().for_each(|span| task.touch(Role::A, span, Pace::steady(0)));
        writes.into_iter().for_each(|span| task.touch(Role::Out, span, Pace::steady(0)));
        task
    }

    /// The least distance from a reduction to the instruction that collects it.
    pub fn collects_after(rows: usize) -> usize {
        timing::REDUCED + rows + 1 - timing::COLLECTS
    }

    /// The unit that does the work.
    pub fn unit(&self) -> Resource {
        self.claims[0].0
    }

    /// How long that unit works.
    pub fn cycles(&self) -> Cycle {
        self.claims[0].1.end
    }

    pub fn is_on_host(&self) -> bool {
        matches!(self.work, Work::Host(_))
    }

    /// Whether it leaves sums or maxima for the scalar unit.
    pub fn reduces(&self) -> bool {
        matches!(&self.work, Work::Vector(vector) if vector.reduce)
    }

    /// Whether what it does not write of its output's lines stays.
    pub fn keeps(&self) -> bool {
        matches!(&self.work, Work::Vector(vector) if vector.keep)
    }

    /// The slots of program memory that it fills.
    pub fn slots(&self) -> usize {
        let dispatches = self.claims.iter().filter(|claim| claim.0 == Resource::Dispatcher);
        dispatches.map(|(_, cycles)| (cycles.end - cycles.start) as usize).sum::<usize>()
            + usize::from(self.reduces())
    }

    /// Its instructions and their times, given each access's address. A reduction is collected
    /// `slip` cycles later than it could be.
    pub fn instructions(&self, width: usize, addresses: &[usize], slip: Cycle) -> Vec<(Cycle, Instruction)> {
        let find = |role| self.accesses.iter().position(|access| access.role == role);
        let at = |role| find(role).map_or(0, |index| addresses[index]);
        let (a, b, out) = (at(Role::A), at(Role::B), at(Role::Out));
        let span = |role| self.accesses[find(role).expect("every task reads and writes")].span;

        let mut instructions = Vec::new();
        for (&Access { role, span, pace }, &address) in self.accesses.iter().zip(addresses) {
            let (factor, term, scale) = (role == Role::Factor, role == Role::Term, role == Role::Scale);
            if factor || term || scale {
                let (address, count) = (address.to_bits(), (span.rows - 1).to_bits());
                let stage = isa::Stage { address, count, factor, term, scale };
                instructions.push((pace.first - SCALAR_READ as Cycle, Instruction::Stage(stage)));
            }
        }
        let main = match self.work {
            Work::Product(product) => {
                let next = find(Role::NextA).map_or(a + span(Role::A).stride, |index| addresses[index]);
                let jump = if product.transposed { 1 } else { next.wrapping_sub(a + width - 1) };
                let [a, b, bias, out, jump] =
                    [a, b, at(Role::Bias), out, jump].map(|at| (at as u16).to_bits());
                Instruction::Product(isa::Product { a, b, bias, out, jump, ..product })
            }
            Work::Vector(vector) => {
                if vector.reduce {
                    let code = if vector.larger { ScalarCode::CollectWord } else { ScalarCode::CollectSum };
                    let (out, count) = (out.to_bits(), (span(Role::Out).rows - 1).to_bits());
                    let collect = isa::Scalar { out, count, code, ..Default::default() };
                    let time = Self::collects_after(span(Role::A).rows) as Cycle + slip;
                    instructions.push((time, Instruction::Scalar(collect)));
                }
                Instruction::Vector(isa::Vector {
                    a: a.to_bits(),
                    b: b.to_bits(),
                    out: out.to_bits(),
                    ..vector
                })
            }
            Work::Scalar(scalar) => Instruction::Scalar(isa::Scalar {
                a: a.to_bits(),
                b: b.to_bits(),
                out: out.to_bits(),
                ..scalar
            }),
            Work::Host(_) => unreachable!("the host's work is not scheduled"),
        };
        instructions.push((0, main));
        instructions
    }
}
