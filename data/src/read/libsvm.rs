//! Reads LIBSVM files: on each line a label, then `index:value` for the values that are not zero.

use super::fields::{Chunks, Cursor};
use super::source::{Source, text};
use super::spelling::Spelling;
use super::{Head, Request, Sink, numbered};
use crate::Decimal;
use crate::error::{Result, bail, quote};
use crate::limits::MAX_COLUMNS;
use crate::table::{BLOCK_CELLS, Builder, Cell, Origin};

/// A file may expand to this many cells, or to [`MAX_SPARSITY`] cells for each value it gives.
const FREE_CELLS: usize = 1 << 26;
const MAX_SPARSITY: usize = 1_000;

/// The words of a line, without its comment or the query that ranking files name.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let line = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty() && !word.starts_with(b"qid:"))
}

fn pair(word: &[u8]) -> Option<(usize, f64)> {
    let (index, value) = word.split_at(word.iter().position(|&byte| byte == b':')?);
    Some((str::from_utf8(index).ok()?.parse().ok()?, fast_float2::parse(&value[1..]).ok()?))
}

/// Whether most of the first lines are a label and pairs. A time such as `12:30` in a table is
/// not enough: its line has other cells, or a header above it.
pub fn is_libsvm(head: &[u8]) -> bool {
    let lines =
        head.split(|&byte| byte == b'\n' || byte == b'\r').filter(|line| words(line).next().is_some());
    let (mut fitting, mut others) = (0, 0);
    for (index, line) in lines.take(20).enumerate() {
        let words: Vec<_> = words(line).collect();
        let pairs = &words[usize::from(pair(words[0]).is_none())..];
        let is_label = |word: &[u8]| !word.iter().any(|byte| b",;|".contains(byte));
        if !is_label(words[0]) || !pairs.iter().all(|word| pair(word).is_some()) {
            others += if index == 0 && !pairs.iter().any(|word| pair(word).is_some()) { 20 } else { 1 };
        } else if !pairs.is_empty() {
            fitting += 1;
        }
    }
    fitting > others
}

/// A row's line, its label and its values by column.
struct Row<'a> {
    line: u64,
    label: Cell<'a>,
    values: Vec<(usize, f64)>,
}

impl<'a> Row<'a> {
    fn parse(line: u64, bytes: &'a [u8], spelling: &Spelling) -> Result<Option<Self>> {
        let mut words = words(bytes).peekable();
        if words.peek().is_none() {
            return Ok(None);
        }
        let label = words.next_if(|word| !word.contains(&b':')).unwrap_or_default();
        let label = spelling.of_text(text(label).map_err(|error| error.within(&format!("line {line}")))?);
        let mut values = Vec::new();
        for word in words {
            let shown = || {
                format!("line {line}, pair {}: {}", values.len() + 1, quote(&String::from_utf8_lossy(word)))
            };
            match pair(word) {
                Some((index, value)) if index < MAX_COLUMNS => values.push((index + 1, value)),
                Some(_) => bail!("{} is past the limit of {MAX_COLUMNS} columns", shown()),
                None => bail!("{} is not index:value", shown()),
            }
        }
        values.sort_by_key(|&(column, _)| column);
        if let Some(twice) = values.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            bail!("line {line}: index {} is given twice", twice[0].0 - 1);
        }
        Ok(Some(Self { line, label, values }))
    }

    fn width(&self) -> usize {
        self.values.last().map_or(1, |(column, _)| column + 1)
    }
}

pub fn read(head: Head, source: Source, request: &Request, sink: &mut Sink) -> Result<()> {
    if request.options.labels.is_some() {
        bail!("a LIBSVM file holds its own labels, so --labels does not apply");
    }
    let spelling = Spelling::new(Decimal::Point, &request.options.missing);
    let mut chunks = Chunks::new(head.chunk, source, None);
    let (mut width, mut count, mut given) = (1, 0, 0);
    while let Some(chunk) = chunks.next()? {
        let mut cursor = Cursor::new(&chunk.bytes, b' ', chunk.line);
        let mut rows = Vec::new();
        while cursor.next_row() {
            rows.extend(Row::parse(cursor.line, cursor.rest_of_line(), &spelling)?);
        }
        width = rows.iter().map(Row::width).fold(width, usize::max);
        count += rows.len();
        given += rows.iter().map(|row| row.values.len() + 1).sum::<usize>();
        if count * width > FREE_CELLS.max(given * MAX_SPARSITY) {
            bail!(
                "with {width} columns, fewer than 1 cell in {MAX_SPARSITY} is given, which is too sparse for a dense network"
            );
        }
        for rows in rows.chunks(BLOCK_CELLS / width) {
            let mut builder = Builder::new(width, request.exact, rows.len());
            for row in rows {
                builder.push(0, row.label);
                let mut values = row.values.iter().peekable();
                for column in 1..width {
                    let value = values.next_if(|(given, _)| *given == column);
                    builder.push(
                        column,
                        value.map_or(Cell::Number(0.0), |&(_, value)| spelling.of_number(value)),
                    );
                }
                builder.end_row(row.line);
            }
            sink.push(builder.finish())?;
        }
    }
    sink.schema.names = [vec!["label".into()], numbered(0..width - 1)].concat();
    (sink.schema.origin, sink.schema.named) = (Origin::Sparse, true);
    Ok(())
}
