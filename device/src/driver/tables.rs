//! Keeps stable tables in the lines that a plan leaves spare, so that their rows are sent once.

use std::collections::BTreeMap;

use gradless_core::program::MatrixId;
use gradless_hdl::isa::Opcode;
use ndarray::{Array2, ArrayView2};

use crate::plan::{ArrayId, Panel, Plan, TableSize};

/// The most rows that one command writes.
const RUN_ROWS: usize = 1024;

struct Table {
    words: Array2<i16>,
    /// Its lines on the chip, for one panel of columns after another.
    lines: Option<Vec<usize>>,
    /// The rows that its input now holds, unless that was written since.
    rows: Option<Vec<u32>>,
}

/// The tables that are small enough for the chip, by the input that each fills.
#[derive(Default)]
pub(super) struct Tables {
    tables: BTreeMap<ArrayId, Table>,
    /// How many spare lines they have taken.
    taken: usize,
}

impl Tables {
    /// Notes that an input holds these rows of a stable table.
    pub fn gather(&mut self, plan: &Plan, input: ArrayId, words: ArrayView2<i16>, rows: &[u32]) {
        if plan.table_lines((MatrixId(input), words.nrows())).is_some_and(|lines| lines < plan.config.lines())
        {
            let new = || Table { words: words.to_owned(), lines: None, rows: None };
            self.tables.entry(input).or_insert_with(new).rows = Some(rows.to_vec());
        }
    }

    /// Notes that an input is written from elsewhere.
    pub fn overwrite(&mut self, input: ArrayId) {
        self.tables.entry(input).and_modify(|table| table.rows = None);
    }

    /// Their sizes, the largest first.
    pub fn sizes(&self) -> Vec<TableSize> {
        let mut tables: Vec<_> = self.tables.iter().collect();
        tables.sort_by_key(|(_, table)| std::cmp::Reverse(table.words.len()));
        tables.into_iter().map(|(&input, table)| (MatrixId(input), table.words.nrows())).collect()
    }

    /// Sends those that are not on the chip and have room there.
    pub fn send(&mut self, plan: &Plan, queue: &mut Vec<u32>) {
        for (&input, table) in self.tables.iter_mut().filter(|(_, table)| table.lines.is_none()) {
            let (rows, spare) = (table.words.nrows(), &plan.spare_lines[self.taken..]);
            let Some(lines) = plan.table_lines((MatrixId(input), rows)).and_then(|len| spare.get(..len))
            else {
                continue;
            };
            let panels = plan.homes[input].iter().filter(|panel| panel.rows.start == 0);
            panels.zip(lines.chunks(rows)).for_each(|(home, lines)| write(&table.words, home, lines, queue));
            self.taken += lines.len();
            table.lines = Some(lines.to_vec());
        }
    }

    /// Notes that another program has had the chip.
    pub fn move_out(&mut self) {
        self.tables.values_mut().for_each(|table| table.lines = None);
        self.taken = 0;
    }

    /// The inputs that are gathered on the chip.
    pub fn gathered(&self) -> impl Iterator<Item = MatrixId> {
        let kept = self.tables.iter().filter(|(_, table)| table.lines.is_some() && table.rows.is_some());
        kept.map(|(&input, _)| MatrixId(input))
    }

    /// Appends the commands that gather an input on the chip, if it can be.
    pub fn copy(&self, plan: &Plan, input: ArrayId, commands: &mut Vec<u32>) -> bool {
        let Some(Table { words, lines: Some(lines), rows: Some(rows) }) = self.tables.get(&input) else {
            return false;
        };
        for panel in &plan.homes[input] {
            let lines = &lines[panel.cols.start / plan.config.width() * words.nrows()..];
            commands.extend(Opcode::CopyLines.command(0, panel.rows.len(), 0));
            let copies = rows[panel.rows.clone()].iter().zip(panel.address..);
            commands.extend(copies.map(|(&row, to)| (lines[row as usize] | to << 16) as u32));
        }
        true
    }
}

fn write(table: &Array2<i16>, home: &Panel, lines: &[usize], queue: &mut Vec<u32>) {
    let mut row = 0;
    for run in lines.chunk_by(|line, next| line + 1 == *next).flat_map(|run| run.chunks(RUN_ROWS)) {
        let panel = Panel { address: run[0], rows: row..row + run.len(), ..home.clone() };
        queue.extend(panel.write_command());
        panel.pack(table.view(), queue);
        row += run.len();
    }
}
