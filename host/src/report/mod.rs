//! Self-contained HTML pages with charts.

mod chart;
mod page;
mod recorder;
pub(crate) mod tables;
mod training;

pub use chart::{Axis, Chart, box_plot};
pub use page::Page;
pub use recorder::Recorder;
pub use tables::significant;
