//! Turns files into tables.

mod array;
mod delimited;
mod dialect;
mod fields;
mod header;
mod labels;
mod libsvm;
mod matrix;
mod source;
mod spelling;

pub(crate) use header::UNNAMED_INDEX;
pub use matrix::{Matrix, read_matrix};
pub use source::open_text;
pub use spelling::MISSING;

use crate::error::{Result, bail};
use crate::limits::MAX_LINE;
use crate::table::{Block, Schema, Store, Table, in_order};
use crate::{DataOptions, Format, Preprocessing, ReadOptions};
use fields::{Chunk, Cursor, count_lines};
use labels::Labels;
use source::Source;
use std::io::Read;
use std::path::Path;

/// What the caller knows about a file and wants from it.
struct Request<'a> {
    options: &'a ReadOptions,
    /// Names that mark a row as the header.
    names: Vec<&'a str>,
    /// Whether a header would have to hold some of `names`.
    for_model: bool,
    /// Whether numbers keep every digit.
    exact: bool,
    /// Whether the file holds only targets.
    are_labels: bool,
}

impl<'a> Request<'a> {
    fn new(options: &'a ReadOptions) -> Self {
        Self { options, names: Vec::new(), for_model: false, exact: false, are_labels: false }
    }

    fn for_model(options: &'a ReadOptions, preprocessing: &'a Preprocessing) -> Self {
        let names = preprocessing.columns.iter().map(|column| column.name.as_str()).collect();
        Self { names, for_model: true, ..Self::new(options) }
    }
}

/// Makes a block of rows that have been read. It may run on any thread.
pub(crate) type Piece<'a> = Box<dyn FnOnce() -> Result<Block> + Send + 'a>;

/// The rest of a file, which is read as this advances.
pub(crate) type Pieces<'a, 'p> = &'a mut (dyn Iterator<Item = Piece<'p>> + Send);

/// Takes a file's rows in place of the table that would keep them. It counts them, unless it fails.
type Consumer<'a> = &'a mut (dyn FnMut(&Table, Pieces) -> Option<usize> + Send);

/// The table that a reader is filling.
struct Sink<'a> {
    schema: Schema,
    store: Store,
    labels: Option<Labels>,
    consumer: Option<Consumer<'a>>,
}

impl Sink<'_> {
    /// Takes all the rows of a file whose columns are known. Those of labels are known only at the end.
    fn drain(&mut self, pieces: Pieces) -> Result<()> {
        let Some(consumer) = self.consumer.take().filter(|_| self.labels.is_none()) else {
            return in_order(pieces, |piece| piece(), |block| self.push(block));
        };
        let empty = Table { schema: self.schema.clone(), store: Store::default() };
        let Some(rows) = consumer(&empty, pieces) else { bail!("the rows were refused") };
        self.schema.file_rows = rows;
        Ok(())
    }

    fn push(&mut self, mut block: Block) -> Result<()> {
        self.schema.file_rows += block.rows();
        if let Some(labels) = &mut self.labels {
            block.labels = Some(Box::new(labels.take(block.rows())?));
        }
        self.store.push(block)
    }
}

/// The start of a text, after the lines that the user skips.
struct Head {
    chunk: Chunk,
    /// Whether this is all of the text.
    complete: bool,
}

impl Head {
    fn read(source: &mut Source, skipped: u64) -> Result<Self> {
        const STEP: usize = 1 << 16;
        const LINES: u64 = 12;
        let (mut bytes, mut lines, mut complete) = (Vec::with_capacity(STEP), 0, false);
        while !complete && lines < skipped.saturating_add(LINES) && bytes.len() <= MAX_LINE {
            let known = bytes.len();
            complete = source.take(STEP as u64).read_to_end(&mut bytes)? < STEP;
            lines += count_lines(&bytes[known..]);
        }
        if let Some(at) = memchr::memchr(0, &bytes) {
            let line = count_lines(&bytes[..at]) + 1;
            bail!(
                "line {line} has a zero byte, so this is not UTF-8 text, .npy or IDX; for UTF-16, pass --encoding utf-16le"
            );
        }
        if !complete && lines <= skipped {
            bail!("line {} is longer than the limit of {} MiB", lines + 1, MAX_LINE >> 20);
        }
        let mut cursor = Cursor::new(&bytes, b',', 1);
        while cursor.line <= skipped && cursor.at < bytes.len() {
            cursor.rest_of_line();
        }
        let (at, line) = (cursor.at, cursor.line);
        bytes.drain(..at);
        Ok(Self { chunk: Chunk { bytes, line }, complete })
    }
}

