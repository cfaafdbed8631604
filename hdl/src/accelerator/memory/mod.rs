//! Matrix memory: pages of lines, with one port for the matrix engine and one for the vector unit.
//!
//! On each side, a page serves one address in a cycle. So a unit reads two lines and writes a
//! third at once when they lie on different pages, and the two units never meet.

mod decoder;
mod lane;

use crate::Config;
use crate::isa::format_of_bits;
use crate::parts::{block, several};
use crate::prelude::*;
use decoder::PageDecoder;
use lane::MemoryLane;

format_of_bits! {
    /// A request for a line.
    Access {
        address: Bits<16>,
        valid: Bit,
    }
}

/// A unit's requests. A line follows its read after `timing::READ` cycles, and is zero if there was
/// none. Words to write follow their request after one cycle.
#[derive(LogicInterface, Default)]
#[join = "RequestsIn"]
pub struct RequestsOut {
    pub a: Signal<Out, Access>,
    pub b: Signal<Out, Access>,
    pub write: Signal<Out, Access>,
}

/// The memory's end of [`RequestsOut`].
#[derive(LogicInterface, Default)]
#[join = "RequestsOut"]
pub struct RequestsIn {
    pub a: Signal<In, Access>,
    pub b: Signal<In, Access>,
    pub write: Signal<In, Access>,
}

/// All pages.
#[derive(LogicBlock)]
pub struct Memory {
    pub clock: Signal<In, Clock>,
    pub matrix: RequestsIn,
    pub matrix_a: Vec<Signal<Out, Bits<16>>>,
    pub matrix_b: Vec<Signal<Out, Bits<16>>>,
    pub matrix_words: Vec<Signal<In, Bits<16>>>,
    pub vector: RequestsIn,
    pub vector_a: Vec<Signal<Out, Bits<16>>>,
    pub vector_b: Vec<Signal<Out, Bits<16>>>,
    pub vector_words: Vec<Signal<In, Bits<16>>>,
    /// Which of `vector_words` are stored.
    pub vector_stores: Vec<Signal<In, Bit>>,
    matrix_side: PageDecoder,
    vector_side: PageDecoder,
    lanes: Vec<MemoryLane>,
}

impl Memory {
    pub fn new(config: &Config) -> Self {
        let width = config.width();
        block!(matrix_a: several(width), matrix_b: several(width), matrix_words: several(width),
            vector_a: several(width), vector_b: several(width), vector_words: several(width),
            vector_stores: several(width),
            matrix_side: PageDecoder::new(config), vector_side: PageDecoder::new(config),
            lanes: (0..width).map(|_| MemoryLane::new(config)).collect(); clock, matrix, vector)
    }
}

impl Logic for Memory {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, matrix_side, vector_side);
        RequestsIn::link(&mut self.matrix, &mut self.matrix_side.requests);
        RequestsIn::link(&mut self.vector, &mut self.vector_side.requests);
        for j in 0..self.lanes.len() {
            self.lanes[j].clock.next = self.clock.val();
            self.lanes[j].matrix_addresses.next = self.matrix_side.addresses.val();
            self.lanes[j].matrix.pages.next = self.matrix_side.pages.val();
            self.lanes[j].matrix.word.next = self.matrix_words[j].val();
            self.lanes[j].matrix.store.next = true;
            self.matrix_a[j].next = self.lanes[j].matrix.a.val();
            self.matrix_b[j].next = self.lanes[j].matrix.b.val();

            self.lanes[j].vector_addresses.next = self.vector_side.addresses.val();
            self.lanes[j].vector.pages.next = self.vector_side.pages.val();
            self.lanes[j].vector.word.next = self.vector_words[j].val();
            self.lanes[j].vector.store.next = self.vector_stores[j].val();
            self.vector_a[j].next = self.lanes[j].vector.a.val();
            self.vector_b[j].next = self.lanes[j].vector.b.val();
        }
    }
}
