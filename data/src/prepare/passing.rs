//! Encodes a file's rows as they are read, and keeps none.

use super::Preprocessing;
use super::bind::Binding;
use super::encode::{Encoder, Unseen};
use crate::ReadOptions;
use crate::error::{Error, Result};
use crate::read::{Piece, Pieces};
use crate::table::{Table, in_order};
use std::path::Path;

impl Preprocessing {
    /// Reads a file, gives the inputs of each run of rows to `work`, on several threads, and passes the
    /// results to `take` in the rows' order. Returns notes on the file and on unknown categories.
    pub fn map_file<T: Send, E: From<Error> + Send>(
        &self,
        path: &Path,
        options: &ReadOptions,
        work: impl Fn(&[i16]) -> Result<T, E> + Sync,
        mut take: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<Vec<String>, E> {
        let mut pass = |table: &Table, pieces: Pieces| -> Result<_, E> {
            let (mut encoder, mut rows) = (Encoder::new(&Binding::new(self, table)?), 0);
            let mut unseen = Unseen::default();
            let encode = |piece: Piece| -> Result<_, E> {
                let block = piece().map_err(|error| error.within(&table.schema.source))?;
                let mut inputs = vec![0; block.rows() * encoder.width];
                let unseen = encoder.block(&block, &mut inputs)?;
                Ok(((block.rows() > 0).then(|| work(&inputs)).transpose()?, block.rows(), unseen))
            };
            in_order(pieces, encode, |(result, count, more)| {
                rows += count;
                unseen.add(more);
                result.map_or(Ok(()), &mut take)
            })?;
            encoder.unseen.add(unseen);
            Ok((rows, encoder.notes()))
        };
        let mut outcome = None;
        let table = Table::read_passing(path, options, self, &mut |table, pieces| {
            outcome.insert(pass(table, pieces)).as_ref().ok().map(|(rows, _)| *rows)
        });
        let passed = outcome.transpose()?;
        let table = table?;
        let (_, notes) = match passed {
            Some(passed) => passed,
            None => {
                let stored = |index| -> Piece {
                    let store = &table.store;
                    Box::new(move || Ok(store.get(index)?.into_owned()))
                };
                pass(&table, &mut (0..table.store.rows.len()).map(stored))?
            }
        };
        Ok([table.notes(), &notes].concat())
    }
}
