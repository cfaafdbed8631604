//! Opens a file or standard input, and undoes gzip and text encodings.

use crate::ReadOptions;
use crate::error::{Error, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

pub type Source = Box<dyn Read + Send>;

/// The first bytes of containers that people bring and that have to be unpacked or exported.
const FOREIGN: [(&[u8], &str); 7] = [
    (b"PK\x03\x04", "a ZIP archive, such as .xlsx or .npz; save the table in it as CSV or .npy"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"),
    (b"PAR1\x15", "a Parquet file; save it as CSV"),
    (b"\x89HDF", "an HDF5 file; save the array as .npy"),
    (b"BZh91AY&", "compressed with bzip2; pipe it through bzcat"),
    (b"\xfd7zXZ", "compressed with xz; pipe it through xzcat"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through zstdcat"),
];

/// The name of `path` in messages.
pub fn name(path: &Path) -> String {
    match path.to_string_lossy() {
        name if name == "-" => "standard input".into(),
        name => name.replace(char::is_control, "?"),
    }
}

/// Up to `length` bytes from the start, and a source that still begins with them.
pub fn peek(mut source: Source, length: usize) -> Result<(Vec<u8>, Source)> {
    let mut head = Vec::with_capacity(length);
    source.by_ref().take(length as u64).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(source))))
}

/// The bytes of `path`, un-gzipped, and the first few of them.
pub fn open(path: &Path) -> Result<(Vec<u8>, Source)> {
    const MAGIC: usize = 8;
    let source: Source = match path == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    let (mut magic, mut source) = peek(source, MAGIC)?;
    if magic.starts_with(b"\x1f\x8b") {
        (magic, source) = peek(Box::new(MultiGzDecoder::new(source)), MAGIC)?;
    }
    if let Some((_, what)) = FOREIGN.iter().find(|(start, _)| magic.starts_with(start)) {
        bail!("this is {what}");
    }
    Ok((magic, source))
}

/// The source as UTF-8 with no byte-order mark.
pub fn decode(source: Source, options: &ReadOptions) -> Source {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(options.encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    Box::new(builder.build(source))
}

/// The text of a cell.
pub fn text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| {
        let shown = crate::error::quote(&String::from_utf8_lossy(bytes));
        Error(format!("{shown} is not UTF-8; name the file's encoding, as in --encoding windows-1252"))
    })
}

/// Opens a text file, or standard input for `-`, as UTF-8 with gzip and any byte-order mark undone.
pub fn open_text(path: &Path, options: &ReadOptions) -> Result<Box<dyn BufRead + Send>> {
    let (_, source) = open(path).map_err(|error| error.within(&name(path)))?;
    Ok(Box::new(BufReader::new(decode(source, options))))
}
