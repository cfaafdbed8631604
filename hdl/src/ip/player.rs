//! Replays a script's commands from a ROM.

use super::{Order, Script, Status};
use crate::parts::block;
use crate::prelude::*;
use crate::setting::{Setting, constant};
use rust_hdl_widgets::ramrom::rom::ROM;

const ADDRESS_BITS: usize = 15;
type Address = Bits<ADDRESS_BITS>;
/// A command word, below a bit that ends its part of the script.
type Entry = Bits<33>;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    Fetch,
    Offer,
    NextPart,
    Done,
    Idle,
}

/// Plays `boot` after a reset, and `start`, `step`s and `finish` for each order. In between it
/// passes `loads` on.
#[derive(LogicBlock)]
pub struct Player {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub order: Signal<In, Order>,
    pub ordered: Signal<In, Bit>,
    pub loads: StreamIn<Word>,
    pub commands: StreamOut<Word>,
    phase: DFF<Phase>,
    cursor: DFF<Address>,
    /// The ROM's output, twice registered: block RAM is slow to answer.
    fetched: DFF<Entry>,
    entry: DFF<Entry>,
    fetching: DFF<Bit>,
    steps_left: DFF<Bits<16>>,
    booting: DFF<Bit>,
    finishing: DFF<Bit>,
    rom: ROM<Entry, ADDRESS_BITS>,
    start: Setting<Address>,
    step: Setting<Address>,
    finish: Setting<Address>,
}

impl Player {
    pub fn new(script: &Script) -> Self {
        let mut entries: Vec<u64> = Vec::new();
        let [_, start, step, finish] =
            [&script.boot, &script.start, &script.step, &script.finish].map(|part| {
                let first = constant(entries.len() as u64);
                entries.extend(part.iter().copied().map(u64::from));
                *entries.last_mut().expect("no part is empty") |= 1 << 32;
                first
            });
        let rom = ROM::new((0..).map(bits).zip(entries.into_iter().map(bits)).collect());
        block!(rom: rom, start: start, step: step, finish: finish; clock, reset, order, ordered, loads,
            commands, phase, cursor, fetched, entry, fetching, steps_left, booting, finishing)
    }
}

impl Logic for Player {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, cursor, fetched, entry, fetching, steps_left, booting, finishing);
        self.rom.address.next = self.cursor.q.val();
        self.fetched.d.next = self.rom.data.val();
        self.entry.d.next = self.fetched.q.val();
        self.fetching.d.next = self.phase.q.val() == Phase::Fetch;
        self.loads.ready.next = false;
        self.commands.valid.next = false;
        self.commands.data.next = self.entry.q.val().get_bits::<32>(0);
        self.commands.last.next = false;

        match self.phase.q.val() {
            Phase::Fetch => {
                if self.fetching.q.val() {
                    self.phase.d.next = Phase::Offer;
                }
            }
            Phase::Offer => {
                self.commands.valid.next = true;
                if self.commands.ready.val() {
                    self.cursor.d.next = self.cursor.q.val() + 1;
                    self.phase.d.next = Phase::Fetch;
                    if self.entry.q.val().get_bit(32) {
                        self.phase.d.next = Phase::NextPart;
                    }
                }
            }
            Phase::NextPart => {
                self.steps_left.d.next = self.steps_left.q.val() - 1;
                self.cursor.d.next = self.step.val();
                self.phase.d.next = Phase::Fetch;
                if self.booting.q.val() {
                    self.phase.d.next = Phase::Idle;
                } else if self.finishing.q.val() {
                    self.phase.d.next = Phase::Done;
                } else if !self.steps_left.q.val().any() {
                    self.cursor.d.next = self.finish.val();
                    self.finishing.d.next = true;
                }
            }
            Phase::Done => {
                if !self.ordered.val() {
                    self.phase.d.next = Phase::Idle;
                }
            }
            Phase::Idle => {
                self.commands.valid.next = self.loads.valid.val();
                self.commands.data.next = self.loads.data.val();
                self.loads.ready.next = self.commands.ready.val();
                self.cursor.d.next = self.start.val();
                self.steps_left.d.next = self.order.val().iterations - 1;
                self.booting.d.next = false;
                self.finishing.d.next = false;
                if self.ordered.val() && (self.order.val().status == Status::Solved) {
                    self.phase.d.next = Phase::Fetch;
                }
            }
        }
        if self.reset.val() {
            self.phase.d.next = Phase::Fetch;
            self.fetching.d.next = false;
            self.cursor.d.next = 0.into();
            self.booting.d.next = true;
        }
    }
}
