//! The scalar unit: LSMR's norms, reciprocal roots and rotations, one element a cycle.
//!
//! One pipeline serves every right-hand side and every layer in turn.

mod float;
mod float_multiplier;
mod rsqrt;
mod stager;

pub use stager::Staging;

use super::control::Transfer;
use crate::Config;
use crate::arith::Sum;
use crate::isa::timing::{FLOAT, SCALAR_FETCH};
use crate::isa::{Scalar, ScalarCode, Stage, format_of_bits};
use crate::parts::{BlockRam, Delay, block};
use crate::prelude::*;
use float::FloatUnit;
use stager::Stager;

format_of_bits! {
    /// One element on its way through the unit.
    Element {
        out: Bits<12>,
        valid: Bit,
        code: ScalarCode,
        magnitudes: Bit,
    }
}

/// Runs [`Scalar`] and [`Stage`] instructions, and holds scalar memory once for each reader.
#[derive(LogicBlock)]
pub struct ScalarUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    pub instruction: Signal<In, Scalar>,
    pub start_stage: Signal<In, Bit>,
    pub stage: Signal<In, Stage>,
    pub staging: Signal<Out, Staging>,
    pub scale: Signal<Out, Bits<6>>,
    pub reduced: Signal<In, Sum>,
    pub pop: Signal<Out, Bit>,
    pub host: Signal<In, Transfer>,
    pub reply: Signal<Out, Word>,
    pub replying: Signal<Out, Bit>,
    pub busy: Signal<Out, Bit>,
    /// Its addresses and count move as it runs.
    scalar: DFF<Scalar>,
    active: DFF<Bit>,
    copies: Vec<BlockRam<32>>,
    at_memory: Delay<Element>,
    at_operands: DFF<Element>,
    at_result: Delay<Element>,
    a: DFF<Word>,
    b: DFF<Word>,
    popping: DFF<Bit>,
    float: FloatUnit,
    write: DFF<Bit>,
    write_address: DFF<Bits<16>>,
    written: DFF<Word>,
    stager: Stager,
}

impl ScalarUnit {
    pub fn new(config: &Config) -> Self {
        block!(copies: (0..3).map(|_| BlockRam::new(config.scalars)).collect(),
            at_memory: Delay::new(SCALAR_FETCH - 1), at_result: Delay::new(FLOAT), float: FloatUnit::new(),
            stager: Stager::new();
            clock, reset, start, instruction, start_stage, stage, staging, scale, reduced, pop, host, reply,
            replying, busy, scalar, active, at_operands, a, b, popping, write, write_address, written)
    }
}

impl Logic for ScalarUnit {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, scalar, active);
        clock!(self, clock, at_memory, at_operands, at_result, a, b, popping, float, stager);
        clock!(self, clock, write, write_address, written);
        self.busy.next = self.active.q.val();
        if !self.scalar.q.val().a_single {
            self.scalar.d.next.a = self.scalar.q.val().a + 1;
        }
        if !self.scalar.q.val().b_single {
            self.scalar.d.next.b = self.scalar.q.val().b + 1;
        }
        self.scalar.d.next.out = self.scalar.q.val().out + 1;
        self.scalar.d.next.count = self.scalar.q.val().count - 1;
        self.active.d.next = self.active.q.val() && (self.scalar.q.val().count != 0);
        if self.start.val() {
            self.scalar.d.next = self.instruction.val();
            self.active.d.next = true;
        }
        if self.reset.val() {
            self.active.d.next = false;
        }

        self.at_memory.d.next.out = self.scalar.q.val().out;
        self.at_memory.d.next.valid = self.active.q.val();
        self.at_memory.d.next.code = self.scalar.q.val().code;
        self.at_memory.d.next.magnitudes = self.scalar.q.val().magnitudes;
        self.at_operands.d.next = self.at_memory.q.val();
        self.at_result.d.next = self.at_operands.q.val();
        self.a.d.next = self.copies[0].b_q.val();
        self.b.d.next = self.copies[1].b_q.val();
        if self.at_memory.q.val().magnitudes {
            self.a.d.next = self.copies[0].b_q.val() & 0x7fffffff;
            self.b.d.next = self.copies[1].b_q.val() & 0x7fffffff;
        }
        self.float.code.next = self.at_operands.q.val().code;
        self.float.a.next = self.a.q.val();
        self.float.b.next = self.b.q.val();
        self.float.reduced.next = self.reduced.val();
        self.popping.d.next = self.at_operands.q.val().valid
            && ((self.float.code.val() == ScalarCode::CollectSum)
                || (self.float.code.val() == ScalarCode::CollectWord));
        self.pop.next = self.popping.q.val();

        self.write.d.next = self.at_result.q.val().valid || self.host.val().write_scalar;
        self.write_address.d.next = self.host.val().address;
        self.written.d.next = self.host.val().word;
        if self.at_result.q.val().valid {
            self.write_address.d.next = bit_cast::<16, 12>(self.at_result.q.val().out);
            self.written.d.next = self.float.result.val();
        }
        for i in 0..self.copies.len() {
            self.copies[i].clock.next = self.clock.val();
            self.copies[i].a_address.next = self.write_address.q.val();
            self.copies[i].a_write.next = self.write.q.val();
            self.copies[i].a_d.next = self.written.q.val();
            self.copies[i].b_enable.next = true;
            self.copies[i].b_write.next = false;
            self.copies[i].b_d.next = 0.into();
        }
        self.copies[0].b_address.next = bit_cast::<16, 12>(self.scalar.q.val().a);
        self.copies[1].b_address.next = bit_cast::<16, 12>(self.scalar.q.val().b);
        self.copies[2].b_address.next = bit_cast::<16, 12>(self.stager.address.val());

        self.stager.reset.next = self.reset.val();
        self.stager.start.next = self.start_stage.val();
        self.stager.instruction.next = self.stage.val();
        self.stager.host.next = self.host.val();
        self.stager.read.next = self.copies[2].b_q.val();
        self.staging.next = self.stager.staging.val();
        self.scale.next = self.stager.scale.val();
        self.reply.next = self.stager.reply.val();
        self.replying.next = self.stager.replying.val();
    }
}
