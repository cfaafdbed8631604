//! The sizes past which a file is refused.

/// Columns in a file, and inputs of a network after categories are expanded.
pub const MAX_COLUMNS: usize = 65_536;

/// Classes of a target.
pub const MAX_CLASSES: usize = 4_096;

/// Different values in a category column; a text column with more is free text.
pub const MAX_CATEGORIES: usize = 65_536;

/// The most frequent categories of a column that each get an input.
pub const KEPT_CATEGORIES: usize = 256;

/// Bytes in a row of a text file.
pub const MAX_LINE: usize = 16 << 20;

/// The magnitude of a number, which leaves room to take differences in `f64`.
pub const MAX_MAGNITUDE: f64 = 1e300;
