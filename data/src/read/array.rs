//! Reads NumPy `.npy` and IDX arrays. The first axis counts rows, and the others are flattened.

use super::source::{Source, text};
use super::spelling::Spelling;
use super::{Piece, Request, Sink, numbered};
use crate::Decimal;
use crate::error::{Result, bail, quote};
use crate::limits::MAX_COLUMNS;
use crate::table::{BLOCK_CELLS, Block, Builder, Cells, Origin, Spill};
use multiversion::multiversion;
use std::io::Read;

/// The longest text element, in bytes.
const MAX_ELEMENT: usize = 4_096;

/// How an array's elements are laid out.
pub struct Layout {
    /// NumPy's letter for the type: `f`, `i`, `u`, `b`, `S` or `U`.
    kind: u8,
    size: usize,
    big_endian: bool,
    column_major: bool,
    shape: Vec<usize>,
}

fn bytes<const N: usize>(source: &mut Source) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes)?;
    Ok(bytes)
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn all_finite(numbers: &[f32]) -> bool {
    numbers.iter().fold(0, |most, x| x.abs().to_bits().max(most)) < f32::INFINITY.to_bits()
}

impl Layout {
    /// Reads the header if `magic`, the first bytes of `source`, is that of an array.
    pub fn read(magic: &[u8], source: &mut Source) -> Result<Option<Self>> {
        match *magic {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::npy(source).map(Some),
            [0, 0, 8 | 9 | 11..=14, 1..=8, ..] => Self::idx(source).map(Some),
            _ => Ok(None),
        }
    }

    fn idx(source: &mut Source) -> Result<Self> {
        let [_, _, code, axes] = bytes(source)?;
        let (kind, size) = match code {
            8 => (b'u', 1),
            9 => (b'i', 1),
            11 => (b'i', 2),
            12 => (b'i', 4),
            13 => (b'f', 4),
            _ => (b'f', 8),
        };
        let shape =
            (0..axes).map(|_| Ok(u32::from_be_bytes(bytes(source)?) as usize)).collect::<Result<_>>()?;
        Ok(Self { kind, size, big_endian: true, column_major: false, shape })
    }

    fn npy(source: &mut Source) -> Result<Self> {
        let length = match bytes::<8>(source)?[6] {
            1 => u16::from_le_bytes(bytes(source)?).into(),
            2 | 3 => u32::from_le_bytes(bytes(source)?),
            version => bail!("version {version} of the .npy format is not supported"),
        };
        let mut header = vec![0; length.min(1 << 16) as usize];
        source.read_exact(&mut header)?;
        let header = String::from_utf8_lossy(&header).replace('"', "'").replace(' ', "");
        let value = |key: &str, open: &str, close: char| {
            Some(header.split_once(&format!("'{key}':{open}"))?.1.split_once(close)?.0)
        };
        let shape = value("shape", "(", ')').and_then(|axes| {
            axes.split_terminator(',').map(|axis| axis.trim_end_matches('L').parse().ok()).collect()
        });
        let Some(shape) = shape else { bail!("the .npy header {} is damaged", quote(&header)) };
        let descr = value("descr", "'", '\'').unwrap_or("structured");
        let count = descr.get(2..).and_then(|count| count.parse::<u16>().ok()).map_or(0, usize::from);
        let (kind, size) = match (descr.as_bytes().get(1).copied().unwrap_or(0), count) {
            supported @ ((b'f', 4 | 8)
            | (b'i' | b'u', 1 | 2 | 4 | 8)
            | (b'b', 1)
            | (b'S', 1..=MAX_ELEMENT)) => supported,
            (b'U', 1..) if 4 * count <= MAX_ELEMENT => (b'U', 4 * count),
            _ => bail!(
                "arrays of type {} are not supported; save it with astype(float) or astype(str)",
                quote(descr)
            ),
        };
        let column_major = header.contains("'fortran_order':True");
        Ok(Self { kind, size, big_endian: descr.starts_with('>'), column_major, shape })
    }

    /// An element's bytes as an unsigned number.
    #[inline]
    fn bits(&self, element: &[u8]) -> u64 {
        match (element.try_into(), element.try_into()) {
            (Ok(four), _) if !self.big_endian => u32::from_le_bytes(four).into(),
            (_, Ok(eight)) if !self.big_endian => u64::from_le_bytes(eight),
            _ if self.big_endian => element.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            _ => element.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        }
    }

    #[inline]
    fn number(&self, element: &[u8]) -> f64 {
        let (bits, unused) = (self.bits(element), 64 - 8 * self.size);
        match (self.kind, self.size) {
            (b'f', 4) => f32::from_bits(bits as u32).into(),
            (b'f', _) => f64::from_bits(bits),
            (b'i', _) => (((bits << unused) as i64) >> unused) as f64,
            _ => bits as f64,
        }
    }

