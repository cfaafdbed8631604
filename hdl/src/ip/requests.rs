//! Turns a request into the commands that load it.

use super::{Order, Script, Status};
use crate::isa::Opcode;
use crate::parts::block;
use crate::prelude::*;
use crate::setting::{Setting, constant};
use rust_hdl_widgets::ramrom::rom::ROM;

type Count = Bits<16>;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    Shape,
    Options,
    Check,
    Judge,
    Header,
    Argument,
    Payload,
    NextLine,
    NextRow,
    Discard,
    Ordered,
}

/// What the present command writes.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Target {
    Damp,
    Matrix,
    Sides,
}

/// Writes every line of the largest problem, with zeros where the request has no entry.
///
/// Whatever a packet holds, it is read up to its `last` and gives one order.
#[derive(LogicBlock)]
pub struct Requests {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub packets: StreamIn<Word>,
    pub commands: StreamOut<Word>,
    /// Holds while `ordered`, until `answered`.
    pub order: Signal<Out, Order>,
    pub ordered: Signal<Out, Bit>,
    pub answered: Signal<In, Bit>,
    phase: DFF<Phase>,
    target: DFF<Target>,
    request: DFF<Order>,
    rows: DFF<Count>,
    keep: DFF<Bit>,
    /// The memory holds a whole matrix of the shape in `rows` and `request`.
    loaded: DFF<Bit>,
    sound: DFF<Bit>,
    ended: DFF<Bit>,
    row: DFF<Count>,
    /// The request has this row.
    given: DFF<Bit>,
    panels_left: DFF<Count>,
    /// Entries of this row that the packet has yet to give, and words of this line yet to write.
    entries_left: DFF<Count>,
    words_left: DFF<Bits<4>>,
    header: DFF<Word>,
    takes: Signal<Local, Bit>,
    /// By `panels_left`, the header that writes the first line of the next panel.
    next_panel: ROM<Word, 16>,
    max_rows: Setting<Count>,
    max_cols: Setting<Count>,
    max_sides: Setting<Bits<8>>,
    panels: Setting<Count>,
    line_words: Setting<Bits<4>>,
    damp_header: Setting<Word>,
    damp_argument: Setting<Word>,
    matrix_header: Setting<Word>,
    line_argument: Setting<Word>,
}

impl Requests {
    pub fn new(script: &Script) -> Self {
        let width = script.config.width();
        let line = |address| Opcode::WriteLines.command(address, width / 2, width / 2 - 1);
        let [damp_header, damp_argument] = Opcode::WriteScalars.command(script.damp, 1, 0);
        let [matrix_header, line_argument] = line(script.panels[0]);
        let headers = script.panels[1..].iter().rev().map(|&address| bits(line(address)[0].into()));
        block!(
            next_panel: ROM::new((1..).map(bits).zip(headers).collect()),
            max_rows: constant(script.rows as u64),
            max_cols: constant(script.cols as u64),
            max_sides: constant(width as u64),
            panels: constant(script.panels.len() as u64 - 1),
            line_words: constant(width as u64 / 2),
            damp_header: constant(damp_header),
            damp_argument: constant(damp_argument),
            matrix_header: constant(matrix_header),
            line_argument: constant(line_argument);
            clock, reset, packets, commands, order, ordered, answered, phase, target, request, rows, keep,
            loaded, sound, ended, row, given, panels_left, entries_left, words_left, header, takes
        )
    }
}

