//! The least-squares core: its program, its sizes and its packets.

use super::bench::Vectors;
use super::{Files, SHORTEST_PAGE, Style, enumerators, fill};
use crate::plan::{Panel, Plan, join};
use gradless_core::backend::{Backend, Cpu, Precision};
use gradless_core::lsmr::{Iteration, Resident, ResidentIds};
use gradless_core::program::{Builder, Program, RoutineId, Slot};
use gradless_core::{Error, Result};
use gradless_hdl::Config;
use gradless_hdl::ip::{LsmrCore, Script, Status};
use gradless_hdl::isa::MAX_DEPTH;
use gradless_hdl::verilog::emit;
use ndarray::{Array2, ArrayView1, s};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

/// More than the front end spends on a line besides its words.
const LINE_CYCLES: usize = 16;

/// What one request asks for.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The matrix.
    pub a: Array2<i16>,
    /// The right-hand sides, one a column.
    pub b: Array2<i16>,
    /// In squared words of `a`.
    pub damp_squared: f32,
    /// At least 1.
    pub iterations: u16,
}

fn pairs(row: ArrayView1<i16>) -> Vec<u32> {
    row.to_vec().chunks(2).map(join).collect()
}

impl Problem {
    /// The packet. With `keep` it leaves out the matrix, which must be that of the request before.
    pub fn request(&self, keep: bool) -> Vec<u32> {
        let (rows, cols, sides) = (self.a.nrows() as u32, self.a.ncols() as u32, self.b.ncols() as u32);
        let options = u32::from(self.iterations) | sides << 16 | u32::from(keep) << 31;
        let mut words = vec![rows | cols << 16, options, self.damp_squared.to_bits()];
        for (a, b) in self.a.rows().into_iter().zip(self.b.rows()) {
            words.extend(if keep { Vec::new() } else { pairs(a) });
            words.extend(pairs(b));
        }
        words
    }
}

/// LSMR for the largest problem.
struct Recording {
    program: Program,
    ids: ResidentIds,
    bound: RoutineId,
    solve: Iteration,
}

impl Recording {
    fn new(rows: usize, cols: usize, sides: usize) -> Self {
        let builder = Builder::new(Precision::Fixed);
        let resident = Resident::new(&builder, rows, cols);
        let (bound, solve) = (resident.find_bounds(), resident.least_squares(sides));
        Self { program: builder.program(), ids: resident.ids(), bound, solve }
    }

    /// The core of these sizes, if everything stays on the chip and each panel lies in one piece.
    fn compile(&self, config: Config) -> Option<(Script, [u64; 2])> {
        let Self { program, ids, bound, solve } = self;
        let plan = Plan::new(program, &config.checked().ok()?).ok()?;
        let boot = plan.setup_commands().ok()?;
        let whole = |slot| <&[Panel; 1]>::try_from(plan.panels(slot)).ok().map(|[panel]| panel);
        let shape = program.matrix(ids.a);
        let panels = [ids.a, solve.rhs].into_iter().flat_map(|id| plan.panels(Slot::Matrix(id)));
        let panels = panels.map(|panel| (panel.rows.len() == shape.rows).then_some(panel.address));
        let results = [Slot::Scalars(solve.unit), Slot::Scalars(solve.progress), Slot::Matrix(solve.x)];
        let reads: Option<Vec<_>> =
            results.into_iter().map(|slot| Some(whole(slot)?.read_command())).collect();
        let script = Script {
            config,
            rows: shape.rows,
            cols: shape.cols,
            panels: panels.collect::<Option<_>>()?,
            damp: whole(Slot::Scalars(ids.damp_squared))?.address,
            boot,
            start: [*bound, solve.start].map(|routine| plan.run_commands(routine)).concat(),
            step: plan.run_commands(solve.step),
            finish: reads?.concat(),
        };
        let cycles = |routine| plan.cost(routine).cycles;
        Some((script, [cycles(*bound) + cycles(solve.start), cycles(solve.step)]))
    }
}

/// An LSMR core of given limits.
pub struct Lsmr {
    recording: Recording,
    script: Script,
    cycles: [u64; 2],
}

