//! Transposing, in blocks of 16 by 16 words.

use super::super::task::{Kernel, LANES, PANELS};
use super::Call;
use super::memory::Line;
use super::strip::Extremes;
use super::vector::Vector;

/// Lines in a block.
const BLOCK: usize = LANES / 2;

/// Runs [`Kernel::Transpose`] and [`Kernel::Mirror`].
#[inline(always)]
pub fn transpose<V: Vector>(call: Call) -> u64 {
    let (out, strip) = (call.out(), call.task.strip);
    let (source_pairs, first_source, mirrors) = match call.task.kernel {
        Kernel::Transpose { source_rows } => (source_rows.div_ceil(2), 0, false),
        _ => (out.extent.pairs(), strip, true),
    };
    let mut extremes = Extremes::<V>::new();
    for panel in 0..out.extent.panels() {
        let column = PANELS * strip + panel;
        for (row, lines) in out.panel(panel).chunks(BLOCK).enumerate() {
            let kept = mirrors && row <= column;
            let (down, across) = if kept { (row, column) } else { (column, row) };
            let source = call.lines(across / PANELS - first_source, (across % PANELS + 1) * source_pairs);
            let mut block = load::<V>(&source[across % PANELS * source_pairs + down * BLOCK..]);
            if !kept {
                block = V::transpose(block);
            }
            for (index, words) in block.into_iter().enumerate() {
                match lines.get(index) {
                    Some(line) if mirrors => extremes.store(words, line),
                    Some(line) => words.store(line),
                    None => {}
                }
            }
        }
    }
    extremes.saturations(out)
}

/// The first block of `lines`, with zeros for those past the end.
#[inline(always)]
fn load<V: Vector>(lines: &[Line]) -> [V; BLOCK] {
    let mut block = [V::splat(0); BLOCK];
    for (index, words) in block.iter_mut().enumerate() {
        if let Some(line) = lines.get(index) {
            *words = V::load(line);
        }
    }
    block
}
