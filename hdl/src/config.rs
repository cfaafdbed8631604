//! The sizes from which an accelerator core is generated.

/// The lane counts that can be generated. A lane is one multiplier of the matrix engine.
pub const LANE_COUNTS: [usize; 6] = [4, 8, 16, 32, 64, 128];

/// Entries of a block RAM that is 18 bits wide.
pub(crate) const BLOCK_DEPTH: usize = 1024;

/// The sizes of one core. The core reports them to its host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    /// Multipliers of the matrix engine: one of [`LANE_COUNTS`].
    pub lanes: usize,
    /// Pages of matrix memory, from 5 to 16. An instruction's operands lie on different pages.
    pub pages: usize,
    /// Lines of [`Config::width`] words in a page: a power of two from 64 to 8192.
    pub page_lines: usize,
    /// Entries of scalar memory: 1024, 2048 or 4096.
    pub scalars: usize,
    /// 64-bit slots of program memory: 1024, 2048, 4096 or 8192.
    pub slots: usize,
}

impl Config {
    /// A core for training. With 128 lanes it fills an ECP5-85F; fewer lanes get as much memory as
    /// 16-bit addresses reach.
    pub fn trainer(lanes: usize) -> Result<Self, String> {
        let config =
            Self { lanes, pages: 9, page_lines: BLOCK_DEPTH, scalars: 4096, slots: 8192 }.checked()?;
        Ok(Self { page_lines: (16 * BLOCK_DEPTH / config.width()).min(4096), ..config })
    }

    /// Itself, or what is wrong with it.
    pub fn checked(self) -> Result<Self, String> {
        let power_of_two =
            |size: usize, least, most| size.is_power_of_two() && (least..=most).contains(&size);
        if !LANE_COUNTS.contains(&self.lanes) {
            return Err(format!("{} lanes cannot be generated: choose from {LANE_COUNTS:?}", self.lanes));
        }
        let sound = (5..=16).contains(&self.pages)
            && power_of_two(self.page_lines, 64, 8192)
            && self.lines() <= 1 << 16
            && power_of_two(self.scalars, 1024, 4096)
            && power_of_two(self.slots, 1024, 8192);
        if sound { Ok(self) } else { Err(format!("the memory sizes of {self:?} are out of range")) }
    }

    /// Words in a line: the columns of the array, and the lanes of the vector unit.
    pub fn width(&self) -> usize {
        1 << self.lanes.ilog2().div_ceil(2)
    }

    /// Rows of the array: the width, or half of it.
    pub fn rows(&self) -> usize {
        self.lanes / self.width()
    }

    /// Lines of matrix memory.
    pub fn lines(&self) -> usize {
        self.pages * self.page_lines
    }

    /// The 18x18 multipliers of the whole core.
    pub fn multipliers(&self) -> usize {
        self.lanes + self.width() + 5
    }

    /// The 18-kbit block RAMs of the whole core.
    pub fn block_rams(&self) -> usize {
        let blocks = |depth: usize, bits: usize| bits.div_ceil(crate::parts::block_width(depth));
        self.pages * self.width() * blocks(self.page_lines, 16)
            + 3 * blocks(self.scalars, 32)
            + blocks(self.slots, 64)
            + 1
    }
}
