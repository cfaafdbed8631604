//! Issues the slots of a program, each in the cycle that the planner chose.

use super::Transfer;
use crate::Config;
use crate::isa::{Argument, PAYLOAD_BITS, Slot, Unit, format_of_bits};
use crate::parts::{BlockRam, block};
use crate::prelude::*;

format_of_bits! {
    /// The unit that starts in this cycle.
    Starts {
        product: Bit,
        vector: Bit,
        stage: Bit,
        scalar: Bit,
    }
}

/// Program memory and its counter. The whole fetch pipeline halts during a pause.
#[derive(LogicBlock)]
pub struct Dispatcher {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub host: Signal<In, Transfer>,
    pub run: Signal<In, Bit>,
    pub argument: Signal<In, Argument>,
    pub running: Signal<Out, Bit>,
    /// The program will not read its inputs again.
    pub released: Signal<Out, Bit>,
    pub starts: Signal<Out, Starts>,
    /// The payloads of the last three slots, the newest lowest.
    pub instruction: Signal<Out, Bits<150>>,
    slots: BlockRam<64>,
    written: DFF<Bits<64>>,
    write_address: DFF<Bits<16>>,
    write: DFF<Bit>,
    counter: DFF<Bits<16>>,
    unfetched: DFF<Bits<16>>,
    /// Which of the address, the RAM's two registers and `slot` hold part of the program.
    filled: DFF<Bits<4>>,
    slot: DFF<Slot>,
    unit: Signal<Local, Unit>,
    advance: DFF<Bit>,
    pause: DFF<Bits<11>>,
    held: DFF<Bits<16>>,
    holding: DFF<Bit>,
    busy: DFF<Bit>,
    starting: DFF<Starts>,
    payloads: DFF<Bits<150>>,
}

impl Dispatcher {
    pub fn new(config: &Config) -> Self {
        block!(slots: BlockRam::new(config.slots);
            clock, reset, host, run, argument, running, released, starts, instruction, written, write_address,
            write, counter, unfetched, filled, slot, unit, advance, pause, held, holding, busy, starting, payloads)
    }
}

impl Logic for Dispatcher {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, written, counter, unfetched, filled, slot, advance, pause, held, payloads);
        clock!(self, clock, slots, write_address, write, holding, busy, starting);
        self.running.next = self.busy.q.val();
        self.released.next = !self.holding.q.val();
        self.starts.next = self.starting.q.val();
        self.instruction.next = self.payloads.q.val();

        // Each word writes the slot, and the second makes it whole.
        if self.host.val().write_slot {
            self.written.d.next =
                (bit_cast::<64, 32>(self.host.val().word) << 32) | (self.written.q.val() >> 32);
        }
        self.write.d.next = self.host.val().write_slot;
        self.write_address.d.next = self.host.val().address;
        self.slots.a_address.next = self.write_address.q.val();
        self.slots.a_write.next = self.write.q.val();
        self.slots.a_d.next = self.written.q.val();
        self.slots.b_enable.next = self.advance.q.val();
        self.slots.b_address.next = self.counter.q.val();
        self.slots.b_write.next = false;
        self.slots.b_d.next = 0.into();

        self.unit.next = Unit::Prefix;
        if self.advance.q.val() {
            self.counter.d.next = self.counter.q.val() + 1;
            self.unfetched.d.next = self.unfetched.q.val() - 1;
            self.filled.d.next = (self.filled.q.val() << 1)
                | bit_cast::<4, 1>((self.filled.q.val().get_bit(0) && (self.unfetched.q.val() != 1)).into());
            self.slot.d.next = self.slots.b_q.val().into();
            self.pause.d.next = self.slot.q.val().pause;
            self.payloads.d.next =
                (self.payloads.q.val() << 50) | bit_cast::<150, PAYLOAD_BITS>(self.slot.q.val().payload);
            if self.filled.q.val().get_bit(3) {
                self.unit.next = self.slot.q.val().unit;
                self.advance.d.next = self.slot.q.val().pause == 0;
                self.held.d.next = self.held.q.val() - 1;
            }
        } else {
            self.pause.d.next = self.pause.q.val() - 1;
            self.advance.d.next = self.pause.q.val() == 1;
        }
        self.starting.d.next.product = self.unit.val() == Unit::Product;
        self.starting.d.next.vector = self.unit.val() == Unit::Vector;
        self.starting.d.next.stage = self.unit.val() == Unit::Stage;
        self.starting.d.next.scalar = self.unit.val() == Unit::Scalar;
        self.busy.d.next = self.filled.q.val().any() || !self.advance.q.val();
        self.holding.d.next = self.holding.q.val() && self.held.q.val().any();

        // A word of `CopyLines` is the low end of a vector instruction whose other fields are zero.
        if self.host.val().copy_line {
            self.payloads.d.next =
                ((self.payloads.q.val() >> 100) << 100) | bit_cast::<150, 32>(self.host.val().word);
            self.starting.d.next.vector = true;
        }
        if self.run.val() {
            self.counter.d.next = self.host.val().address;
            self.unfetched.d.next = self.argument.val().count;
            self.held.d.next = self.argument.val().extra;
            self.holding.d.next = true;
            self.filled.d.next = 1.into();
        }
        if self.reset.val() {
            self.filled.d.next = 0.into();
            self.advance.d.next = true;
        }
    }
}
