//! The training core: the accelerator as the boards hold it, without their link.

use super::bench::Vectors;
use super::{Files, SHORTEST_PAGE, Style, enumerators, fill};
use crate::plan::{Panel, Plan};
use crate::selftest::SelfTest;
use gradless_core::backend::{Backend, Cpu};
use gradless_core::program::Slot;
use gradless_core::{Error, Result};
use gradless_hdl::isa::{Counter, IDENTITY_WORDS, Opcode};
use gradless_hdl::{Accelerator, Config};

/// A training core of given sizes.
pub struct Trainer(Config);

impl Trainer {
    /// A core whose every page holds a matrix of `rows` by `cols`.
    pub fn new(lanes: usize, rows: usize, cols: usize) -> Result<Self> {
        let usual = Config::trainer(lanes).map_err(Error::Invalid)?;
        let lines = rows.saturating_mul(cols.div_ceil(usual.width())).max(SHORTEST_PAGE);
        let sized = |page_lines| Config { page_lines, ..usual }.checked().ok();
        lines
            .checked_next_power_of_two()
            .filter(|&lines| lines <= 1 << 16)
            .and_then(sized)
            .map(Self)
            .ok_or_else(|| {
                Error::Invalid(format!(
                    "a matrix of {rows} x {cols} is too large for a page of a core of {lanes} lanes"
                ))
            })
    }

    /// Its sizes.
    pub fn config(&self) -> Config {
        self.0
    }

    /// Its Verilog, header and test bench.
    pub fn files(&self, style: Style) -> Result<Files> {
        let config = &self.0;
        let values: [(_, &dyn ToString); 10] = [
            ("lanes", &config.lanes),
            ("width", &config.width()),
            ("pages", &config.pages),
            ("page_lines", &config.page_lines),
            ("scalars", &config.scalars),
            ("slots", &config.slots),
            ("identity_words", &IDENTITY_WORDS),
            ("identity", &config.identity().map(|word| format!("{word:#010x}u")).join(", ")),
            ("opcodes", &enumerators("", Opcode::ALL)),
            ("counters", &enumerators("COUNT_", Counter::ALL)),
        ];
        let header = fill(include_str!("templates/trainer.h"), &values);
        Ok(style.files(&Accelerator::design(config, &style.inner_name()), &header, &self.vectors()?.bench()))
    }

    /// The identity, then the self-test.
    fn vectors(&self) -> Result<Vectors> {
        let test = SelfTest::new(self.0.width());
        let plan = Plan::new(&test.program, &self.0)?;
        let mut vectors = Vectors::default();
        vectors.cycles = plan.cost(test.routine).cycles as usize;
        vectors.send(Opcode::Status.command(0, IDENTITY_WORDS, 0));
        vectors.expect(self.0.identity());
        vectors.send(plan.setup_commands()?);
        for (id, words) in &test.inputs {
            for panel in plan.panels(Slot::Matrix(*id)) {
                let mut commands = panel.write_command().to_vec();
                panel.pack(words.view(), &mut commands);
                vectors.send(commands);
            }
        }
        vectors.send(plan.run_commands(test.routine));
        let results = test.results(Cpu::new(1).load(&test.program)?.as_mut())?;
        for (&(_, slot), words) in test.outputs.iter().zip(results) {
            for panel in plan.panels(slot) {
                let mut reply = Vec::new();
                panel.pack(words.view(), &mut reply);
                vectors.send(panel.read_command());
                vectors.expect_bits(reply.into_iter().zip(defined_bits(panel).cycle()));
            }
        }
        Ok(vectors)
    }
}

/// A mask for each word of a row: an odd row leaves its last half undefined.
fn defined_bits(panel: &Panel) -> impl Iterator<Item = u32> + Clone {
    let cols = panel.cols.len();
    (0..panel.row_words()).map(move |word| if 2 * word + 1 < cols { !0 } else { 0xffff })
}
