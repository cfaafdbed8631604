//! What a host does to run a routine, and the commands for it.

use std::ops::Range;

use gradless_hdl::isa::Opcode;
use ndarray::{ArrayView2, ArrayViewMut2, s};

use super::layout::{ArrayId, Block, Memory, pieces};

/// One step of a routine. A routine that fits the chip is a single [`Step::Run`].
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Load(Panel),
    Store(Panel),
    Run(Segment),
    Host(HostWork),
    /// The host's copy of a temporary is no longer needed.
    Forget(ArrayId),
}

/// The host's share of sums that are too deep for the chip, or that the program wants unrounded.
#[derive(Clone, Copy, Debug)]
pub(crate) enum HostWork {
    /// Nothing: the task only brings its operands to the host.
    Fetch,
    /// Starts a matrix of sums from zero.
    Begin { rows: usize, cols: usize },
    /// Adds the slices that raw products left in `part`, from a row on.
    Add { part: ArrayId, row: usize },
    /// Keeps only each column's own sum, as one row.
    Diagonal,
    /// Rounds the sums as a product does.
    Round { out: ArrayId, scale: ArrayId, bias: Option<ArrayId> },
    /// Rounds the sums as a reduction does.
    Collect { out: ArrayId },
    /// Leaves them as they are.
    Keep { out: ArrayId },
}

/// Slots that the core runs with no word from the host.
#[derive(Clone, Debug, Default)]
pub(crate) struct Segment {
    /// Where it goes in program memory.
    pub address: usize,
    /// Two for each slot.
    pub words: Vec<u32>,
    /// The slots after which it reads no input.
    pub release: usize,
}

impl Segment {
    /// The slots of program memory that it fills.
    pub fn slots(&self) -> Range<usize> {
        self.address..self.address + self.words.len() / 2
    }

    /// Appends the command that puts it in program memory.
    pub fn write(&self, commands: &mut Vec<u32>) {
        commands.extend(Opcode::WriteProgram.command(self.address, self.words.len(), 1));
        commands.extend(&self.words);
    }

    /// The command that starts it.
    pub fn run(&self) -> [u32; 2] {
        Opcode::Run.command(self.address, self.slots().len(), self.release)
    }
}

/// Some rows of up to a line's width of a matrix, or some scalars, and where they lie on the chip.
///
/// Each row crosses the link as whole 32-bit words, low half first. A scalar is a row of two halves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Panel {
    pub(crate) array: ArrayId,
    /// The memory.
    pub memory: Memory,
    /// The entry that holds the first row.
    pub address: usize,
    /// The rows, or the scalars.
    pub rows: Range<usize>,
    /// The columns.
    pub cols: Range<usize>,
}

impl Panel {
    /// The panels of a block that lies at `address`.
    pub(super) fn all_of(block: &Block, address: usize, width: usize) -> impl Iterator<Item = Self> {
        pieces(block.cols.clone(), width).enumerate().map(move |(index, cols)| Self {
            array: block.array,
            memory: block.memory,
            address: address + index * block.rows.len(),
            rows: block.rows.clone(),
            cols,
        })
    }

    /// The words of each row.
    pub fn row_words(&self) -> usize {
        self.cols.len().div_ceil(2)
    }

    /// The words of all rows.
    pub fn words(&self) -> usize {
        self.rows.len() * self.row_words()
    }

    /// Whether the two hold any of the same words of an array.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let meet = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
        self.array == other.array && meet(&self.rows, &other.rows) && meet(&self.cols, &other.cols)
    }

    pub(crate) fn command(&self, opcode: Opcode) -> [u32; 2] {
        opcode.command(self.address, self.words(), self.row_words() - 1)
    }

    /// The command that its words follow, to be written.
    pub fn write_command(&self) -> [u32; 2] {
        self.command(if self.memory == Memory::Lines { Opcode::WriteLines } else { Opcode::WriteScalars })
    }

    /// The command that the core answers with its words.
    pub fn read_command(&self) -> [u32; 2] {
        self.command(if self.memory == Memory::Lines { Opcode::ReadLines } else { Opcode::ReadScalars })
    }

    /// Appends its words, taken from the whole array.
    pub fn pack(&self, array: ArrayView2<i16>, words: &mut Vec<u32>) {
        for row in array.slice(s![self.rows.clone(), self.cols.clone()]).rows() {
            let halves = row.to_slice().expect("arrays are stored row after row");
            words.extend(halves.chunks(2).map(join));
        }
    }

    /// Puts its words into the whole array.
    pub fn unpack(&self, words: &[u32], mut array: ArrayViewMut2<i16>) {
        let mut part = array.slice_mut(s![self.rows.clone(), self.cols.clone()]);
        for (row, words) in part.rows_mut().into_iter().zip(words.chunks(self.row_words())) {
            row.into_iter().zip(words.iter().copied().flat_map(split)).for_each(|(to, half)| *to = half);
        }
    }
}

/// The word of one or two halves.
pub(crate) fn join(halves: &[i16]) -> u32 {
    halves.iter().rev().fold(0, |high, &half| high << 16 | u32::from(half as u16))
}

/// A word's halves.
pub(crate) fn split(word: u32) -> [i16; 2] {
    [word as i16, (word >> 16) as i16]
}
