//! Keeps blocks in memory or, if they pass a budget, in a temporary file.

use super::{Block, Cells, with_cells};
use crate::{Error, Result};
use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

/// A temporary file. It has no name, so it goes away however the process ends.
#[derive(Debug)]
pub struct Spill {
    file: File,
    length: u64,
}

/// Where temporary files go. Not `/tmp`, which many systems keep in memory.
fn folder() -> PathBuf {
    std::env::var_os("TMPDIR").map_or("/var/tmp".into(), PathBuf::from)
}

fn spill_error(error: io::Error) -> Error {
    let folder = folder();
    Error(format!(
        "cannot keep rows in a temporary file in {}: {error}; set TMPDIR or raise --memory",
        folder.display()
    ))
}

impl Spill {
    pub fn new() -> Result<Self> {
        Ok(Self { file: tempfile::tempfile_in(folder()).map_err(spill_error)?, length: 0 })
    }

    /// Writes at the end, and says where that was.
    pub fn append(&mut self, bytes: &[u8]) -> Result<u64> {
        let offset = self.length;
        self.file.write_all_at(bytes, offset).map_err(spill_error)?;
        self.length += bytes.len() as u64;
        Ok(offset)
    }

    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.file.read_exact_at(bytes, offset).map_err(spill_error)
    }

    /// Lets the disk start on bytes that will soon be read, so that many reads are in flight at once.
    pub fn expect(&self, _offset: u64, _length: u64) {
        #[cfg(target_os = "linux")]
        let _ =
            rustix::fs::fadvise(&self.file, _offset, _length.try_into().ok(), rustix::fs::Advice::WillNeed);
    }

    fn read_vec<T: bytemuck::Pod>(&self, offset: u64, length: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); length];
        self.read(offset, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }
}

/// Where a block lies in the file: its cells as they are in memory, and the rest serialised.
#[derive(Debug)]
struct Spilled {
    is_bytes: bool,
    cells_at: u64,
    rest_at: u64,
    rest_length: usize,
    labels: Option<Box<Spilled>>,
}

impl Spilled {
    fn write(spill: &mut Spill, mut block: Block) -> Result<Self> {
        let labels = block.labels.take().map(|labels| Self::write(spill, *labels)).transpose()?;
        let rest = postcard::to_allocvec(&block).map_err(|e| spill_error(io::Error::other(e.to_string())))?;
        Ok(Self {
            is_bytes: matches!(block.cells, Cells::Bytes(_)),
            cells_at: spill.append(with_cells!(block, cells => bytemuck::cast_slice(cells)))?,
            rest_at: spill.append(&rest)?,
            rest_length: rest.len(),
            labels: labels.map(Box::new),
        })
    }

    fn read(&self, spill: &Spill) -> Result<Block> {
        let rest = spill.read_vec(self.rest_at, self.rest_length)?;
        let mut block: Block =
            postcard::from_bytes(&rest).map_err(|e| spill_error(io::Error::other(e.to_string())))?;
        let length = block.rows() * block.width;
        block.cells = match self.is_bytes {
            true => Cells::Bytes(spill.read_vec(self.cells_at, length)?),
            false => Cells::Singles(spill.read_vec(self.cells_at, length)?),
        };
        block.labels = self.labels.as_ref().map(|labels| labels.read(spill)).transpose()?.map(Box::new);
        Ok(block)
    }
}

/// The blocks of a table, in order: all in memory, or all in the file.
#[derive(Debug, Default)]
pub struct Store {
    held: Vec<Block>,
    spilled: Vec<Spilled>,
    spill: Option<Spill>,
    /// Each block's [`Block::boxed_columns`].
    boxed: Vec<Vec<u32>>,
    /// The number of rows in each block.
    pub rows: Vec<usize>,
    /// The memory that further blocks may take.
    pub room: u64,
}

impl Store {
    pub fn new(room: u64) -> Self {
        Self { room, ..Self::default() }
    }

    pub fn push(&mut self, block: Block) -> Result<()> {
        if block.rows() == 0 {
            return Ok(());
        }
        self.rows.push(block.rows());
        self.boxed.push(block.boxed_columns());
        let spill = match (&mut self.spill, self.room.checked_sub(block.bytes() as u64)) {
            (None, Some(room)) => {
                self.room = room;
                self.held.push(block);
                return Ok(());
            }
            (Some(spill), _) => spill,
            (none, None) => none.insert(Spill::new()?),
        };
        // Keeping a part would speed up little, and take memory that training can use.
        self.room = 0;
        for block in self.held.drain(..).chain([block]) {
            self.spilled.push(Spilled::write(spill, block)?);
        }
        Ok(())
    }

    pub fn is_resident(&self) -> bool {
        self.spill.is_none()
    }

    /// The blocks, if they are in memory.
    pub fn held(&self) -> Option<&[Block]> {
        self.is_resident().then_some(&self.held)
    }

    pub fn get(&self, index: usize) -> Result<Cow<'_, Block>> {
        match &self.spill {
            Some(spill) => self.spilled[index].read(spill).map(Cow::Owned),
            None => Ok(Cow::Borrowed(&self.held[index])),
        }
    }

    /// Whether a block could have a missing cell in `column`, without reading it from the file.
    pub fn may_lack(&self, index: usize, column: usize) -> bool {
        self.boxed[index].binary_search(&(column as u32)).is_ok()
    }

    /// Hands over the blocks one by one, so that their memory is freed on the way.
    pub fn into_blocks(self) -> impl Iterator<Item = Result<Block>> {
        let Self { held, spilled, spill, .. } = self;
        let rest = spilled.into_iter().filter_map(move |block| Some(block.read(spill.as_ref()?)));
        held.into_iter().map(Ok).chain(rest)
    }
}
