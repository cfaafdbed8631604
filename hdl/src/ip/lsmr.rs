//! The least-squares core: the accelerator, with a front end that takes the host's place.

use super::player::Player;
use super::requests::Requests;
use super::responses::Responses;
use crate::parts::block;
use crate::prelude::*;
use crate::{Accelerator, Config};

/// A compiled LSMR for the largest problem. A smaller one is padded with zeros.
#[derive(Clone, Debug)]
pub struct Script {
    pub config: Config,
    pub rows: usize,
    pub cols: usize,
    /// The first line of each panel of A, and then of the right-hand sides, which are one panel.
    pub panels: Vec<usize>,
    /// The scalar that holds the squared damping.
    pub damp: usize,
    /// The commands that follow a reset.
    pub boot: Vec<u32>,
    /// The commands that begin a solve, and make its first iteration.
    pub start: Vec<u32>,
    /// The commands of each later iteration.
    pub step: Vec<u32>,
    /// The commands that end a solve. They read two rows of scalars, then the lines of x.
    pub finish: Vec<u32>,
}

/// Solves each request on `commands` and answers on `replies`, one at a time.
#[derive(LogicBlock)]
pub struct LsmrCore {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub commands: StreamIn<Word>,
    pub replies: StreamOut<Word>,
    input_slice: Skid<Word>,
    requests: Requests,
    player: Player,
    accelerator: Accelerator,
    responses: Responses,
    output_slice: Skid<Word>,
}

impl LsmrCore {
    pub fn new(script: &Script) -> Self {
        block!(requests: Requests::new(script), player: Player::new(script),
            accelerator: Accelerator::new(&script.config), responses: Responses::new(script);
            clock, reset, commands, replies, input_slice, output_slice)
    }
}

impl Logic for LsmrCore {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, input_slice, requests, player, accelerator, responses, output_slice);
        self.input_slice.reset.next = self.reset.val();
        self.requests.reset.next = self.reset.val();
        self.player.reset.next = self.reset.val();
        self.accelerator.reset.next = self.reset.val();
        self.responses.reset.next = self.reset.val();
        self.output_slice.reset.next = self.reset.val();

        StreamIn::<Word>::link(&mut self.commands, &mut self.input_slice.write);
        StreamOut::<Word>::join(&mut self.input_slice.read, &mut self.requests.packets);
        StreamOut::<Word>::join(&mut self.requests.commands, &mut self.player.loads);
        StreamOut::<Word>::join(&mut self.player.commands, &mut self.accelerator.commands);
        StreamOut::<Word>::join(&mut self.accelerator.replies, &mut self.responses.replies);
        StreamOut::<Word>::join(&mut self.responses.packets, &mut self.output_slice.write);
        StreamOut::<Word>::link(&mut self.replies, &mut self.output_slice.read);

        self.player.order.next = self.requests.order.val();
        self.player.ordered.next = self.requests.ordered.val();
        self.responses.order.next = self.requests.order.val();
        self.responses.ordered.next = self.requests.ordered.val();
        self.requests.answered.next = self.responses.answered.val();
    }
}
