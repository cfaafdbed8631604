//! The core against its plain model, and against mathematical properties.

mod cpu;
mod training;
mod updates;
