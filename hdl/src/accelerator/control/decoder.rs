//! Parses the command stream.

use super::{LineAccess, Transfer};
use crate::isa::{Argument, Header, Opcode};
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    Settle,
    Header,
    Argument,
    Wait,
    Move,
}

/// Every command ends after a bounded number of words and cycles, whatever its fields hold.
#[derive(LogicBlock, Default)]
pub struct CommandDecoder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub commands: StreamIn<Word>,
    pub lines: StreamOut<LineAccess>,
    /// Some of `lines` have yet to reach memory.
    pub lines_pending: Signal<In, Bit>,
    pub transfer: Signal<Out, Transfer>,
    /// Starts the program that `transfer.address` and `argument` describe.
    pub run: Signal<Out, Bit>,
    pub argument: Signal<Out, Argument>,
    pub running: Signal<In, Bit>,
    pub released: Signal<In, Bit>,
    /// A word of reply is on its way.
    pub promise: Signal<Out, Bit>,
    /// More of the present reply is yet to be promised.
    pub promising: Signal<Out, Bit>,
    /// The status words are being read.
    pub on_status: Signal<Out, Bit>,
    pub reply_room: Signal<In, Bit>,
    pub reply_done: Signal<In, Bit>,
    phase: DFF<Phase>,
    header: DFF<Header>,
    opcode: Signal<Local, Opcode>,
    /// Its count falls as words move.
    left: DFF<Argument>,
    part: DFF<Bits<3>>,
    last_part: DFF<Bit>,
    takes: DFF<Bit>,
    gives: DFF<Bit>,
    on_lines: DFF<Bit>,
    moves: Signal<Local, Bit>,
    /// Cycles until what was started has left the pipelines.
    settling: DFF<Bits<6>>,
    moved: DFF<Transfer>,
    starting: DFF<Bit>,
    promised: DFF<Bit>,
}

impl Logic for CommandDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, header, left, part, last_part, takes, gives, on_lines, settling);
        clock!(self, clock, moved, starting, promised);
        self.opcode.next = self.header.q.val().opcode;
        self.transfer.next = self.moved.q.val();
        self.run.next = self.starting.q.val();
        self.argument.next = self.left.q.val();
        self.promise.next = self.promised.q.val();
        self.promising.next = self.gives.q.val() || self.promised.q.val();
        self.on_status.next = self.promising.val() && (self.opcode.val() == Opcode::Status);

        // `takes` and `gives` are set only while words move.
        self.lines.valid.next = self.on_lines.q.val()
            && ((self.takes.q.val() && self.commands.valid.val())
                || (self.gives.q.val() && self.reply_room.val()));
        self.lines.last.next = false;
        self.lines.data.next.address = self.header.q.val().address;
        self.lines.data.next.pair = self.part.q.val();
        self.lines.data.next.word = self.commands.data.val();
        self.lines.data.next.write = self.takes.q.val();
        self.moves.next = self.lines.ready.val()
            && ((self.takes.q.val() && self.commands.valid.val())
                || (self.gives.q.val() && self.reply_room.val()));
        self.commands.ready.next = self.takes.q.val() && self.lines.ready.val();

        self.moved.d.next.address = self.header.q.val().address;
        self.moved.d.next.word = self.commands.data.val();
        self.moved.d.next.write_slot = self.moves.val() && (self.opcode.val() == Opcode::WriteProgram);
        self.moved.d.next.write_scalar = self.moves.val() && (self.opcode.val() == Opcode::WriteScalars);
        self.moved.d.next.read_scalar = self.moves.val() && (self.opcode.val() == Opcode::ReadScalars);
        self.moved.d.next.read_status = self.moves.val() && (self.opcode.val() == Opcode::Status);
        self.moved.d.next.copy_line = self.moves.val() && (self.opcode.val() == Opcode::CopyLines);
        self.promised.d.next = self.moves.val() && self.gives.q.val();
        self.starting.d.next = false;

        match self.phase.q.val() {
            Phase::Header => {
                self.commands.ready.next = true;
                self.header.d.next = self.commands.data.val().into();
                if self.commands.valid.val() {
                    self.phase.d.next = Phase::Argument;
                }
            }
            Phase::Argument => {
                self.commands.ready.next = true;
                self.left.d.next = self.commands.data.val().into();
                if self.commands.valid.val() {
                    self.phase.d.next = Phase::Wait;
                }
            }
            Phase::Wait => {
                self.part.d.next = 0.into();
                self.last_part.d.next = bit_cast::<3, 16>(self.left.q.val().extra) == 0;
                self.on_lines.d.next = (self.opcode.val() == Opcode::WriteLines)
                    || (self.opcode.val() == Opcode::Feed)
                    || (self.opcode.val() == Opcode::ReadLines);
                self.settling.d.next = 2.into();
                if self.opcode.val() == Opcode::CopyLines {
                    self.settling.d.next = 24.into();
                }
                if self.left.q.val().count == 0 {
                    self.phase.d.next = Phase::Settle;
                } else if !self.running.val() || (self.released.val() && (self.opcode.val() == Opcode::Feed))
                {
                    self.phase.d.next = Phase::Move;
                    self.starting.d.next = self.opcode.val() == Opcode::Run;
                    self.gives.d.next = (self.opcode.val() == Opcode::Status)
                        || (self.opcode.val() == Opcode::ReadScalars)
                        || (self.opcode.val() == Opcode::ReadLines);
                    self.takes.d.next = (self.opcode.val() == Opcode::WriteProgram)
                        || (self.opcode.val() == Opcode::WriteScalars)
                        || (self.opcode.val() == Opcode::WriteLines)
                        || (self.opcode.val() == Opcode::Feed)
                        || (self.opcode.val() == Opcode::CopyLines);
                }
            }
            Phase::Move => {
                if !self.takes.q.val() && !self.gives.q.val() {
                    self.phase.d.next = Phase::Settle;
                }
            }
            _ => {
                if self.settling.q.val().any() {
                    self.settling.d.next = self.settling.q.val() - 1;
                } else if self.reply_done.val() && !self.lines_pending.val() {
                    self.phase.d.next = Phase::Header;
                }
            }
        }

        if self.moves.val() {
            self.left.d.next.count = self.left.q.val().count - 1;
            if self.left.q.val().count == 1 {
                self.takes.d.next = false;
                self.gives.d.next = false;
            }
            self.part.d.next = self.part.q.val() + 1;
            if self.last_part.q.val() {
                self.part.d.next = 0.into();
                self.header.d.next.address = self.header.q.val().address + 1;
            }
            self.last_part.d.next = self.part.d.val() == bit_cast::<3, 16>(self.left.q.val().extra);
        }
        if self.reset.val() {
            self.phase.d.next = Phase::Settle;
            self.settling.d.next = 0.into();
            self.takes.d.next = false;
            self.gives.d.next = false;
        }
    }
}
