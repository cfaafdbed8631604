//! Reads and writes the Matrix Market exchange format.

use std::io::{self, BufRead, Write};

use gradless_core::{Error, Result};
use ndarray::{Array2, ArrayView2};

use crate::matrix::check_dense;
use crate::{MAX_SIDE, Matrix, Sparse};

/// The longest line, in bytes.
const MAX_LINE: u64 = 1 << 20;

/// Whether a text that begins like this is meant as Matrix Market.
pub fn recognises(start: &[u8]) -> bool {
    let name = start.trim_ascii_start().strip_prefix(b"%").unwrap_or_default();
    let name = name.strip_prefix(b"%").unwrap_or(name).trim_ascii_start();
    name.get(..12).is_some_and(|name| name.eq_ignore_ascii_case(b"MatrixMarket"))
}

struct Header {
    coordinate: bool,
    pattern: bool,
    /// What an entry is multiplied by on the other side of the diagonal, if only one side is stored.
    mirror: Option<f64>,
}

impl Header {
    fn parse(line: &str) -> Result<Self> {
        ensure!(recognises(line.as_bytes()), "expected a first line that starts with %%MatrixMarket");
        let line = line.trim_start_matches(['%', ' ', '\t']).to_ascii_lowercase();
        let words: Vec<_> = line.split_whitespace().skip(1).collect();
        let ["matrix", layout @ ("coordinate" | "array"), field, symmetry] = words[..] else {
            return Err(invalid(
                "expected %%MatrixMarket matrix, coordinate or array, a field and a symmetry",
            ));
        };
        let (coordinate, pattern) = (layout == "coordinate", field == "pattern");
        let real = ["real", "double", "integer", "unsigned-integer"].contains(&field);
        ensure!(real || (pattern && coordinate), "{} {layout} matrices are not supported", quote(field));
        let mirror = match symmetry {
            "general" => None,
            "symmetric" | "hermitian" => Some(1.0),
            "skew-symmetric" => Some(-1.0),
            _ => return Err(invalid(format!("{} is not a symmetry", quote(symmetry)))),
        };
        Ok(Self { coordinate, pattern, mirror })
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::Invalid(message.into())
}

fn quote(text: &str) -> String {
    format!("{:?}", text.chars().take(40).collect::<String>())
}

fn count(word: &str) -> Result<usize> {
    word.parse().map_err(|_| invalid(format!("{} is not a whole number", quote(word))))
}

fn value(word: &str) -> Result<f64> {
    // Fortran writes exponents with a D.
    let number = word.parse().or_else(|_| word.replace(['D', 'd'], "e").parse::<f64>());
    number.ok().filter(|number| number.is_finite()).ok_or_else(|| {
        let hint = if word.contains(',') { "; this format takes a decimal point" } else { "" };
        invalid(format!("{} is not a finite number{hint}", quote(word)))
    })
}

struct Lines<R> {
    source: R,
    line: Vec<u8>,
    number: usize,
}

impl<R: BufRead> Lines<R> {
    /// The next line that is not blank, nor a comment unless those are wanted.
    fn next(&mut self, comments: bool) -> Result<Option<&str>> {
        loop {
            self.line.clear();
            let read = io::Read::take(&mut self.source, MAX_LINE).read_until(b'\n', &mut self.line);
            match read.map_err(|error| invalid(error.to_string()))? {
                0 => return Ok(None),
                length => {
                    self.number += 1;
                    ensure!((length as u64) < MAX_LINE, "the line is longer than {MAX_LINE} bytes");
                }
            }
            if self.line.trim_ascii().first().is_some_and(|&first| comments || first != b'%') {
                return str::from_utf8(&self.line).map(Some).map_err(|_| invalid("the line is not UTF-8"));
            }
        }
    }

    fn matrix(&mut self) -> Result<Matrix> {
        let header = Header::parse(self.next(true)?.unwrap_or_default())?;
        let size = self.next(false)?.ok_or_else(|| invalid("the file ends before the matrix's size"))?;
        let size: Vec<_> = size.split_whitespace().map(count).collect::<Result<_>>()?;
        let wanted = if header.coordinate { "rows, columns and entries" } else { "rows and columns" };
        ensure!(size.len() == 2 + usize::from(header.coordinate), "expected the numbers of {wanted}");
        let (rows, cols) = (size[0], size[1]);
        let fits = [rows, cols].iter().all(|side| (1..=MAX_SIDE).contains(side));
        ensure!(fits, "a {rows} x {cols} matrix; a side is from 1 to {MAX_SIDE}");
        ensure!(header.mirror.is_none() || rows == cols, "a symmetric matrix cannot be {rows} x {cols}");
        if header.coordinate {
            self.sparse(&header, rows, cols, size[2])
        } else {
            self.dense(&header, rows, cols)
        }
    }