    fn text(&self, element: &[u8]) -> Result<String> {
        let letter = |unit| char::from_u32(self.bits(unit) as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
        let padded = match self.kind {
            b'U' => element.chunks_exact(4).map(letter).collect(),
            _ => text(element)?.to_owned(),
        };
        Ok(padded.trim_end_matches('\0').into())
    }

    /// `stored` starts with the elements. It is made of `f32`, so that those need no copy.
    fn block(&self, stored: Vec<f32>, width: usize, lines: Vec<u64>, request: &Request) -> Result<Block> {
        let elements: &[u8] = &bytemuck::cast_slice(&stored)[..lines.len() * width * self.size];
        match (self.kind, self.size) {
            _ if !request.options.missing.is_empty() => {}
            (b'u' | b'b', 1) => return Ok(Block::plain(Cells::Bytes(elements.into()), width, lines)),
            (b'f', 4) if self.big_endian == cfg!(target_endian = "big") && all_finite(&stored) => {
                return Ok(Block::plain(Cells::Singles(stored), width, lines));
            }
            _ => {}
        }
        let spelling = Spelling::new(Decimal::Point, &request.options.missing);
        let mut builder = Builder::new(width, request.exact, lines.len());
        for (row, line) in elements.chunks_exact(width * self.size).zip(lines) {
            for (column, element) in row.chunks_exact(self.size).enumerate() {
                match self.kind {
                    b'S' | b'U' => builder.push(column, spelling.of_text(&self.text(element)?)),
                    _ => builder.push(column, spelling.of_number(self.number(element))),
                }
            }
            builder.end_row(line);
        }
        Ok(builder.finish())
    }

    /// Gathers the rows from `first` on out of a column-major array.
    fn transpose(&self, spill: &Spill, first: usize, width: usize, elements: &mut [u8]) -> Result<()> {
        let mut run = vec![0; elements.len() / width];
        for column in 0..width {
            // The stored order of the columns has the axes reversed.
            let reverse = |(rest, stored), &axis| (rest / axis, stored * axis + rest % axis);
            let (_, stored) = self.shape[1..].iter().rfold((column, 0), reverse);
            spill.read(((stored * self.shape[0] + first) * self.size) as u64, &mut run)?;
            for (row, element) in
                elements.chunks_exact_mut(width * self.size).zip(run.chunks_exact(self.size))
            {
                row[column * self.size..][..self.size].copy_from_slice(element);
            }
        }
        Ok(())
    }
}

/// Copies `length` bytes to a temporary file, where they can be read in any order.
fn spool(source: &mut Source, mut length: usize) -> Result<Spill> {
    let (mut spill, mut buffer) = (Spill::new()?, vec![0; length.min(1 << 20)]);
    while length > 0 {
        buffer.truncate(length);
        source.read_exact(&mut buffer)?;
        spill.append(&buffer)?;
        length -= buffer.len();
    }
    Ok(spill)
}

pub fn read(layout: &Layout, mut source: Source, request: &Request, sink: &mut Sink) -> Result<()> {
    let Some((&rows, axes)) = layout.shape.split_first() else {
        bail!("the array is a single value, not rows")
    };
    let width = axes.iter().fold(1, |width: usize, &axis| width.saturating_mul(axis));
    if !(1..=MAX_COLUMNS).contains(&width) {
        bail!(
            "an array of shape {:?} has {width} columns, and the limit is 1 to {MAX_COLUMNS}",
            layout.shape
        );
    }
    (sink.schema.origin, sink.schema.names) = (Origin::Array, numbered(1..=width));
    let row_bytes = width * layout.size;
    let spill =
        layout.column_major.then(|| spool(&mut source, rows.saturating_mul(row_bytes))).transpose()?;
    let step = (BLOCK_CELLS / width / layout.size.div_ceil(8)).clamp(1, 1 << 15);
    let piece = |first: usize| -> Piece {
        let lines: Vec<_> = (first..rows.min(first + step)).map(|row| row as u64 + 1).collect();
        let mut stored = vec![0f32; (lines.len() * row_bytes).div_ceil(4)];
        let elements = &mut bytemuck::cast_slice_mut(&mut stored)[..lines.len() * row_bytes];
        let read = match &spill {
            Some(spill) => layout.transpose(spill, first, width, elements),
            None => source.read_exact(elements).map_err(Into::into),
        };
        Box::new(move || read.and_then(|()| layout.block(stored, width, lines, request)))
    };
    sink.drain(&mut (0..rows).step_by(step).map(piece))?;
    // Reading to the end also makes gzip check its checksum.
    if source.read(&mut [0])? > 0 {
        bail!("there is more data after the array of shape {:?}", layout.shape);
    }
    Ok(())
}
