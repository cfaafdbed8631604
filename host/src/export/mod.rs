//! Models for other runtimes.

mod c;
mod columns;
mod onnx;

pub use c::c_header;
pub use onnx::onnx;