impl Logic for Requests {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, target, request, rows, keep, loaded, sound, ended);
        dff_setup!(self, clock, row, given, panels_left, entries_left, words_left, header);
        self.order.next = self.request.q.val();
        self.ordered.next = self.phase.q.val() == Phase::Ordered;
        self.takes.next = self.entries_left.q.val().any() && !self.ended.q.val();
        self.next_panel.address.next = self.panels_left.q.val();
        self.packets.ready.next = false;
        self.commands.valid.next = false;
        self.commands.data.next = 0.into();
        self.commands.last.next = false;

        match self.phase.q.val() {
            Phase::Shape => {
                self.packets.ready.next = true;
                self.request.d.next.status = Status::Solved;
                if self.packets.valid.val() {
                    self.rows.d.next = self.packets.data.val().get_bits::<16>(0);
                    self.request.d.next.cols = self.packets.data.val().get_bits::<16>(16);
                    self.loaded.d.next = self.loaded.q.val()
                        && (self.packets.data.val().get_bits::<16>(0) == self.rows.q.val())
                        && (self.packets.data.val().get_bits::<16>(16) == self.request.q.val().cols);
                    self.phase.d.next = Phase::Options;
                }
            }
            Phase::Options => {
                self.packets.ready.next = !self.ended.q.val();
                self.request.d.next.iterations = self.packets.data.val().get_bits::<16>(0);
                self.request.d.next.sides = self.packets.data.val().get_bits::<8>(16);
                self.keep.d.next = self.packets.data.val().get_bit(31);
                if self.packets.valid.val() || self.ended.q.val() {
                    self.phase.d.next = Phase::Check;
                }
            }
            Phase::Check => {
                self.sound.d.next = self.rows.q.val().any()
                    && (self.rows.q.val() <= self.max_rows.val())
                    && (self.request.q.val().cols != 0)
                    && (self.request.q.val().cols <= self.max_cols.val())
                    && (self.request.q.val().sides != 0)
                    && (self.request.q.val().sides <= self.max_sides.val())
                    && (self.request.q.val().iterations != 0);
                self.phase.d.next = Phase::Judge;
            }
            Phase::Judge => {
                self.target.d.next = Target::Damp;
                self.header.d.next = self.damp_header.val();
                self.entries_left.d.next = 2.into();
                self.row.d.next = 0.into();
                self.given.d.next = true;
                self.phase.d.next = Phase::Discard;
                if self.ended.q.val() {
                    self.request.d.next.status = Status::TooShort;
                } else if !self.sound.q.val() {
                    self.request.d.next.status = Status::BadSize;
                } else if self.keep.q.val() && !self.loaded.q.val() {
                    self.request.d.next.status = Status::NoMatrix;
                } else {
                    self.phase.d.next = Phase::Header;
                }
            }
            Phase::Header => {
                self.commands.valid.next = true;
                self.commands.data.next = self.header.q.val();
                if self.commands.ready.val() {
                    self.phase.d.next = Phase::Argument;
                }
            }
            Phase::Argument => {
                self.commands.valid.next = true;
                self.commands.data.next = self.line_argument.val();
                self.words_left.d.next = self.line_words.val();
                if self.target.q.val() == Target::Damp {
                    self.commands.data.next = self.damp_argument.val();
                    self.words_left.d.next = 1.into();
                }
                if self.commands.ready.val() {
                    self.phase.d.next = Phase::Payload;
                }
            }
            Phase::Payload => {
                self.commands.valid.next = !self.takes.val() || self.packets.valid.val();
                self.packets.ready.next = self.takes.val() && self.commands.ready.val();
                if self.takes.val() {
                    self.commands.data.next = self.packets.data.val();
                    if self.entries_left.q.val() == 1 {
                        self.commands.data.next = self.packets.data.val() & 0xffff;
                    }
                } else if self.entries_left.q.val().any() {
                    self.request.d.next.status = Status::TooShort;
                }
                if self.commands.valid.val() && self.commands.ready.val() {
                    self.entries_left.d.next = 0.into();
                    if self.entries_left.q.val().get_bits::<15>(1).any() {
                        self.entries_left.d.next = self.entries_left.q.val() - 2;
                    }
                    self.words_left.d.next = self.words_left.q.val() - 1;
                    if self.words_left.q.val() == 1 {
                        self.phase.d.next = Phase::NextLine;
                    }
                }
            }
            Phase::NextLine => {
                self.panels_left.d.next = self.panels_left.q.val() - 1;
                self.header.d.next = self.next_panel.data.val() + bit_cast::<32, 16>(self.row.q.val());
                self.phase.d.next = Phase::Header;
                if self.target.q.val() != Target::Matrix {
                    self.phase.d.next = Phase::NextRow;
                } else if self.panels_left.q.val() == 1 {
                    self.target.d.next = Target::Sides;
                    if self.given.q.val() {
                        self.entries_left.d.next = bit_cast::<16, 8>(self.request.q.val().sides);
                    }
                }
                if self.target.q.val() == Target::Sides {
                    self.row.d.next = self.row.q.val() + 1;
                }
            }
            Phase::NextRow => {
                self.target.d.next = Target::Matrix;
                self.header.d.next = self.matrix_header.val() + bit_cast::<32, 16>(self.row.q.val());
                self.panels_left.d.next = self.panels.val();
                if self.row.q.val() == self.rows.q.val() {
                    self.given.d.next = false;
                } else if self.given.q.val() && !self.keep.q.val() {
                    self.entries_left.d.next = self.request.q.val().cols;
                }
                self.phase.d.next = Phase::Header;
                if self.row.q.val() == self.max_rows.val() {
                    self.phase.d.next = Phase::Discard;
                } else if self.keep.q.val() {
                    // As if the row's last panel had just been written.
                    self.panels_left.d.next = 1.into();
                    self.phase.d.next = Phase::NextLine;
                }
            }
            Phase::Discard => {
                self.packets.ready.next = !self.ended.q.val();
                if self.ended.q.val() {
                    self.phase.d.next = Phase::Ordered;
                } else if self.request.q.val().status == Status::Solved {
                    self.request.d.next.status = Status::TooLong;
                }
            }
            Phase::Ordered => {
                self.loaded.d.next = self.request.q.val().status == Status::Solved;
                if self.answered.val() {
                    self.ended.d.next = false;
                    self.phase.d.next = Phase::Shape;
                }
            }
        }
        if self.packets.valid.val() && self.packets.ready.val() {
            self.ended.d.next = self.packets.last.val();
        }
        if self.reset.val() {
            self.phase.d.next = Phase::Shape;
            self.loaded.d.next = false;
            self.ended.d.next = false;
        }
    }
}
