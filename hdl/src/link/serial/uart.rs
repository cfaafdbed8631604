//! The UART's bits. A phase accumulator times them, so the clock need not be a multiple of the rate.

use crate::link::Byte;
use crate::prelude::*;
use crate::setting::{Setting, constant};
use rust_hdl_widgets::synchronizer::BitSynchronizer;

/// A bit lasts 2^24 of phase; the bit above is the carry that ends it.
type Phase = Bits<25>;
const BIT: f64 = (1 << 24) as f64;

fn phase(bits: f64) -> Setting<Phase> {
    constant((bits * BIT).round() as u64)
}

/// Samples each bit at its middle. `valid` pulses for a byte whose stop bit is high.
#[derive(LogicBlock, Default)]
pub struct UartReceiver {
    pub clock: Signal<In, Clock>,
    pub rx: Signal<In, Bit>,
    pub valid: Signal<Out, Bit>,
    pub data: Signal<Out, Byte>,
    line: BitSynchronizer,
    timer: DFF<Phase>,
    bits_left: DFF<Bits<4>>,
    shifter: DFF<Byte>,
    done: DFF<Bit>,
    step: Setting<Phase>,
    start: Setting<Phase>,
}

impl UartReceiver {
    pub fn new(cycles_per_bit: f64) -> Self {
        // The start bit is seen half a cycle late on average, and the timer starts a cycle later.
        Self {
            step: phase(1.0 / cycles_per_bit),
            start: phase(0.5 + 1.5 / cycles_per_bit),
            ..Self::default()
        }
    }
}

impl Logic for UartReceiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, timer, bits_left, shifter, done);
        self.line.clock.next = self.clock.val();
        // Inverted, so that flip-flops which start at zero read as an idle line.
        self.line.sig_in.next = !self.rx.val();
        self.valid.next = self.done.q.val();
        self.data.next = self.shifter.q.val();
        self.done.d.next = false;
        self.timer.d.next = (self.timer.q.val() & 0xff_ffff) + self.step.val();
        if !self.bits_left.q.val().any() {
            self.timer.d.next = self.start.val();
            if self.line.sig_out.val() {
                self.bits_left.d.next = 10.into();
            }
        } else if self.timer.q.val().get_bit(24) {
            self.bits_left.d.next = self.bits_left.q.val() - 1;
            if self.bits_left.q.val() == 1 {
                self.done.d.next = !self.line.sig_out.val();
            } else if self.bits_left.q.val() == 10 && !self.line.sig_out.val() {
                // A glitch, not a start bit.
                self.bits_left.d.next = 0.into();
            } else if self.line.sig_out.val() {
                self.shifter.d.next = self.shifter.q.val() >> 1;
            } else {
                self.shifter.d.next = (self.shifter.q.val() >> 1) | 0x80;
            }
        }
    }
}

/// Sends bytes back to back. `ready` pulses once a bit while it is idle.
#[derive(LogicBlock, Default)]
pub struct UartTransmitter {
    pub clock: Signal<In, Clock>,
    pub valid: Signal<In, Bit>,
    pub ready: Signal<Out, Bit>,
    pub data: Signal<In, Byte>,
    pub tx: Signal<Out, Bit>,
    timer: DFF<Phase>,
    /// The bits to come, under the stop bit; zero when none are left.
    shifter: DFF<Bits<9>>,
    idle: DFF<Bit>,
    low: DFF<Bit>,
    step: Setting<Phase>,
}

impl UartTransmitter {
    pub fn new(cycles_per_bit: f64) -> Self {
        Self { step: phase(1.0 / cycles_per_bit), ..Self::default() }
    }
}

impl Logic for UartTransmitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, timer, shifter, idle, low);
        self.tx.next = !self.low.q.val();
        self.idle.d.next = !self.shifter.q.val().any();
        self.ready.next = self.timer.q.val().get_bit(24) && self.idle.q.val();
        self.timer.d.next = (self.timer.q.val() & 0xff_ffff) + self.step.val();
        if self.timer.q.val().get_bit(24) {
            if !self.idle.q.val() {
                self.low.d.next = !self.shifter.q.val().get_bit(0);
                self.shifter.d.next = self.shifter.q.val() >> 1;
            } else if self.valid.val() {
                self.low.d.next = true;
                self.shifter.d.next = bit_cast::<9, 8>(self.data.val()) | 0x100;
            }
        }
    }
}
