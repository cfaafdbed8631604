//! Room for tables of rows in the lines that no routine uses, so that each row is sent once.

use gradless_core::program::{MatrixId, Program, RoutineId};

use super::{Cost, Plan, search};

/// An input, and how many rows its table has.
pub type TableSize = (MatrixId, usize);

impl Plan {
    /// The bytes that a run saves if `input` is gathered on the chip, at a word for each line.
    fn saving(&self, input: MatrixId) -> u64 {
        self.homes[input.0].iter().map(|panel| 4 * (panel.words() - panel.rows.len()) as u64).sum()
    }

    /// The lines that a table takes, if keeping it saves anything.
    pub(crate) fn table_lines(&self, (input, rows): TableSize) -> Option<usize> {
        let panels = self.arrays[input.0].cols.div_ceil(self.config.width());
        (self.saving(input) > 0).then_some(rows * panels)
    }

    /// Whether the spare lines hold all those of `tables` that are worth keeping.
    pub fn holds(&self, tables: &[TableSize]) -> bool {
        self.lines_for(tables) <= self.spare_lines.len()
    }

    fn lines_for(&self, tables: &[TableSize]) -> usize {
        tables.iter().filter_map(|&table| self.table_lines(table)).sum()
    }

    /// A plan of the same `program` that holds `tables`. A tighter plan takes more cycles, so there is
    /// one only if the link saves as many, and none if this plan will do.
    pub fn with_room_for(
        &self,
        program: &Program,
        tables: &[TableSize],
        cycles_per_byte: f64,
    ) -> Option<Self> {
        if self.holds(tables) || !self.costs().all(|cost| cost.data_resident) {
            return None;
        }
        let other = search::plan_sparing(program, &self.config, self.lines_for(tables)).ok()??;
        let saved = tables.iter().map(|&(input, _)| self.saving(input)).sum::<u64>() as f64;
        let cycles = |plan: &Self| {
            plan.costs()
                .map(|cost| cost.cycles as f64 + cost.bytes_sent as f64 * cycles_per_byte)
                .sum::<f64>()
        };
        (cycles(&other) <= cycles(self) + saved * cycles_per_byte).then_some(other)
    }

    /// What a routine costs where the inputs `gathered` come from tables on the chip. Unlike a feed,
    /// a copy waits for the run before.
    pub fn cost_gathering(&self, routine: RoutineId, gathered: impl IntoIterator<Item = MatrixId>) -> Cost {
        let (mut cost, uses) = (self.cost(routine), &self.routines[routine.0].uses);
        for input in gathered.into_iter().filter(|input| uses.contains(&input.0) && self.saving(*input) > 0) {
            let lines: u64 = self.homes[input.0].iter().map(|panel| panel.rows.len() as u64).sum();
            cost.bytes_sent -= self.saving(input);
            cost.cycles += lines;
        }
        cost
    }
}
