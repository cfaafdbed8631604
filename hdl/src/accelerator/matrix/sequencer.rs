//! Steps the matrix engine through the tiles of a product.

use crate::Config;
use crate::accelerator::memory::Access;
use crate::isa::{Product, format_of_bits};
use crate::parts::block;
use crate::prelude::*;

format_of_bits! {
    /// What the first row of the array does with the lines requested in the same cycle.
    Step {
        /// Loads a line of an untransposed `A`.
        load: Bit,
        /// Takes a word of a transposed `A`.
        insert: Bit,
        /// From the upper half of the line.
        upper: Bit,
        /// Multiplies.
        feed: Bit,
        emit: Bit,
        clear: Bit,
    }
}

format_of_bits! {
    /// What becomes of a row of sums.
    Drain {
        address: Bits<16>,
        valid: Bit,
        counted: Bits<16>,
        shift: Bits<6>,
        raw: Bit,
    }
}

/// A tile takes `depth` cycles of multiplying, one that reads the bias and starts the drain, and
/// any that its period adds. The drain overlaps the next tile.
#[derive(LogicBlock)]
pub struct Sequencer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    pub instruction: Signal<In, Product>,
    pub scale: Signal<In, Bits<6>>,
    pub a: Signal<Out, Access>,
    pub b: Signal<Out, Access>,
    pub step: Signal<Out, Step>,
    pub drain: Signal<Out, Drain>,
    pub busy: Signal<Out, Bit>,
    rows: Constant<Bits<16>>,
    all_rows: Constant<Bits<8>>,
    chunk_end: Constant<Bits<13>>,
    last_but_one_row: Constant<Bits<8>>,

    product: DFF<Product>,
    shift: DFF<Bits<6>>,
    active: DFF<Bit>,
    tiles_left: DFF<Bits<12>>,
    last_tile: DFF<Bit>,
    first_tile: DFF<Bit>,
    upper: DFF<Bit>,
    cycle: DFF<Bits<13>>,
    fresh: DFF<Bit>,
    ending: DFF<Bit>,
    feeding: DFF<Bit>,
    chunk: DFF<Bit>,
    emit: DFF<Bit>,
    wave: DFF<Bits<8>>,
    slice: DFF<Bits<2>>,
    a_tile: DFF<Bits<16>>,
    a_line: DFF<Bits<16>>,
    b_line: DFF<Bits<16>>,
    last_term: Signal<Local, Bit>,
    last_of_chunk: Signal<Local, Bit>,
    tile_rows: Signal<Local, Bits<8>>,

    reads_left: DFF<Bits<8>>,
    writes_left: DFF<Bits<8>>,
    a_out: DFF<Access>,
    b_out: DFF<Access>,
    step_out: DFF<Step>,
    drain_out: DFF<Drain>,
}

impl Sequencer {
    pub fn new(config: &Config) -> Self {
        let rows = config.rows();
        block!(rows: Constant::new(rows.to_bits()), all_rows: Constant::new(((1 << rows) - 1).into()),
            chunk_end: Constant::new((config.width() - 1).to_bits()),
            last_but_one_row: Constant::new((1 << (rows - 2)).into());
            clock, reset, start, instruction, scale, a, b, step, drain, busy, product, shift, active,
            tiles_left, last_tile, first_tile, upper, cycle, fresh, ending, feeding, chunk, emit, wave, slice, a_tile,
            a_line, b_line, last_term, last_of_chunk, tile_rows, reads_left, writes_left, a_out, b_out,
            step_out, drain_out)
    }
}

