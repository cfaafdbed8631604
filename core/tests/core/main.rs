//! The core against its plain model, and against mathematical properties.

mod cpu;
