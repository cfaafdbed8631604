//! Training rows: in memory if the budget allows, otherwise in a temporary file.

use super::Preprocessing;
use super::images::Images;
use super::kernels::prefault;
use super::targets::TargetReader;
use crate::Task;
use crate::error::{Result, bail};
use crate::table::{Spill, Table};
use gradless_core::dataset::{Dataset, Targets};
use gradless_core::train::{self, Shape, Share};
use std::ops::Range;

/// Rows this close together are read in one call, along with those between them.
const NEAR: u32 = 4;

/// The most words read in one call.
const LONGEST_READ: usize = 1 << 16;

/// The encoded rows that training draws on. Where they are kept changes no bit of the result.
#[derive(Debug)]
pub struct TrainingRows<'a> {
    shape: Shape,
    share: Share,
    /// The rows that this process keeps.
    held: Range<usize>,
    /// All of those, or those last fetched from elsewhere.
    data: Dataset,
    source: Source<'a>,
    class_counts: Vec<usize>,
}

#[derive(Debug)]
enum Source<'a> {
    Resident,
    File(RowFile),
    /// With every row's targets, and how many more rows are fetched before all are encoded for good.
    Images(Images<'a>, Targets, usize),
}

/// The images that a fetch should bring in: so few stay in the cache.
const IMAGES_AT_ONCE: usize = 256;
/// A run that makes more passes over images is quicker if their words are kept.
const IMAGE_PASSES: usize = 2;

/// Rows on disk: each is its input words, then its label or target words.
#[derive(Debug)]
struct RowFile {
    spill: Spill,
    /// Words in a row.
    length: usize,
    /// The rows that one fetch may bring in.
    capacity: usize,
    buffer: Vec<i16>,
}

/// The targets of some rows as words, whichever their kind.
fn words_of(targets: &Targets) -> &[i16] {
    match targets {
        Targets::Classes { labels, .. } => bytemuck::cast_slice(labels),
        Targets::Values { words, .. } => words,
    }
}

/// Makes room in `targets` for `length` words.
fn resized(targets: &mut Targets, length: usize) -> &mut [i16] {
    match targets {
        Targets::Classes { labels, .. } => {
            labels.resize(length, 0);
            bytemuck::cast_slice_mut(labels)
        }
        Targets::Values { words, .. } => {
            words.resize(length, 0);
            words
        }
    }
}

impl RowFile {
    fn append(&mut self, data: &Dataset) -> Result<()> {
        let targets = words_of(&data.targets).chunks_exact(self.length - data.width);
        self.buffer.clear();
        for (inputs, targets) in data.inputs.chunks_exact(data.width).zip(targets) {
            self.buffer.extend_from_slice(inputs);
            self.buffer.extend_from_slice(targets);
        }
        self.spill.append(bytemuck::cast_slice(&self.buffer)).map(drop)
    }

    /// Replaces `data` with the numbered rows, in that order.
    fn read(&mut self, numbers: &[u32], data: &mut Dataset) -> Result<()> {
        let (length, width) = (self.length, data.width);
        data.inputs.resize(numbers.len() * width, 0);
        let targets = resized(&mut data.targets, numbers.len() * (length - width));
        let mut places = data.inputs.chunks_exact_mut(width).zip(targets.chunks_exact_mut(length - width));
        let runs = numbers.chunk_by(|&a, &b| a < b && b - a <= NEAR);
        let runs: Vec<_> = runs.flat_map(|run| run.chunks(LONGEST_READ.div_ceil(length))).collect();
        let words_in = |run: &[u32]| run[0] as usize * length..(run[run.len() - 1] as usize + 1) * length;
        for words in runs.iter().map(|run| words_in(run)) {
            self.spill.expect(2 * words.start as u64, 2 * words.len() as u64);
        }
        for run in runs {
            let words = words_in(run);
            self.buffer.resize(words.len(), 0);
            self.spill.read(2 * words.start as u64, bytemuck::cast_slice_mut(&mut self.buffer))?;
            for (&number, (inputs, targets)) in run.iter().zip(&mut places) {
                let row = &self.buffer[(number - run[0]) as usize * length..][..length];
                inputs.copy_from_slice(&row[..width]);
                targets.copy_from_slice(&row[width..]);
            }
        }
        Ok(())
    }
}

impl TrainingRows<'_> {
    /// How many rows each class has; empty for regression.
    pub fn class_counts(&self) -> &[usize] {
        &self.class_counts
    }
}