impl Logic for Sequencer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, product, shift, active, tiles_left, last_tile, first_tile, upper, cycle);
        dff_setup!(self, clock, fresh, ending, feeding, chunk, emit, wave, slice, a_tile, a_line, b_line);
        dff_setup!(self, clock, reads_left, writes_left, a_out, b_out, step_out, drain_out);
        self.a.next = self.a_out.q.val();
        self.b.next = self.b_out.q.val();
        self.step.next = self.step_out.q.val();
        self.drain.next = self.drain_out.q.val();
        self.busy.next = self.active.q.val();

        // Within a tile.
        self.last_term.next = self.cycle.q.val() == bit_cast::<13, 12>(self.product.q.val().depth);
        self.last_of_chunk.next = (self.cycle.q.val() & self.chunk_end.val()) == self.chunk_end.val();
        self.cycle.d.next = self.cycle.q.val() + 1;
        self.ending.d.next = self.active.q.val() && (self.cycle.q.val() == self.product.q.val().period);
        self.feeding.d.next = self.feeding.q.val() && !self.last_term.val();
        self.chunk.d.next = self.feeding.q.val() && !self.last_term.val() && self.last_of_chunk.val();
        self.b_line.d.next = self.b_line.q.val() + 1;
        self.a_line.d.next = self.a_line.q.val() + 1;
        if self.last_of_chunk.val() {
            self.a_line.d.next = self.a_line.q.val() + self.product.q.val().jump;
        }

        // Raw sums leave three times, each once the rows have drained, and only the last clears them.
        self.wave.d.next = (self.wave.q.val() << 1) | bit_cast::<8, 1>(self.emit.q.val().into());
        self.emit.d.next = (self.feeding.q.val() && self.last_term.val())
            || (self.slice.q.val().any() && (self.wave.q.val() & self.last_but_one_row.val()).any());
        self.step_out.d.next.clear = self.reset.val();
        if self.emit.q.val() {
            self.first_tile.d.next = false;
            self.slice.d.next = self.slice.q.val() + 1;
            if !self.product.q.val().raw || (self.slice.q.val() == 2) {
                self.slice.d.next = 0.into();
                self.step_out.d.next.clear = true;
            }
        }

        // The requests for this cycle.
        self.tile_rows.next = self.all_rows.val();
        if self.last_tile.q.val() {
            self.tile_rows.next = self.product.q.val().tail;
        }
        self.step_out.d.next.load = self.chunk.q.val() && !self.product.q.val().transposed;
        self.step_out.d.next.insert = self.feeding.q.val() && self.product.q.val().transposed;
        self.step_out.d.next.upper = self.upper.q.val();
        self.step_out.d.next.feed = self.feeding.q.val();
        self.step_out.d.next.emit = self.emit.q.val();
        self.reads_left.d.next = self.reads_left.q.val() >> 1;
        if self.step_out.d.val().load {
            self.reads_left.d.next = self.tile_rows.val() >> 1;
        }
        self.a_out.d.next.address = self.a_line.q.val();
        self.a_out.d.next.valid =
            self.step_out.d.val().load || self.step_out.d.val().insert || self.reads_left.q.val().get_bit(0);
        self.b_out.d.next.address = self.product.q.val().bias;
        if self.feeding.q.val() {
            self.b_out.d.next.address = self.b_line.q.val();
        }
        self.b_out.d.next.valid = self.feeding.q.val() || (self.emit.q.val() && self.product.q.val().biased);

        // The drain keeps its own copy of what it needs, since it outlasts the instruction.
        self.writes_left.d.next = self.writes_left.q.val() >> 1;
        self.drain_out.d.next.valid = self.writes_left.q.val().get_bit(0);
        self.drain_out.d.next.address = self.drain_out.q.val().address + self.drain_out.q.val().valid;
        if !self.writes_left.q.val().get_bit(0) {
            self.drain_out.d.next.counted = 0.into();
        }
        if self.emit.q.val() {
            self.writes_left.d.next = self.tile_rows.val() >> 1;
            self.drain_out.d.next.valid = true;
            self.drain_out.d.next.counted = self.product.q.val().counted;
            self.drain_out.d.next.raw = self.product.q.val().raw;
            self.drain_out.d.next.shift = self.shift.q.val();
            if self.product.q.val().raw {
                self.drain_out.d.next.shift = bit_cast::<6, 2>(self.slice.q.val()) << 4;
            }
            if self.first_tile.q.val() {
                self.drain_out.d.next.address = self.product.q.val().out;
            }
        }

        // From tile to tile. `a_tile` is where the next one starts.
        self.fresh.d.next = self.ending.q.val() || self.start.val();
        if self.ending.q.val() {
            self.active.d.next = !self.last_tile.q.val();
            self.feeding.d.next = !self.last_tile.q.val();
            self.chunk.d.next = !self.last_tile.q.val();
            self.tiles_left.d.next = self.tiles_left.q.val() - 1;
            self.last_tile.d.next = self.tiles_left.q.val() == 1;
            self.upper.d.next = true;
            self.cycle.d.next = 0.into();
            self.a_line.d.next = self.a_tile.q.val();
            self.b_line.d.next = self.product.q.val().b;
        }
        if self.fresh.q.val() && !self.product.q.val().transposed {
            self.a_tile.d.next = self.a_tile.q.val() + self.rows.val();
        }
        if self.start.val() {
            self.product.d.next = self.instruction.val();
            self.shift.d.next = self.scale.val();
            self.active.d.next = true;
            self.feeding.d.next = true;
            self.chunk.d.next = true;
            self.ending.d.next = false;
            self.first_tile.d.next = true;
            self.tiles_left.d.next = self.instruction.val().tiles;
            self.last_tile.d.next = self.instruction.val().tiles == 0;
            self.upper.d.next = self.instruction.val().upper;
            self.cycle.d.next = 0.into();
            self.a_tile.d.next = self.instruction.val().a;
            self.a_line.d.next = self.instruction.val().a;
            self.b_line.d.next = self.instruction.val().b;
        }
        if self.reset.val() {
            self.active.d.next = false;
            self.feeding.d.next = false;
            self.slice.d.next = 0.into();
        }
    }
}
