//! The identity and the counters.

use super::Transfer;
use crate::Config;
use crate::isa::timing::SELECT;
use crate::isa::{Counter, IDENTITY_WORDS};
use crate::parts::{Delay, Selector, block, several};
use crate::prelude::*;

/// The status words. Counters stand still while `frozen`, so that their halves match.
#[derive(LogicBlock)]
pub struct Status {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub frozen: Signal<In, Bit>,
    /// What each [`Counter`] gains in this cycle.
    pub gains: Vec<Signal<In, Bits<6>>>,
    pub host: Signal<In, Transfer>,
    /// What the host read, or zero.
    pub reply: Signal<Out, Word>,
    pub replying: Signal<Out, Bit>,
    identity: Vec<Constant<Word>>,
    gained: Vec<DFF<Bits<6>>>,
    counters: Vec<DFF<Bits<48>>>,
    gain: Signal<Local, Bits<6>>,
    high: Signal<Local, Bits<16>>,
    wanted: DFF<Bits<16>>,
    asked: Delay<Bit>,
    words: Selector<32>,
}

impl Status {
    pub fn new(config: &Config) -> Self {
        let counters = Counter::ALL.len();
        block!(gains: several(counters), gained: several(counters), counters: several(counters),
            identity: config.identity().map(|word| Constant::new(word.to_bits())).into(),
            asked: Delay::new(1 + SELECT), words: Selector::new(IDENTITY_WORDS + 2 * counters);
            clock, reset, frozen, host, reply, replying, gain, high, wanted)
    }
}

impl Logic for Status {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, wanted, asked, words);
        for i in 0..self.identity.len() {
            self.words.inputs[i].next = self.identity[i].val();
        }
        for i in 0..self.counters.len() {
            self.gained[i].clock.next = self.clock.val();
            self.gained[i].d.next = self.gains[i].val();
            if self.frozen.val() {
                self.gained[i].d.next = 0.into();
            }
            self.gain.next = self.gained[i].q.val();
            self.counters[i].clock.next = self.clock.val();
            self.counters[i].d.next = self.counters[i].q.val() + bit_cast::<48, 6>(self.gain.val());
            if self.reset.val() {
                self.counters[i].d.next = 0.into();
            }
            self.high.next = self.counters[i].q.val().get_bits::<16>(32);
            self.words.inputs[4 + 2 * i].next = self.counters[i].q.val().get_bits::<32>(0);
            self.words.inputs[5 + 2 * i].next = bit_cast::<32, 16>(self.high.val());
        }
        self.wanted.d.next = bit_cast::<16, 1>(self.host.val().read_status.into())
            << bit_cast::<4, 16>(self.host.val().address);
        self.words.select.next = self.wanted.q.val();
        self.asked.d.next = self.host.val().read_status;
        self.reply.next = self.words.chosen.val();
        self.replying.next = self.asked.q.val();
    }
}