impl train::Rows for TrainingRows<'_> {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn is_resident(&self) -> bool {
        matches!(self.source, Source::Resident)
    }

    fn capacity(&self) -> usize {
        match &self.source {
            Source::Resident => usize::MAX,
            Source::File(file) => file.capacity,
            Source::Images(..) => IMAGES_AT_ONCE,
        }
    }

    fn share(&self) -> Share {
        self.share
    }

    fn fetch(&mut self, numbers: &mut [u32]) -> gradless_core::Result<&Dataset> {
        let failed = gradless_core::Error::Failed;
        if self.share != Share::WHOLE {
            for number in &mut *numbers {
                if !self.held.contains(&(*number as usize)) {
                    return Err(failed(format!("rank {} does not hold row {number}", self.share.rank)));
                }
                *number -= self.held.start as u32;
            }
        }
        let data = &mut self.data;
        match &mut self.source {
            Source::Resident => return Ok(data),
            Source::File(file) => file.read(numbers, data).map_err(|error| failed(error.to_string()))?,
            Source::Images(images, targets, left) if *left < numbers.len() => {
                data.inputs = vec![0; self.shape.rows * data.width];
                prefault(&mut data.inputs);
                images.read(&Vec::from_iter(0..self.shape.rows as u32), &mut data.inputs);
                (data.targets, self.source) = (targets.clone(), Source::Resident);
                return Ok(data);
            }
            Source::Images(images, targets, left) => {
                *left -= numbers.len();
                data.inputs.resize(numbers.len() * data.width, 0);
                images.read(numbers, &mut data.inputs);
                let (all, width) = (words_of(targets), words_of(targets).len() / self.shape.rows);
                for (row, &number) in
                    resized(&mut data.targets, numbers.len() * width).chunks_mut(width).zip(&*numbers)
                {
                    row.copy_from_slice(&all[number as usize * width..][..width]);
                }
            }
        }
        numbers.iter_mut().zip(0..).for_each(|(number, place)| *number = place);
        Ok(data)
    }
}

/// Drops all but the `kept` rows.
fn keep(data: &mut Dataset, kept: Range<usize>) {
    fn trim<T>(items: &mut Vec<T>, kept: &Range<usize>, width: usize) {
        items.truncate(kept.end * width);
        items.drain(..kept.start * width);
    }
    trim(&mut data.inputs, &kept, data.width);
    match &mut data.targets {
        Targets::Classes { labels, .. } => trim(labels, &kept, 1),
        Targets::Values { words, width } => trim(words, &kept, *width),
    }
}

impl Preprocessing {
    /// The rows of `table` that have a target, ready to train on within the table's memory budget.
    pub fn training_rows<'a>(&self, table: &'a Table) -> Result<TrainingRows<'a>> {
        self.share_of_rows(table, Share::WHOLE, 1)
    }

    /// Like [`Self::training_rows`], but keeps only what one rank needs for its share of each `tile`.
    pub fn share_of_rows<'a>(&self, table: &'a Table, share: Share, tile: usize) -> Result<TrainingRows<'a>> {
        let (reader, mut encoder) = TargetReader::with_encoder(self, table)?;
        let (rows, length) = (reader.rows.len(), encoder.width + reader.rows.targets.len());
        if u32::try_from(rows).is_err() {
            bail!("{}: {rows} rows are more than the limit of {}", table.schema.source, u32::MAX);
        }
        let images = Images::of(table, &reader.rows.counts, &encoder).filter(|_| share == Share::WHOLE);
        let (held, room) = (share.held(rows, tile), table.schema.budget / 2);
        let capacity = (room / (2 * length) as u64) as usize;
        let mut file = match held.len() > capacity && images.is_none() {
            true => Some(RowFile { spill: Spill::new()?, length, capacity, buffer: Vec::new() }),
            false => None,
        };
        let blocks = reader.rows.blocks_with(&held);
        let batches = match file {
            _ if images.is_some() => Vec::new(),
            Some(_) => encoder.batches(&reader.rows, blocks.clone()),
            None => vec![blocks.clone()],
        };

        let classes = (self.target.task() == Task::Classify).then(|| self.outputs());
        let mut class_counts = vec![0; classes.unwrap_or(0)];
        let mut count = |targets: &Targets| {
            if let Targets::Classes { labels, .. } = targets {
                labels.iter().for_each(|&label| class_counts[usize::from(label)] += 1);
            }
        };
        for others in [0..blocks.start, blocks.end..reader.rows.counts.len()] {
            for batch in encoder.batches(&reader.rows, others) {
                count(&reader.words(batch)?);
            }
        }
        let mut data = reader.dataset(&mut encoder, 0..0)?;
        let mut first = reader.rows.count_in(&(0..blocks.start));
        for batch in batches {
            data = reader.dataset(&mut encoder, batch)?;
            count(&data.targets);
            let end = first + data.rows();
            keep(&mut data, held.start.saturating_sub(first)..held.end.min(end) - first);
            file.as_mut().map(|file| file.append(&data)).transpose()?;
            first = end;
        }
        let source = match images {
            Some(images) => {
                let targets = reader.words(blocks)?;
                count(&targets);
                Source::Images(
                    images,
                    targets,
                    if rows > capacity { usize::MAX } else { IMAGE_PASSES * rows },
                )
            }
            None => file.map_or(Source::Resident, Source::File),
        };
        let shape = Shape { rows, inputs: encoder.width, outputs: self.outputs(), classes };
        Ok(TrainingRows { shape, share, held, data, source, class_counts })
    }
}
