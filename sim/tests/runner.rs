//! The Verilator runner, on the stream buffers.

use gradless_hdl::prelude::*;
use gradless_hdl::verilog::{Design, emit};
use gradless_sim::{Error, Model, Streams, lint};

#[derive(LogicBlock, Default)]
struct Pipe {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub commands: StreamIn<Word>,
    pub replies: StreamOut<Word>,
    front: Skid<Word>,
    fifo: Fifo<Word, 2>,
    back: Skid<Word>,
}

impl Logic for Pipe {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, front, fifo, back);
        self.front.reset.next = self.reset.val();
        self.fifo.reset.next = self.reset.val();
        self.back.reset.next = self.reset.val();
        StreamIn::<Word>::link(&mut self.commands, &mut self.front.write);
        StreamOut::<Word>::join(&mut self.front.read, &mut self.fifo.write);
        StreamOut::<Word>::join(&mut self.fifo.read, &mut self.back.write);
        StreamOut::<Word>::link(&mut self.replies, &mut self.back.read);
    }
}

fn pipe() -> Design {
    emit(Pipe::default(), "pipe")
}

fn start() -> Streams {
    Streams::new(Model::new(&pipe(), None).unwrap()).unwrap()
}

fn echo(streams: &mut Streams, count: u32) {
    let words: Vec<u32> = (0..count).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();
    streams.send(&words).unwrap();
    assert_eq!(streams.receive(words.len()).unwrap(), words);
}

#[test]
fn modules_are_prefixed_merged_and_pass_lint() {
    let design = pipe();
    lint(&design).unwrap();
    let count = |text| design.source.matches(text).count();
    assert_eq!(count("\nmodule "), count("\nmodule pipe"));
    assert_eq!(count("\nmodule pipe_front(") + count("\nmodule pipe_back("), 1);
}

#[test]
fn buffers_run_at_full_rate() {
    let mut streams = start();
    echo(&mut streams, 1000);
    assert_eq!(streams.cycles, 1000 + 1 + 3 + 1);
}

#[test]
fn stalls_lose_nothing() {
    for (seed, probability) in [(1, 0.1), (2, 0.5), (3, 0.9)] {
        echo(&mut start().with_stalls(seed, probability), 5000);
    }
}

#[test]
fn reset_empties_the_buffers_and_a_hang_is_an_error() {
    let mut streams = start();
    streams.patience = 100;
    streams.send(&[1, 2, 3]).unwrap();
    streams.reset();
    assert!(matches!(streams.receive(1), Err(Error::Stalled(100))));
}

#[test]
fn a_trace_holds_the_ports() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let model = Model::new(&pipe(), Some(file.path())).unwrap();
    echo(&mut Streams::new(model).unwrap(), 4);
    let waves = std::fs::read_to_string(file.path()).unwrap();
    assert!(waves.contains("replies_valid") && waves.contains("\n#40\n"));
}