    /// Hands over each line, which holds one entry, and checks their number.
    fn entries(&mut self, promised: usize, mut take: impl FnMut(&str) -> Result<()>) -> Result<()> {
        for found in 0..promised {
            let cut_short = || invalid(format!("the file ends after {found} of its {promised} entries"));
            take(self.next(false)?.ok_or_else(cut_short)?)?;
        }
        ensure!(
            self.next(false)?.is_none(),
            "there are more than the {promised} entries that the size gives"
        );
        Ok(())
    }

    fn sparse(&mut self, header: &Header, rows: usize, cols: usize, promised: usize) -> Result<Matrix> {
        let (mut entries, mut mirrored) = (Vec::new(), Vec::new());
        self.entries(promised, |line| {
            let mut words = line.split_whitespace();
            let (i, j, entry) = match (std::array::from_fn(|_| words.next()), header.pattern) {
                ([Some(i), Some(j), None, _], true) => (count(i)?, count(j)?, 1.0),
                ([Some(i), Some(j), Some(entry), None], false) => (count(i)?, count(j)?, value(entry)?),
                (_, true) => return Err(invalid("expected a row and a column")),
                (_, false) => return Err(invalid("expected a row, a column and a value")),
            };
            let inside = (1..=rows).contains(&i) && (1..=cols).contains(&j);
            ensure!(inside, "({i}, {j}) is outside a {rows} x {cols} matrix, counted from 1");
            entries.push((i - 1, j - 1, entry));
            match header.mirror {
                Some(sign) if i != j => mirrored.push((j - 1, i - 1, sign * entry)),
                Some(sign) => ensure!(sign > 0.0 || entry == 0.0, "a skew-symmetric diagonal is zero"),
                None => {}
            }
            Ok(())
        })?;
        check_one_side(&mirrored)?;
        entries.append(&mut mirrored);
        Sparse::new(rows, cols, &entries).map(Matrix::Sparse)
    }

    fn dense(&mut self, header: &Header, rows: usize, cols: usize) -> Result<Matrix> {
        check_dense("this", rows, cols)?;
        let first_row = |j: usize| header.mirror.map_or(0, |sign| j + usize::from(sign < 0.0));
        let mut values = Vec::new();
        self.entries((0..cols).map(|j| rows - first_row(j)).sum(), |line| {
            ensure!(line.split_whitespace().count() == 1, "expected one value a line, column after column");
            value(line.trim()).map(|entry| values.push(entry))
        })?;
        let mut a = Array2::zeros((rows, cols));
        for ((i, j), entry) in (0..cols).flat_map(|j| (first_row(j)..rows).map(move |i| (i, j))).zip(values) {
            a[[i, j]] = entry;
            header.mirror.iter().for_each(|sign| a[[j, i]] = sign * entry);
        }
        Ok(Matrix::Dense(a))
    }
}

/// Refuses a symmetric file that gives an entry on both sides, which would count it twice.
fn check_one_side(entries: &[(usize, usize, f64)]) -> Result<()> {
    let upper: std::collections::HashSet<_> =
        entries.iter().filter(|(i, j, _)| i > j).map(|&(i, j, _)| (j, i)).collect();
    match entries.iter().find(|&&(i, j, _)| upper.contains(&(i, j))) {
        Some((i, j, _)) => Err(invalid(format!(
            "a symmetric file holds both ({0}, {1}) and ({1}, {0}); mark it general, or keep one",
            i + 1,
            j + 1
        ))),
        None => Ok(()),
    }
}

/// Reads a real, integer or pattern matrix, in either layout and with any symmetry.
pub fn read(source: impl BufRead) -> Result<Matrix> {
    let mut lines = Lines { source, line: Vec::new(), number: 0 };
    lines.matrix().map_err(|error| invalid(format!("line {}: {error}", lines.number.max(1))))
}

/// Writes a dense matrix, with all the digits that it takes to read it back.
pub fn write(matrix: ArrayView2<f64>, mut out: impl Write) -> io::Result<()> {
    writeln!(out, "%%MatrixMarket matrix array real general\n{} {}", matrix.nrows(), matrix.ncols())?;
    matrix.t().iter().try_for_each(|value| writeln!(out, "{value:e}"))
}
