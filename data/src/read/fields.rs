//! Splits delimited text into rows and fields.
//!
//! This is RFC 4180 with the latitude that real files need: any line end, padding around fields
//! and quotes, and runs of blanks as a delimiter. An unclosed quote is an error, since it would
//! otherwise swallow the rows after it.

use crate::error::{Result, bail};
use crate::limits::{MAX_COLUMNS, MAX_LINE};
use memchr::{memchr, memchr_iter, memchr2, memrchr2};
use std::borrow::Cow;
use std::io::Read;

/// The number of line ends in `bytes`.
pub fn count_lines(bytes: &[u8]) -> u64 {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

/// A position in text.
#[derive(Clone)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    delimiter: u8,
    pub at: usize,
    pub line: u64,
    /// Whether the last field read was the last of its row.
    pub row_ended: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], delimiter: u8, line: u64) -> Self {
        Self { bytes, delimiter, at: 0, line, row_ended: true }
    }

    #[inline]
    fn skip_padding(&self, mut at: usize) -> usize {
        while self.bytes.get(at).is_some_and(|&b| b == b' ' || b == b'\t' && self.delimiter != b'\t') {
            at += 1;
        }
        at
    }

    /// Moves past the delimiter or line end after a field that ends at `end`, if one is there.
    #[inline(always)]
    fn close(&mut self, end: usize) -> bool {
        match self.bytes.get(end) {
            Some(&byte) if byte == self.delimiter && byte != b' ' => self.at = end + 1,
            Some(b'\n') => (self.at, self.row_ended, self.line) = (end + 1, true, self.line + 1),
            _ => return self.close_padded(end),
        }
        true
    }

    fn close_padded(&mut self, end: usize) -> bool {
        let at = self.skip_padding(end);
        (self.at, self.row_ended) = match self.bytes[at..] {
            [] => (at, true),
            [b'\r', b'\n', ..] => (at + 2, true),
            [b'\r' | b'\n', ..] => (at + 1, true),
            [byte, ..] if byte == self.delimiter => (at + 1, false),
            _ if self.delimiter == b' ' && at > end => (at, false),
            _ => return false,
        };
        self.line += u64::from(self.row_ended && self.at > at);
        true
    }

    /// Moves to the start of the next line that is not blank, if there is one.
    #[inline]
    pub fn next_row(&mut self) -> bool {
        if self.bytes.get(self.at).is_some_and(|&byte| byte > b' ') {
            self.row_ended = false;
            return true;
        }
        while matches!(self.bytes.get(self.skip_padding(self.at)), Some(b'\r' | b'\n')) {
            self.close(self.at);
        }
        self.row_ended = matches!(self.bytes[self.skip_padding(self.at)..], [] | [0x1a]);
        !self.row_ended
    }

    /// Moves past the rest of the line, whatever quotes it holds, and returns it.
    pub fn rest_of_line(&mut self) -> &'a [u8] {
        let rest = &self.bytes[self.at..];
        let length = memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.close(self.at + length);
        &rest[..length]
    }

    /// Reads the next field if it is a plain number, which most are. `pointed` is the same text
    /// with decimal points.
    #[inline]
    pub fn number(&mut self, pointed: &[u8]) -> Option<f64> {
        let start = self.skip_padding(self.at);
        let quote = usize::from(self.bytes.get(start) == Some(&b'"'));
        let (value, length) = fast_float2::parse_partial::<f64, _>(pointed.get(start + quote..)?).ok()?;
        let end = start + quote + length;
        let closed = quote == 0 || self.bytes.get(end) == Some(&b'"');
        (closed && value.is_finite() && self.close(end + quote)).then_some(value)
    }

    /// Reads the next field, without its quotes. On an error, `at` is how far the search went.
    pub fn field(&mut self) -> Result<Cow<'a, [u8]>> {
        let start = self.skip_padding(self.at);
        if self.bytes.get(start) == Some(&b'"')
            && let Some(field) = self.quoted(start + 1)?
        {
            return Ok(field);
        }
        let rest = &self.bytes[start..];
        let ends =
            |&b: &u8| b == self.delimiter || b == b'\n' || b == b'\r' || b == b'\t' && self.delimiter == b' ';
        let length = rest.iter().position(ends).unwrap_or(rest.len());
        self.close(start + length);
        Ok(rest[..length].trim_ascii_end().into())
    }

    /// A field in quotes, or none if the quotes turn out to be part of the text: `"Big" Jim`.
    fn quoted(&mut self, start: usize) -> Result<Option<Cow<'a, [u8]>>> {
        let (mut end, mut doubled) = (start, false);
        loop {
            let Some(found) = memchr(b'"', &self.bytes[end..]) else {
                self.at = self.bytes.len();
                bail!("line {}: a quote opens here and is never closed", self.line);
            };
            end += found;
            if self.bytes.get(end + 1) != Some(&b'"') {
                break;
            }
            (end, doubled) = (end + 2, true);
        }
        let inside = &self.bytes[start..end];
        let lines = if memchr2(b'\n', b'\r', inside).is_some() { count_lines(inside) } else { 0 };
        if !self.close(end + 1) {
            if lines > 0 {
                bail!("line {}: a quote opens here and is not closed at the end of a cell", self.line);
            }
            return Ok(None);
        }
        self.line += lines;
        if !doubled {
            return Ok(Some(inside.into()));
        }
        let mut second = false;
        let halved = inside.iter().copied().filter(|&byte| {
            second = byte == b'"' && !second;
            byte != b'"' || second
        });
        Ok(Some(halved.collect::<Vec<_>>().into()))
    }

    /// Reads the rest of the row.
    pub fn row(&mut self) -> Result<Vec<Cow<'a, [u8]>>> {
        let (line, mut fields) = (self.line, Vec::new());
        while !self.row_ended {
            if fields.len() == MAX_COLUMNS {
                bail!("line {line} has more than the limit of {MAX_COLUMNS} columns");
            }
            fields.push(self.field()?);
        }
        Ok(fields)
    }
}

