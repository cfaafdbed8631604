//! Steps the vector unit through the lines of a panel, and fits the host in between.

use crate::accelerator::control::LineAccess;
use crate::accelerator::memory::{Access, RequestsOut};
use crate::isa::timing::VECTOR_WRITE;
use crate::isa::{Vector, format_of_bits};
use crate::parts::{Delay, block};
use crate::prelude::*;

format_of_bits! {
    /// What the lanes do with the lines requested in the same cycle; see [`Vector`].
    Step {
        /// Takes the staged scalars.
        first: Bit,
        /// Ends a reduction.
        finish: Bit,
        store: Bit,
        reduce: Bit,
        shift: Bits<5>,
        factor_staged: Bit,
        factor_is_b: Bit,
        term_staged: Bit,
        term_is_b: Bit,
        larger: Bit,
        smaller: Bit,
        test_a: Bit,
        test_b: Bit,
        keep: Bit,
    }
}

/// Every output but `busy` goes with the requests of the same cycle.
#[derive(LogicBlock)]
pub struct Sequencer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    pub instruction: Signal<In, Vector>,
    pub host: StreamIn<LineAccess>,
    pub requests: RequestsOut,
    pub step: Signal<Out, Step>,
    pub counted: Signal<Out, Bits<16>>,
    /// The two lanes that take `host_word`, as a mask.
    pub written_pair: Signal<Out, Bits<16>>,
    pub read_pair: Signal<Out, Bits<16>>,
    pub host_word: Signal<Out, Word>,
    pub busy: Signal<Out, Bit>,
    /// Its addresses and rows count as it runs.
    vector: DFF<Vector>,
    active: DFF<Bit>,
    first: DFF<Bit>,
    last: DFF<Bit>,
    results: Delay<Access>,
    result: DFF<Access>,
    free: DFF<Bit>,
    a: DFF<Access>,
    b: DFF<Access>,
    write: DFF<Access>,
    step_out: DFF<Step>,
    counted_out: DFF<Bits<16>>,
    writing: DFF<Bits<16>>,
    reading: DFF<Bits<16>>,
    word: DFF<Word>,
}

impl Sequencer {
    pub fn new() -> Self {
        block!(results: Delay::new(VECTOR_WRITE - 1);
            clock, reset, start, instruction, host, requests, step, counted, written_pair, read_pair, host_word,
            busy, vector, active, first, last, result, free, a, b, write, step_out, counted_out, writing,
            reading, word)
    }
}

#[allow(clippy::nonminimal_bool, reason = "another form is another netlist, whose timing is unmeasured")]
impl Logic for Sequencer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, vector, active, first, last, result, free, a, b, write, step_out);
        clock!(self, clock, results, counted_out, writing, reading, word);
        self.requests.a.next = self.a.q.val();
        self.requests.b.next = self.b.q.val();
        self.requests.write.next = self.write.q.val();
        self.step.next = self.step_out.q.val();
        self.counted.next = self.counted_out.q.val();
        self.written_pair.next = self.writing.q.val();
        self.read_pair.next = self.reading.q.val();
        self.host_word.next = self.word.q.val();
        self.busy.next = self.active.q.val();

        self.vector.d.next.a = self.vector.q.val().a + self.active.q.val();
        self.vector.d.next.b = self.vector.q.val().b + self.active.q.val();
        self.vector.d.next.out = self.vector.q.val().out + self.active.q.val();
        self.vector.d.next.rows = self.vector.q.val().rows - 1;
        self.last.d.next = self.vector.q.val().rows == 1;
        self.active.d.next = self.active.q.val() && !self.last.q.val();
        self.first.d.next = self.start.val();
        if self.start.val() {
            self.vector.d.next = self.instruction.val();
            self.last.d.next = self.instruction.val().rows == 0;
            self.active.d.next = true;
        }
        if self.reset.val() {
            self.active.d.next = false;
        }

        self.step_out.d.next.first = self.first.q.val();
        self.step_out.d.next.store = self.active.q.val() && !self.vector.q.val().reduce;
        self.step_out.d.next.reduce = self.active.q.val() && self.vector.q.val().reduce;
        self.step_out.d.next.finish = (self.step_out.d.val().reduce && self.last.q.val()) || self.reset.val();
        self.step_out.d.next.shift = self.vector.q.val().shift;
        self.step_out.d.next.factor_staged = self.vector.q.val().factor_staged;
        self.step_out.d.next.factor_is_b = self.vector.q.val().factor_is_b;
        self.step_out.d.next.term_staged = self.vector.q.val().term_staged;
        self.step_out.d.next.term_is_b = self.vector.q.val().term_is_b;
        self.step_out.d.next.larger = self.vector.q.val().larger;
        self.step_out.d.next.smaller = self.vector.q.val().smaller;
        self.step_out.d.next.test_a = self.vector.q.val().test_a;
        self.step_out.d.next.test_b = self.vector.q.val().test_b;
        self.step_out.d.next.keep = self.vector.q.val().keep;
        self.counted_out.d.next = 0.into();
        if self.active.q.val() {
            self.counted_out.d.next = self.vector.q.val().counted;
        }

        // The host may write in a cycle with no result to store and no read on an input's page.
        self.results.d.next.address = self.vector.q.val().out;
        self.results.d.next.valid = self.step_out.d.val().store;
        self.result.d.next = self.results.q.val();
        self.free.d.next =
            !self.results.q.val().valid && !(self.active.d.val() && self.vector.d.val().exclusive);
        self.host.ready.next = self.free.q.val();
        self.word.d.next = self.host.data.val().word;
        self.writing.d.next = 0.into();
        self.reading.d.next = 0.into();

        self.a.d.next.address = self.vector.q.val().a;
        self.a.d.next.valid = self.active.q.val();
        self.b.d.next.address = self.host.data.val().address;
        self.b.d.next.valid = self.active.q.val() && self.vector.q.val().reads_b;
        if self.active.q.val() {
            self.b.d.next.address = self.vector.q.val().b;
        }
        self.write.d.next = self.result.q.val();
        if !self.result.q.val().valid {
            self.write.d.next.address = self.host.data.val().address;
        }
        if self.host.valid.val() && self.free.q.val() {
            if self.host.data.val().write {
                self.write.d.next.valid = true;
                self.writing.d.next = bits::<16>(1) << self.host.data.val().pair;
            } else {
                self.b.d.next.valid = true;
                self.reading.d.next = bits::<16>(1) << self.host.data.val().pair;
            }
        }
    }
}
