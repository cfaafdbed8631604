//! Number formats, the kernel set, LSMR and ADMM. No files, no terminal.

pub mod dataset;
