//! Reads CSV and its relatives.

use super::dialect::Sample;
use super::fields::{Chunk, Chunks, Cursor, count_lines};
use super::header::{find_start, names};
use super::source::{Source, text};
use super::spelling::{Spelling, trim};
use super::{Head, Piece, Request, Sink, numbered};
use crate::Decimal;
use crate::error::{Error, Result, bail, counted, quote};
use crate::table::{Block, Builder, Cell};
use std::borrow::Cow;

/// The words that open a row of totals.
const TOTALS: [&str; 4] = ["total", "totals", "total:", "grand total"];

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

    /// The text as the fast number parser needs it, or nothing if every cell needs a closer look.
    fn with_decimal_points<'t>(&self, bytes: &'t [u8]) -> Cow<'t, [u8]> {
        let swap = |&byte: &u8| if byte == b',' || byte == b'.' { byte ^ b',' ^ b'.' } else { byte };
        match self.spelling.decimal {
            Decimal::Point => bytes.into(),
            Decimal::Comma if self.delimiter == b',' => Cow::default(),
            Decimal::Comma => bytes.iter().map(swap).collect(),
        }
    }

    fn parse(&self, chunk: &Chunk) -> Result<Block> {
        let width = self.names.len();
        let rows = (count_lines(&chunk.bytes) as usize).min(chunk.bytes.len() / width) + 1;
        let mut builder = Builder::new(width, self.exact, rows);
        let mut cursor = Cursor::new(&chunk.bytes, self.delimiter, chunk.line);
        let pointed = self.with_decimal_points(&chunk.bytes);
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
                if let Some(value) = cursor.number(&pointed) {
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
    #[inline]
    fn is_no_row(&self, rest: &[u8], cursor: &Cursor) -> bool {
        let repeats = |header: &[u8]| {
            rest[0] == header[0] && rest.starts_with(header) && cursor.clone().rest_of_line() == header
        };
        self.header.is_some_and(repeats)
            || rest[0] == b'#' && cursor.clone().row().is_ok_and(|row| row.len() < self.names.len())
    }

    /// Cuts off a last row that a spreadsheet marks as the total of the others, and gives its line.
    fn cut_total(&self, chunk: &mut Chunk) -> Option<u64> {
        let filled =
            chunk.bytes.iter().rposition(|&byte| !byte.is_ascii_whitespace() && byte != self.delimiter)?;
        let start = memchr::memrchr2(b'\n', b'\r', &chunk.bytes[..filled])? + 1;
        let mut cursor = Cursor::new(&chunk.bytes[start..], self.delimiter, 0);
        cursor.next_row();
        let row = cursor.row().ok().filter(|_| self.header.is_some())?;
        let word = row.iter().find(|field| !field.is_empty())?;
        let is_total = TOTALS.iter().any(|total| word.eq_ignore_ascii_case(total.as_bytes()));
        (is_total && memchr::memmem::find(&chunk.bytes[..start], word).is_none()).then(|| {
            chunk.bytes.truncate(start);
            chunk.line + count_lines(&chunk.bytes)
        })
    }

    fn parse_all(&self, mut chunks: Chunks<Source>, sink: &mut Sink) -> Result<()> {
        let mut total = None;
        let next = || -> Option<Piece> {
            let mut chunk = chunks.next().transpose()?;
            if let Ok(last) = &mut chunk
                && chunks.ended()
            {
                total = self.cut_total(last);
            }
            Some(Box::new(move || self.parse(&chunk?)))
        };
        sink.drain(&mut std::iter::from_fn(next))?;
        sink.schema
            .notes
            .extend(total.map(|line| format!("line {line} is taken for a row of totals and skipped")));
        Ok(())
    }
}

pub fn read(head: Head, source: Source, request: &Request, sink: &mut Sink) -> Result<()> {
    let (options, Head { chunk: Chunk { mut bytes, line }, complete }) = (request.options, head);
    let mut sample = Sample::of(&bytes, line, complete, options.delimiter)?;
    if request.are_labels && sample.delimiter == b' ' && sample.numeric() < 0.7 {
        // A blank in a label such as "Ankle boot" is part of it.
        sample = Sample::of(&bytes, line, complete, Some(b','))?;
    }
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
    if start.has_units && cursor.next_row() {
        notes.push(format!("line {} is taken for the columns' units and skipped", cursor.line));
        cursor.row()?;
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
