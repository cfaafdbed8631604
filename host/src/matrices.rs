//! Reads and writes the matrices of a least-squares problem: Matrix Market, `.npy` and CSV.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use gradless_data::{ReadOptions, open_text, read_matrix};
use gradless_solver::{Matrix, market};
use ndarray::{ArrayView2, s};

use crate::output;

/// The bytes in which a file's format and header are looked for.
const START: u64 = 1 << 18;

/// Reads a file, a pipe, or standard input for `-`. The format is known by the content.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Matrix> {
    let is_stdin = path == Path::new("-");
    if !is_stdin && (path.is_file() || !path.exists()) {
        return read_file(path, options);
    }
    // A stream can be opened only once.
    let name = if is_stdin { "standard input".into() } else { path.to_string_lossy() };
    let mut copy = tempfile::NamedTempFile::new()?;
    match is_stdin {
        true => io::copy(&mut io::stdin(), &mut copy),
        false => File::open(path).and_then(|mut stream| io::copy(&mut stream, &mut copy)),
    }
    .with_context(|| name.to_string())?;
    let stand_in = copy.path().to_string_lossy();
    read_file(copy.path(), options).map_err(|error| anyhow!(format!("{error:#}").replace(&*stand_in, &name)))
}

fn read_file(path: &Path, options: &ReadOptions) -> Result<Matrix> {
    let name = || path.display().to_string();
    let mut text = open_text(path, options)?;
    // The name matters too: without its first line, a Matrix Market file would pass for a table.
    let named_so = [".mtx", ".mtx.gz"].iter().any(|suffix| name().to_lowercase().ends_with(suffix));
    let mut start = Vec::new();
    text.by_ref().take(START).read_to_end(&mut start).with_context(name)?;
    if named_so || market::recognises(&start) {
        return market::read(start.as_slice().chain(text)).with_context(name);
    }
    ensure!(
        options.header || options.no_header || !has_numbered_columns(&start),
        "{}: line 1 counts up from 0, as a header from pandas does; pass --header or --no-header",
        name()
    );
    let table = read_matrix(path, options)?;
    // pandas and R save row numbers in a first column with no name.
    let has_index = table.names.is_some_and(|names| names.len() > 1 && names[0] == "Unnamed: 0");
    Ok(Matrix::Dense(if has_index { table.values.slice(s![.., 1..]).to_owned() } else { table.values }))
}

/// Whether a text starts with the line `0,1,...` above one with a decimal point.
fn has_numbered_columns(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start);
    let mut lines = start.lines();
    let first = lines.next().unwrap_or_default();
    let counts = first.split(',').enumerate().all(|(column, cell)| cell == column.to_string());
    counts && first.contains(',') && lines.next().is_some_and(|second| second.contains('.'))
}

/// Replaces the file at `path`: with Matrix Market for `.mtx`, NumPy's format for `.npy`, else CSV.
pub fn save(path: &Path, matrix: ArrayView2<f64>) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    output::write_with(path, |out| {
        match extension.to_str() {
            Some("mtx") => market::write(matrix, out),
            Some("npy") => write_npy(matrix, out),
            _ => write_csv(matrix, out),
        }
        .with_context(|| format!("cannot write {}", path.display()))
    })
}

/// Writes rows of numbers with no header, each with the digits that it takes to read it back.
pub fn write_csv(matrix: ArrayView2<f64>, out: &mut dyn Write) -> io::Result<()> {
    let mut digits = zmij::Buffer::new();
    for ((_, column), &value) in matrix.indexed_iter() {
        write!(out, "{}{}", digits.format(value), if column + 1 == matrix.ncols() { '\n' } else { ',' })?;
    }
    out.flush()
}

fn write_npy(matrix: ArrayView2<f64>, out: &mut dyn Write) -> io::Result<()> {
    // Version 1.0, with a header of 118 bytes, so that the numbers start at a multiple of 64.
    out.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {:?}}}", matrix.dim());
    writeln!(out, "{header:117}")?;
    matrix.iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))
}
