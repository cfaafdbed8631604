//! The accelerator core: three units that run at once, on a schedule fixed by the planner.
//!
//! No unit ever stalls or checks for a hazard. That keeps long wires out of every control loop,
//! and makes a program's cycle count known before it runs.

mod control;
mod matrix;
mod memory;
mod scalar;
mod vector;

use crate::Config;
use crate::parts::{Replica, block};
use crate::prelude::*;
use crate::verilog::{Design, emit};
use control::{CommandDecoder, Dispatcher, LineAccess, Replies, Status};
use matrix::MatrixEngine;
use memory::{Memory, RequestsOut};
use scalar::ScalarUnit;
use vector::VectorUnit;

/// The core, in one clock domain.
///
/// `reset` is synchronous and may come at any moment. It keeps the memories' contents, and the
/// core then takes 64 cycles to empty its pipelines. `commands.last` is ignored, and `replies.last`
/// marks the end of each command's reply.
#[derive(LogicBlock)]
pub struct Accelerator {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub commands: StreamIn<Word>,
    pub replies: StreamOut<Word>,
    /// A program is running.
    pub running: Signal<Out, Bit>,
    flush_cycles: DFF<Bits<7>>,
    flushing: DFF<Bit>,
    units_flushing: Replica<Bit>,
    input_slice: Skid<Word>,
    decoder: CommandDecoder,
    lines: Skid<LineAccess>,
    dispatcher: Dispatcher,
    status: Status,
    outbox: Replies,
    memory: Memory,
    matrix: MatrixEngine,
    vector: VectorUnit,
    scalars: ScalarUnit,
}

impl Accelerator {
    /// The core of a [checked](Config::checked) configuration.
    pub fn new(config: &Config) -> Self {
        block!(dispatcher: Dispatcher::new(config), status: Status::new(config), memory: Memory::new(config),
            matrix: MatrixEngine::new(config), vector: VectorUnit::new(config), scalars: ScalarUnit::new(config);
            clock, reset, commands, replies, running, flush_cycles, flushing, units_flushing, input_slice,
            decoder, lines, outbox)
    }

    /// Its Verilog, as the module `name`.
    pub fn design(config: &Config, name: &str) -> Design {
        emit(Self::new(config), name)
    }
}

impl Logic for Accelerator {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, flush_cycles);
        clock!(
            self,
            clock,
            flushing,
            units_flushing,
            input_slice,
            decoder,
            lines,
            dispatcher,
            status,
            outbox
        );
        clock!(self, clock, memory, matrix, vector, scalars);
        self.flushing.d.next = self.reset.val() || !self.flush_cycles.q.val().get_bit(6);
        if !self.flush_cycles.q.val().get_bit(6) {
            self.flush_cycles.d.next = self.flush_cycles.q.val() + 1;
        }
        if self.reset.val() {
            self.flush_cycles.d.next = 0.into();
        }
        self.units_flushing.d.next = self.flushing.q.val();
        self.input_slice.reset.next = self.reset.val();
        self.decoder.reset.next = self.flushing.q.val();
        self.lines.reset.next = self.flushing.q.val();
        self.dispatcher.reset.next = self.flushing.q.val();
        self.status.reset.next = self.units_flushing.q.val();
        self.outbox.reset.next = self.reset.val() || self.flushing.q.val();
        self.matrix.reset.next = self.units_flushing.q.val();
        self.vector.reset.next = self.units_flushing.q.val();
        self.scalars.reset.next = self.units_flushing.q.val();

        // Commands.
        StreamIn::<Word>::link(&mut self.commands, &mut self.input_slice.write);
        StreamOut::<Word>::join(&mut self.input_slice.read, &mut self.decoder.commands);
        StreamOut::<LineAccess>::join(&mut self.decoder.lines, &mut self.lines.write);
        StreamOut::<LineAccess>::join(&mut self.lines.read, &mut self.vector.host);
        self.decoder.lines_pending.next = self.lines.read.valid.val();
        self.dispatcher.host.next = self.decoder.transfer.val();
        self.scalars.host.next = self.decoder.transfer.val();
        self.status.host.next = self.decoder.transfer.val();
        self.dispatcher.run.next = self.decoder.run.val();
        self.dispatcher.argument.next = self.decoder.argument.val();
        self.decoder.running.next = self.dispatcher.running.val();
        self.decoder.released.next = self.dispatcher.released.val();
        self.running.next = self.dispatcher.running.val();

        // Replies.
        StreamOut::<Word>::link(&mut self.replies, &mut self.outbox.replies);
        self.outbox.promise.next = self.decoder.promise.val();
        self.outbox.promising.next = self.decoder.promising.val();
        self.decoder.reply_room.next = self.outbox.room.val();
        self.decoder.reply_done.next = self.outbox.done.val();
        self.outbox.arrives.next =
            self.vector.replying.val() || self.scalars.replying.val() || self.status.replying.val();
        self.outbox.word.next = self.vector.reply.val() | self.status.reply.val();
        if self.scalars.replying.val() {
            self.outbox.word.next = self.scalars.reply.val();
        }

        // Instructions, and what the units hand each other.
        self.matrix.start.next = self.dispatcher.starts.val().product;
        self.vector.start.next = self.dispatcher.starts.val().vector;
        self.scalars.start.next = self.dispatcher.starts.val().scalar;
        self.scalars.start_stage.next = self.dispatcher.starts.val().stage;
        self.matrix.instruction.next = self.dispatcher.instruction.val().into();
        self.vector.instruction.next = self.dispatcher.instruction.val().into();
        self.scalars.instruction.next = self.dispatcher.instruction.val().into();
        self.scalars.stage.next = self.dispatcher.instruction.val().into();
        self.matrix.scale.next = self.scalars.scale.val();
        self.vector.staging.next = self.scalars.staging.val();
        self.vector.pop.next = self.scalars.pop.val();
        self.scalars.reduced.next = self.vector.reduced.val();

        // Matrix memory.
        RequestsOut::join(&mut self.matrix.requests, &mut self.memory.matrix);
        RequestsOut::join(&mut self.vector.requests, &mut self.memory.vector);
        for j in 0..self.matrix.a.len() {
            self.matrix.a[j].next = self.memory.matrix_a[j].val();
            self.matrix.b[j].next = self.memory.matrix_b[j].val();
            self.memory.matrix_words[j].next = self.matrix.words[j].val();
            self.vector.a[j].next = self.memory.vector_a[j].val();
            self.vector.b[j].next = self.memory.vector_b[j].val();
            self.memory.vector_words[j].next = self.vector.words[j].val();
            self.memory.vector_stores[j].next = self.vector.stores[j].val();
        }

        // In the order of `Counter`.
        self.status.frozen.next = self.decoder.on_status.val();
        self.status.gains[0].next = 1.into();
        self.status.gains[1].next = bit_cast::<6, 1>(self.dispatcher.running.val().into());
        self.status.gains[2].next = bit_cast::<6, 1>(self.matrix.busy.val().into());
        self.status.gains[3].next = bit_cast::<6, 1>(self.vector.busy.val().into());
        self.status.gains[4].next = bit_cast::<6, 1>(self.scalars.busy.val().into());
        self.status.gains[5].next = self.matrix.saturations.val() + self.vector.saturations.val();
    }
}