/// Whole rows of a text, and the line on which they start.
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub line: u64,
}

/// Cuts a text into chunks that can be parsed independently.
pub struct Chunks<R> {
    source: R,
    /// The delimiter, if quoted fields can hold line ends.
    delimiter: Option<u8>,
    rest: Chunk,
    ended: bool,
}

impl<R: Read> Chunks<R> {
    const BYTES: usize = 1 << 19;

    /// The chunks of `head`, which was read already, followed by `source`.
    pub fn new(head: Chunk, source: R, delimiter: Option<u8>) -> Self {
        Self { source, delimiter, rest: head, ended: false }
    }

    /// Whether the last quote surely closes a field, which spares splitting all of `lines`. A
    /// quote that opens one follows a delimiter or padding, and a doubled one has a neighbour.
    fn ends_outside_quotes(lines: &[u8], delimiter: u8) -> bool {
        let Some(at) = memchr::memrchr(b'"', lines).filter(|&at| at > 0) else { return false };
        lines[at - 1] > b' ' && lines[at - 1] != delimiter && lines[at - 1] != b'"'
    }

    /// The length of the whole rows at the start of `bytes`.
    fn whole_rows(&self, bytes: &[u8]) -> usize {
        // A final return may be the first half of a Windows line end.
        let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        let lines = &bytes[..memrchr2(b'\n', b'\r', bytes).map_or(0, |end| end + 1)];
        let Some(delimiter) = self.delimiter.filter(|_| memchr(b'"', lines).is_some()) else {
            return lines.len();
        };
        if Self::ends_outside_quotes(lines, delimiter) {
            return lines.len();
        }
        let mut cursor = Cursor::new(lines, delimiter, 0);
        while cursor.next_row() {
            let start = cursor.at;
            while !cursor.row_ended {
                if cursor.field().is_err() {
                    // The quote may yet close; any other fault is for the parser to report.
                    return if cursor.at == lines.len() { start } else { lines.len() };
                }
            }
        }
        lines.len()
    }

    pub fn next(&mut self) -> Result<Option<Chunk>> {
        while !self.ended {
            let bytes = &mut self.rest.bytes;
            bytes.reserve(Self::BYTES);
            self.ended = self.source.by_ref().take(Self::BYTES as u64).read_to_end(bytes)? < Self::BYTES;
            let length = if self.ended { bytes.len() } else { self.whole_rows(&self.rest.bytes) };
            if length > 0 {
                let line = self.rest.line + count_lines(&self.rest.bytes[..length]);
                let rest = Chunk { bytes: self.rest.bytes.split_off(length), line };
                return Ok(Some(std::mem::replace(&mut self.rest, rest)));
            }
            if self.rest.bytes.len() > MAX_LINE {
                let (line, limit) = (self.rest.line, MAX_LINE >> 20);
                bail!(
                    "line {line} is longer than the limit of {limit} MiB, or has a quote that is never closed"
                );
            }
        }
        Ok(None)
    }

    pub fn ended(&self) -> bool {
        self.ended
    }
}
