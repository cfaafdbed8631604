//! Emulated boards for the tests.

use gradless_device::emulate::{Cabled, Faults, Server};
use gradless_device::link::{Link, Transport, Udp};
use gradless_hdl::board::{Board, Build};
use gradless_hdl::link::MAX_PAYLOAD;
use gradless_hdl::verilog::Design;
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg32;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;
use std::{io, iter, thread};

/// Replies to each word with the sum of all since reset, so a word that is lost, repeated or left
/// from an earlier session spoils every later reply. After the word `MUTE` it replies only to `MUTE`.
const ECHO: &str = "
module echo(input clock, reset, commands_valid, commands_last, replies_ready, input [31:0] commands_data,
            output commands_ready, replies_last, output reg replies_valid, output reg [31:0] replies_data);
    reg [7:0] noise = 1;
    reg muted;
    wire mute = &commands_data;
    assign commands_ready = (!replies_valid || replies_ready) && |noise[1:0];
    assign replies_last = 0;
    always @(posedge clock) begin
        noise <= {noise[6:0], ^(noise & 8'hb8)};
        if (replies_ready) replies_valid <= 0;
        if (commands_valid && commands_ready) begin
            replies_valid <= !muted || mute;
            replies_data <= replies_data + commands_data;
            muted <= muted || mute;
        end
        if (reset) {replies_valid, replies_data, muted} <= 0;
    end
endmodule
";
pub const MUTE: [u8; 4] = [0xff; 4];
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn echo_core() -> Design {
    Design { top: "echo".into(), source: ECHO.into() }
}

pub type Top = (Build, Design);

fn top(build: Build) -> Top {
    (build, build.top_around(&echo_core()).unwrap())
}

pub static ECPIX5: LazyLock<Top> =
    LazyLock::new(|| top(Build::new(Board::named("ecpix5").unwrap()).with_fastest_uart()));
/// With its real baud rate.
pub static ULX3S: LazyLock<Top> = LazyLock::new(|| top(Build::new(Board::named("ulx3s").unwrap())));

pub fn power_up((build, design): &Top, faults: Faults) -> Cabled {
    Cabled::new(build, design, faults).unwrap()
}

pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    Pcg32::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

pub fn running_sums(commands: &[u8]) -> Vec<u8> {
    let mut sum = 0_u32;
    let add = |&word| {
        sum = sum.wrapping_add(u32::from_le_bytes(word));
        sum.to_le_bytes()
    };
    commands.as_chunks().0.iter().flat_map(add).collect()
}

/// Sends `words` random words to a core just reset, in uneven pieces, and checks its replies.
pub fn check_echo(link: &mut dyn Link, words: usize) {
    let commands = noise(words as u64, 4 * words);
    let (first, rest) = commands.split_at(4);
    link.send(first).unwrap();
    rest.chunks(4 * 1777).for_each(|piece| link.send(piece).unwrap());
    let mut replies = vec![0; commands.len()];
    replies.chunks_mut(4 * 333).for_each(|piece| link.receive(piece).unwrap());
    assert!(replies == running_sums(&commands), "the replies differ");
}

/// A board behind a real pseudo-terminal and a loopback UDP port.
pub struct Served {
    pub devices: Vec<String>,
    stop: Arc<AtomicBool>,
}

impl Served {
    pub fn new(mut board: Cabled) -> Self {
        let mut server = Server::open(Some(([127, 0, 0, 1], 0).into())).unwrap();
        let (devices, stop) = (server.devices(), Arc::new(AtomicBool::new(false)));
        let flag = stop.clone();
        thread::spawn(move || server.serve(&mut board, &flag).unwrap());
        Self { devices, stop }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

/// The Ethernet link with no socket: the board runs only while the host waits, so cycles can be
/// counted. Without a board it is silent.
#[derive(Clone)]
pub struct Direct {
    pub board: Arc<Mutex<Option<Cabled>>>,
    /// The cycles that the host's network adds to a round trip.
    delay: u64,
    /// Datagrams on their way to the host, each with the cycle in which it arrives.
    travelling: VecDeque<(u64, Vec<u8>)>,
}

impl Direct {
    pub fn new(faults: Faults) -> Self {
        Self::to(power_up(&ECPIX5, faults), 0)
    }

    pub fn to(board: Cabled, delay: u64) -> Self {
        Self { board: Arc::new(Mutex::new(Some(board))), delay, travelling: VecDeque::new() }
    }

    pub fn with<R>(&self, action: impl FnOnce(&mut Cabled) -> R) -> R {
        action(self.board.lock().unwrap().as_mut().unwrap())
    }
}

impl Transport for Direct {
    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.board.lock().unwrap().iter_mut().for_each(|board| board.host.send(frame));
        Ok(())
    }

    fn receive(&mut self, timeout: Duration) -> io::Result<Option<Vec<u8>>> {
        let mut board = self.board.lock().unwrap();
        let Some(board) = board.as_mut() else {
            thread::sleep(timeout);
            return Ok(None);
        };
        let given_up = board.bench.cycles + self.delay + 4096;
        loop {
            let now = board.bench.cycles;
            let fresh = iter::from_fn(|| board.host.receive());
            self.travelling.extend(fresh.map(|datagram| (now + self.delay, datagram)));
            if self.travelling.front().is_some_and(|&(due, _)| due <= now) {
                return Ok(self.travelling.pop_front().map(|(_, datagram)| datagram));
            } else if now >= given_up {
                return Ok(None);
            }
            board.run(256);
        }
    }

    fn payload_words(&self) -> usize {
        MAX_PAYLOAD
    }

    fn latency(&self) -> Duration {
        Duration::from_millis(2)
    }

    fn bytes_per_second(&self) -> f64 {
        Udp::BYTES_PER_SECOND
    }
}
