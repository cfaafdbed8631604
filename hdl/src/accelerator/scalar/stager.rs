//! Carries scalars to the vector lanes, the matrix engine and the host.

use crate::accelerator::control::Transfer;
use crate::arith::GainDecoder;
use crate::isa::timing::{DECODE, SCALAR_FETCH};
use crate::isa::{Stage, format_of_bits};
use crate::parts::{Delay, block};
use crate::prelude::*;

format_of_bits! {
    /// A decoded scalar, and the lanes that take it.
    Staging {
        word: Bits<16>,
        shift: Bits<5>,
        factor_lanes: Bits<16>,
        term_lanes: Bits<16>,
    }
}

format_of_bits! {
    /// Where a scalar is going.
    Target {
        lanes: Bits<16>,
        factor: Bit,
        term: Bit,
        scale: Bit,
    }
}

/// Runs [`Stage`] instructions.
#[derive(LogicBlock)]
pub struct Stager {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    pub instruction: Signal<In, Stage>,
    pub host: Signal<In, Transfer>,
    pub address: Signal<Out, Bits<12>>,
    pub read: Signal<In, Word>,
    pub staging: Signal<Out, Staging>,
    pub scale: Signal<Out, Bits<6>>,
    pub reply: Signal<Out, Word>,
    pub replying: Signal<Out, Bit>,
    next_address: DFF<Bits<12>>,
    left: DFF<Bits<4>>,
    target: DFF<Target>,
    fetched: DFF<Word>,
    decoder: GainDecoder,
    before_decoded: Delay<Target>,
    factor_lanes: DFF<Bits<16>>,
    term_lanes: DFF<Bits<16>>,
    decoded: DFF<Target>,
    staged_scale: DFF<Bits<6>>,
    asked: Delay<Bit>,
}

impl Stager {
    pub fn new() -> Self {
        block!(before_decoded: Delay::new(SCALAR_FETCH + DECODE - 1), asked: Delay::new(1 + SCALAR_FETCH);
            clock, reset, start, instruction, host, address, read, staging, scale, reply, replying,
            next_address, left, target, fetched, decoder, factor_lanes, term_lanes, decoded, staged_scale)
    }
}

impl Logic for Stager {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, target, staged_scale);
        clock!(self, clock, next_address, left, fetched, decoder, before_decoded, factor_lanes, term_lanes);
        clock!(self, clock, decoded, asked);
        self.address.next = self.next_address.q.val();
        self.next_address.d.next = self.next_address.q.val() + 1;
        self.left.d.next = self.left.q.val() - 1;
        self.target.d.next.lanes = self.target.q.val().lanes << 1;
        if self.host.val().read_scalar {
            self.next_address.d.next = bit_cast::<12, 16>(self.host.val().address);
        }
        if (self.left.q.val() == 0) || self.reset.val() {
            self.target.d.next.factor = false;
            self.target.d.next.term = false;
            self.target.d.next.scale = false;
        }
        if self.start.val() {
            self.next_address.d.next = self.instruction.val().address;
            self.left.d.next = self.instruction.val().count;
            self.target.d.next.factor = self.instruction.val().factor;
            self.target.d.next.term = self.instruction.val().term;
            self.target.d.next.scale = self.instruction.val().scale;
            self.target.d.next.lanes = 1.into();
            if self.instruction.val().count == 0 {
                self.target.d.next.lanes = 0xffff.into();
            }
        }

        self.fetched.d.next = self.read.val();
        self.asked.d.next = self.host.val().read_scalar;
        self.reply.next = self.fetched.q.val();
        self.replying.next = self.asked.q.val();

        self.decoder.scalar.next = self.fetched.q.val();
        self.before_decoded.d.next = self.target.q.val();
        self.decoded.d.next = self.before_decoded.q.val();
        self.decoder.as_word.next = self.before_decoded.q.val().term;
        self.factor_lanes.d.next = 0.into();
        self.term_lanes.d.next = 0.into();
        if self.before_decoded.q.val().factor {
            self.factor_lanes.d.next = self.before_decoded.q.val().lanes;
        }
        if self.before_decoded.q.val().term {
            self.term_lanes.d.next = self.before_decoded.q.val().lanes;
        }
        if self.decoded.q.val().scale {
            self.staged_scale.d.next = self.decoder.scale.val();
        }
        self.staging.next.word = self.decoder.word.val();
        self.staging.next.shift = self.decoder.shift.val();
        self.staging.next.factor_lanes = self.factor_lanes.q.val();
        self.staging.next.term_lanes = self.term_lanes.q.val();
        self.scale.next = self.staged_scale.q.val();
    }
}
