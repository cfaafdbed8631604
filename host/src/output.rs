//! Writes results: whole files or nothing, and text that stays text.

use std::borrow::Cow;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn open(path: &Path) -> Result<AtomicWriteFile> {
    // Renaming onto a device or a pipe would destroy it.
    let is_new = !path.exists()
        && path != Path::new("-")
        && !path.to_string_lossy().ends_with(std::path::is_separator);
    ensure!(path.is_file() || is_new, "{}: it is not a regular file", cannot_write(path));
    // A link stays, and the file that it points to is replaced.
    let real = if path.is_symlink() { fs::canonicalize(path) } else { Ok(path.into()) };
    real.and_then(AtomicWriteFile::open).with_context(|| cannot_write(path))
}

/// Refuses, before any long work, a path that cannot be written or that is one of `inputs`.
pub fn check_destination(path: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    if let Ok(real) = fs::canonicalize(path) {
        let is_input =
            inputs.into_iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == real));
        ensure!(!is_input, "{}: this command reads that file", cannot_write(path));
    }
    Ok(open(path)?.discard()?)
}

/// Replaces the file at `path` with what `fill` writes, unless anything fails.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<()> {
    let mut file = BufWriter::new(open(path)?);
    fill(&mut file)?;
    let finish = || file.into_inner().map_err(|error| error.into_error())?.commit();
    finish().with_context(|| cannot_write(path))
}

/// Replaces the file at `path` with `bytes`, unless anything fails.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| file.write_all(bytes.as_ref()).with_context(|| cannot_write(path)))
}

/// Prints one line of JSON.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&serde_json::to_string(value)?)
}

/// Prints a result and a line end.
pub fn print(text: &str) -> Result<()> {
    writeln!(std::io::stdout(), "{text}").context("cannot write to standard output")
}

/// Tells the user what the run made of their files.
pub fn print_notes(notes: &[String]) {
    notes.iter().for_each(|note| eprintln!("{note}"));
}

/// A user's text as a CSV cell, with an apostrophe before what a spreadsheet would run as a formula.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && text.len() > 1
        && !text.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula { format!("'{text}").into() } else { text.into() }
}
