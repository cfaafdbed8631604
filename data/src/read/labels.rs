//! Joins a file of labels to the rows that it describes.

use super::{Request, read_table};
use crate::ReadOptions;
use crate::error::{Result, bail, counted};
use crate::table::{Block, Builder, Schema, Table};
use std::path::Path;

/// A file of labels, handed out in step with the blocks of the data.
pub struct Labels {
    table: Table,
    current: Block,
    next_block: usize,
    next_row: usize,
    given: u64,
}

impl Labels {
    pub fn read(path: &Path, data: &ReadOptions) -> Result<Self> {
        // The layout options describe the data file; this one is judged by itself.
        let options = ReadOptions {
            encoding: data.encoding,
            decimal: data.decimal,
            missing: data.missing.clone(),
            memory: Some(data.budget() / 4),
            ..ReadOptions::default()
        };
        let table = read_table(path, &Request { are_labels: true, ..Request::new(&options) })?;
        Ok(Self { table, current: Block::default(), next_block: 0, next_row: 0, given: 0 })
    }

    /// The next `rows` labels, or as many as are left.
    pub fn take(&mut self, rows: usize) -> Result<Block> {
        let width = self.table.names().len();
        let mut builder = Builder::new(width, true, rows);
        for _ in 0..rows {
            if self.next_row == self.current.rows() {
                if self.next_block == self.table.store.rows.len() {
                    break;
                }
                self.current = self.table.store.get(self.next_block)?.into_owned();
                (self.next_block, self.next_row) = (self.next_block + 1, 0);
            }
            (0..width).for_each(|column| builder.push(column, self.current.cell(self.next_row, column)));
            (self.next_row, self.given) = (self.next_row + 1, self.given + 1);
            builder.end_row(self.given);
        }
        Ok(builder.finish())
    }

    /// Checks that every row had a label, and adds the labels' columns to `schema`.
    pub fn finish(self, schema: &mut Schema) -> Result<()> {
        let (count, Schema { source, names, named, .. }) = (self.table.rows(), self.table.schema);
        if count != schema.file_rows {
            let hint = if count == schema.file_rows + 1 {
                "; if the first is a header, change it to \"label\""
            } else {
                ""
            };
            bail!(
                "it has {}, but {source} has {}{hint}",
                counted(schema.file_rows, "row"),
                counted(count, "label")
            );
        }
        schema.labels = Some((source, schema.names.len()));
        let single = names.len() == 1;
        for name in names {
            let mut name = match (named, single) {
                (true, _) => name,
                (false, true) => "label".into(),
                (false, false) => format!("label {name}"),
            };
            while schema.names.contains(&name) {
                name.push('\'');
            }
            schema.names.push(name);
        }
        Ok(())
    }
}