/// Names for columns that have none.
fn numbered(numbers: impl Iterator<Item = usize>) -> Vec<String> {
    numbers.map(|number| number.to_string()).collect()
}

fn fill(path: &Path, request: &Request, sink: &mut Sink) -> Result<()> {
    let options = request.options;
    let (magic, mut source) = source::open(path)?;
    if let Some(layout) = array::Layout::read(&magic, &mut source)? {
        array::read(&layout, source, request, sink)?;
    } else {
        let mut source = source::decode(source, options);
        let head = Head::read(&mut source, options.skip_lines.unwrap_or(0))?;
        let may_be_sparse = options.delimiter.is_none() && !request.exact && !request.are_labels;
        match options.format {
            Some(Format::Libsvm) => libsvm::read(head, source, request, sink)?,
            None if may_be_sparse && libsvm::is_libsvm(&head.chunk.bytes) => {
                libsvm::read(head, source, request, sink)?
            }
            _ => delimited::read(head, source, request, sink)?,
        }
    }
    if sink.schema.file_rows == 0 {
        bail!("the file has no rows");
    }
    sink.labels.take().map_or(Ok(()), |labels| labels.finish(&mut sink.schema))
}

fn read_table(path: &Path, request: &Request) -> Result<Table> {
    read_into(path, request, None)
}

fn read_into(path: &Path, request: &Request, consumer: Option<Consumer>) -> Result<Table> {
    let options = request.options;
    let labels = options.labels.as_ref().map(|path| Labels::read(path, options)).transpose()?;
    let schema = Schema { source: source::name(path), budget: options.budget(), ..Schema::default() };
    let mut sink = Sink { store: Store::new(options.room()), schema, labels, consumer };
    fill(path, request, &mut sink).map_err(|error| error.within(&sink.schema.source))?;
    let Sink { mut schema, store, .. } = sink;
    schema.notes = schema.notes.iter().map(|note| format!("{}: {note}", schema.source)).collect();
    Ok(Table { schema, store })
}

impl Table {
    /// Reads a training file, or standard input for `-`.
    pub fn read_training(path: &Path, options: &DataOptions) -> Result<Self> {
        let lists = [&options.target, &options.ignore, &options.categorical, &options.numeric];
        let names = lists.into_iter().flatten().flat_map(|list| list.split(',')).collect();
        read_table(path, &Request { names, ..Request::new(&options.read) })
    }

    /// Reads a file of test rows with the columns of `training`.
    pub fn read_test(path: &Path, options: &DataOptions, training: &Self) -> Result<Self> {
        let options = ReadOptions {
            labels: options.test_labels.clone(),
            cell_memory: Some(training.store.room),
            ..options.read.clone()
        };
        let names = training.names().iter().map(String::as_str).collect();
        read_table(path, &Request { names, for_model: true, ..Request::new(&options) })
    }

    /// Reads a file to give to a model that was trained with `preprocessing`.
    pub fn read_for(path: &Path, options: &ReadOptions, preprocessing: &Preprocessing) -> Result<Self> {
        read_table(path, &Request::for_model(options, preprocessing))
    }

    /// The same, where `consumer` gets the rows instead if the columns are known before them.
    pub(crate) fn read_passing(
        path: &Path,
        options: &ReadOptions,
        preprocessing: &Preprocessing,
        consumer: Consumer,
    ) -> Result<Self> {
        read_into(path, &Request::for_model(options, preprocessing), Some(consumer))
    }
}