impl Lsmr {
    /// The core with the least memory that solves for a matrix of up to `rows` by `cols`.
    pub fn new(lanes: usize, rows: usize, cols: usize) -> Result<Self> {
        let roomy = Config::trainer(lanes).map_err(Error::Invalid)?;
        if [rows, cols].iter().any(|side| !(1..=MAX_DEPTH).contains(side)) {
            return Err(Error::Invalid(format!(
                "a core takes 1 to {MAX_DEPTH} rows and columns, not {rows} x {cols}"
            )));
        }
        let recording = Recording::new(rows, cols, roomy.width());
        let least_lines = rows * (cols.div_ceil(roomy.width()) + 2);
        let memories = (SHORTEST_PAGE.ilog2()..=13)
            .flat_map(|log| (5..=16).map(move |pages| Config { pages, page_lines: 1 << log, ..roomy }));
        let mut memories: Vec<_> = memories.filter(|config| config.lines() >= least_lines).collect();
        memories.sort_by_key(|config| (config.block_rams(), config.pages, config.page_lines));
        let mut best =
            memories.into_iter().find_map(|config| recording.compile(config)).ok_or_else(|| {
                Error::Invalid(format!(
                    "a matrix of {rows} x {cols} is too large for a core of {lanes} lanes"
                ))
            })?;
        let halvings: [fn(Config) -> Config; 2] = [
            |config| Config { scalars: config.scalars / 2, ..config },
            |config| Config { slots: config.slots / 2, ..config },
        ];
        for halve in halvings {
            while let Some(smaller) = recording.compile(halve(best.0.config)) {
                best = smaller;
            }
        }
        Ok(Self { recording, script: best.0, cycles: best.1 })
    }

    /// The sizes of its accelerator. It takes [`Config::width`] right-hand sides at once.
    pub fn config(&self) -> Config {
        self.script.config
    }

    /// The cycles of the first iteration, and of each later one.
    pub fn iteration_cycles(&self) -> [u64; 2] {
        self.cycles
    }

    /// What the core answers to `problem`, worked out by the CPU back end.
    pub fn response(&self, problem: &Problem) -> Result<Vec<u32>> {
        let Recording { program, ids, bound, solve } = &self.recording;
        let mut machine = Cpu::new(1).load(program)?;
        for (id, words) in [(ids.a, &problem.a), (solve.rhs, &problem.b)] {
            let mut padded = Array2::zeros((self.script.rows, program.matrix(id).cols));
            padded.slice_mut(s![..words.nrows(), ..words.ncols()]).assign(&words.mapv(f64::from));
            machine.write(id, padded.view())?;
        }
        machine.write_scalars(ids.damp_squared, &[problem.damp_squared.into()])?;
        let steps = (1..problem.iterations).map(|_| solve.step);
        [*bound, solve.start].into_iter().chain(steps).try_for_each(|routine| machine.run(routine))?;

        let (cols, sides) = (problem.a.ncols(), problem.b.ncols());
        let mut words = vec![Status::Solved as u32];
        for id in [solve.unit, solve.progress] {
            words.extend(machine.read_scalars(id)?[..sides].iter().map(|&value| (value as f32).to_bits()));
        }
        let x = machine.read(solve.x)?.mapv(|word| word as i16);
        words.extend(x.slice(s![..cols, ..sides]).rows().into_iter().flat_map(pairs));
        Ok(words)
    }

    /// Its Verilog, header and test bench.
    pub fn files(&self, style: Style) -> Result<Files> {
        let (Script { rows, cols, .. }, sides) = (&self.script, self.config().width());
        let values: [(_, &dyn ToString); 6] = [
            ("rows", rows),
            ("cols", cols),
            ("sides", &sides),
            ("request_words", &(3 + rows * (cols.div_ceil(2) + sides / 2))),
            ("response_words", &(1 + 2 * sides + cols * sides / 2)),
            ("statuses", &enumerators("", Status::ALL)),
        ];
        let header = fill(include_str!("templates/lsmr.h"), &values);
        Ok(style.files(
            &emit(LsmrCore::new(&self.script), &style.inner_name()),
            &header,
            &self.vectors()?.bench(),
        ))
    }

    /// The largest problem, a smaller one, another with its matrix, and a packet cut short.
    fn vectors(&self) -> Result<Vectors> {
        let (&Script { rows, cols, .. }, sides) = (&self.script, self.config().width());
        let mut random = Pcg32::seed_from_u64(1);
        let mut words = |rows, cols| Array2::from_shape_simple_fn((rows, cols), || random.random());
        let largest =
            Problem { a: words(rows, cols), b: words(rows, sides), damp_squared: 0.0, iterations: 2 };
        let (few_rows, few_cols) = (rows.div_ceil(2), cols.min((cols / 2) | 1));
        let smaller =
            Problem { a: words(few_rows, few_cols), b: words(few_rows, 1), damp_squared: 1e8, iterations: 3 };
        let again = Problem { b: words(few_rows, sides - 1), iterations: 1, ..smaller.clone() };

        let mut vectors = Vectors::default();
        for (problem, keep) in [(&largest, false), (&smaller, false), (&again, true)] {
            vectors.send(problem.request(keep));
            vectors.expect(self.response(problem)?);
        }
        vectors.send(largest.request(false).into_iter().take(2));
        vectors.expect([Status::TooShort as u32]);
        let load = rows * (cols.div_ceil(sides) + 1) * (sides / 2 + LINE_CYCLES) + cols * sides;
        vectors.cycles = 3 * (self.script.boot.len() + self.cycles[0] as usize) + load;
        Ok(vectors)
    }
}
