//! Reads CSV and its relatives.

use super::dialect::Sample;
use super::fields::{Chunk, Chunks, Cursor, count_lines};
use super::header::{find_start, names};
use super::source::{Source, text};
use super::spelling::{Spelling, trim};
use super::{Head, Request, Sink, numbered};
use crate::Decimal;
use crate::error::{Error, Result, bail, counted, quote};
use crate::table::{Block, Builder, Cell, pool};
use rayon::prelude::*;

/// Parses chunks of one file.
struct Parser<'a> {
    names: &'a [String],
    /// The header as written, which comes again where files were joined.
    header: Option<&'a [u8]>,
    delimiter: u8,
    spelling: Spelling,
    exact: bool,
}

impl Parser<'_> {
    fn wrong_width(&self, line: u64, found: usize) -> Error {
        let (found, width) = (counted(found, "cell"), self.names.len());
        Error(format!(
            "line {line} has {found} where the table has {width} columns; correct it, or pass --delimiter or --skip-lines"
        ))
    }

    fn parse(&self, chunk: &Chunk) -> Result<Block> {
        let width = self.names.len();
        let rows = (count_lines(&chunk.bytes) as usize).min(chunk.bytes.len() / width) + 1;
        let mut builder = Builder::new(width, self.exact, rows);
        let mut cursor = Cursor::new(&chunk.bytes, self.delimiter, chunk.line);
        let point = self.spelling.decimal == Decimal::Point;
        while cursor.next_row() {
            let (line, rest) = (cursor.line, &chunk.bytes[cursor.at..]);
            if self.is_no_row(rest, &cursor) {
                cursor.rest_of_line();
                continue;
            }
            for column in 0..width {
                if cursor.row_ended {
                    return Err(self.wrong_width(line, column));
                }
                if let Some(value) = cursor.number(point) {
                    builder.push(column, self.spelling.of_number(value));
                    continue;
                }
                let field = cursor.field()?;
                let place = || format!("line {line}, column {}", quote(&self.names[column]));
                let cell: Cell = self.spelling.of_text(text(&field).map_err(|error| error.within(&place()))?);
                builder.push(column, cell);
            }
            if !cursor.row_ended {
                let extra = cursor.row()?;
                if extra.iter().any(|field| !field.is_empty()) {
                    return Err(self.wrong_width(line, width + extra.len()));
                }
            }
            builder.end_row(line);
        }
        Ok(builder.finish())
    }

    /// Whether the line at the start of `rest` is the header again, or a comment too short for a row.
    fn is_no_row(&self, rest: &[u8], cursor: &Cursor) -> bool {
        let repeats = |header: &[u8]| {
            rest[0] == header[0] && rest.starts_with(header) && cursor.clone().rest_of_line() == header
        };
        self.header.is_some_and(repeats)
            || rest[0] == b'#' && cursor.clone().row().is_ok_and(|row| row.len() < self.names.len())
    }

    /// Parses on the worker threads while this one reads, and often inflates, what comes next.
    fn parse_all(&self, mut chunks: Chunks<Source>, sink: &mut Sink) -> Result<()> {
        let mut batch = Vec::from_iter(chunks.next()?);
        while !batch.is_empty() {
            let pool = if chunks.ended() && batch.len() == 1 { None } else { pool() };
            let size = pool.map_or(1, |pool| (2 * pool.current_num_threads()).min(16));
            let mut read = || (0..size).map_while(|_| chunks.next().transpose()).collect::<Result<Vec<_>>>();
            let (next, blocks): (_, Vec<_>) = match pool {
                Some(pool) => pool.join(read, || batch.par_iter().map(|chunk| self.parse(chunk)).collect()),
                None => (read(), batch.iter().map(|chunk| self.parse(chunk)).collect()),
            };
            blocks.into_iter().try_for_each(|block| sink.push(block?))?;
            batch = next?;
        }
        Ok(())
    }
}

pub fn read(head: Head, source: Source, request: &Request, sink: &mut Sink) -> Result<()> {
    let (options, Head { chunk: Chunk { mut bytes, line }, complete }) = (request.options, head);
    let sample = Sample::of(&bytes, line, complete, options.delimiter)?;
    if sample.records.is_empty() {
        bail!("the file has no rows");
    }
    let spelling = Spelling::new(options.decimal.map_or_else(|| sample.decimal(), Ok)?, &options.missing);
    let start = find_start(&sample, &spelling, request)?;
    let first = &sample.records[start.record];
    let mut cursor = Cursor::new(&bytes[first.at..], sample.delimiter, first.line);
    let mut header = None;
    sink.schema.names = numbered(1..=sample.width);
    if start.is_header {
        cursor.next_row();
        header = Some(cursor.clone().rest_of_line().to_vec());
        let name = |field: &[u8]| {
            Ok(trim(text(field).map_err(|error| error.within(&format!("line {}", first.line)))?).to_owned())
        };
        let cells = cursor.row()?.iter().map(|field| name(field)).collect::<Result<_>>()?;
        (sink.schema.names, sink.schema.named) = (names(cells, &sample), true);
    }

    let notes = &mut sink.schema.notes;
    if let Some(title) = sample.records[..start.record].iter().find(|record| record.filled() > 0) {
        let text = title.cells.iter().find(|cell| !cell.is_empty()).map_or("", String::as_str);
        notes.push(format!("the table starts on line {}, below {}", first.line, quote(text)));
    }
    if !start.is_header && !request.exact {
        notes.push("no header, so columns go by their number".into());
    }
    if spelling.decimal == Decimal::Comma {
        notes.push("numbers have decimal commas".into());
    }

    let (data, line) = (first.at + cursor.at, cursor.line);
    bytes.drain(..data);
    let names = sink.schema.names.clone();
    let parser = Parser {
        names: &names,
        header: header.as_deref(),
        delimiter: sample.delimiter,
        spelling,
        exact: request.exact,
    };
    parser.parse_all(Chunks::new(Chunk { bytes, line }, source, Some(sample.delimiter)), sink)
}
