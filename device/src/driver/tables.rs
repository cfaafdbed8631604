//! Keeps stable tables in the lines that a plan leaves spare, so that their rows are sent once.

use std::collections::HashMap;

use gradless_hdl::isa::Opcode;
use ndarray::ArrayView2;

use crate::plan::{ArrayId, Panel, Plan};

/// The tables on the chip.
pub(super) struct Tables {
    spare: Vec<usize>,
    /// For the table of each array: the line of every row, for each of the array's panels. There
    /// are none if it is not kept.
    lines: HashMap<ArrayId, Vec<Vec<usize>>>,
}

impl Tables {
    pub fn new(plan: &Plan) -> Self {
        Self { spare: plan.spare_lines.clone(), lines: HashMap::new() }
    }

    /// The commands that gather `rows` on the chip, if the table is kept. At its first use, the
    /// commands that send it go on `queue`.
    pub fn gather(
        &mut self,
        plan: &Plan,
        array: ArrayId,
        table: ArrayView2<i16>,
        rows: &[u32],
        queue: &mut Vec<u32>,
    ) -> Option<Vec<u32>> {
        let lines = self.lines.entry(array).or_insert_with(|| {
            let lines = reserve(&mut self.spare, plan, &plan.homes[array], table.nrows()).unwrap_or_default();
            plan.homes[array].iter().zip(&lines).for_each(|(panel, lines)| send(table, panel, lines, queue));
            lines
        });
        let mut commands = Vec::new();
        for (panel, lines) in plan.homes[array].iter().zip(&*lines) {
            commands.extend(Opcode::CopyLines.command(0, panel.rows.len(), 0));
            let copies = rows[panel.rows.clone()].iter().zip(panel.address..);
            commands.extend(copies.map(|(&row, to)| (lines[row as usize] | to << 16) as u32));
        }
        (!lines.is_empty()).then_some(commands)
    }
}

/// Takes spare lines for every panel, on other pages than its home.
fn reserve(spare: &mut Vec<usize>, plan: &Plan, homes: &[Panel], rows: usize) -> Option<Vec<Vec<usize>>> {
    // A copy costs a word a line, and unlike a feed it waits for the running routine.
    if homes.iter().all(|panel| panel.row_words() == 1) {
        return None;
    }
    let (mut left, page_lines) = (spare.clone(), plan.config.page_lines);
    let for_panel = |panel: &Panel| {
        let home = panel.address / page_lines..(panel.address + panel.rows.len()).div_ceil(page_lines);
        let lines: Vec<_> =
            left.extract_if(.., |line| !home.contains(&(*line / page_lines))).take(rows).collect();
        (lines.len() == rows).then_some(lines)
    };
    let lines = homes.iter().map(for_panel).collect::<Option<_>>()?;
    *spare = left;
    Some(lines)
}

fn send(table: ArrayView2<i16>, home: &Panel, lines: &[usize], queue: &mut Vec<u32>) {
    let mut row = 0;
    for run in lines.chunk_by(|line, next| line + 1 == *next).flat_map(|run| run.chunks(1024)) {
        let panel = Panel { address: run[0], rows: row..row + run.len(), ..home.clone() };
        queue.extend(panel.write_command());
        panel.pack(table, queue);
        row += run.len();
    }
}
