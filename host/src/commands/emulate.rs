//! `gradless emulate`.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, ensure};
use clap::Args;
use gradless_device::emulate::{Cabled, Faults, Server};
use serde_json::json;

use super::board::BuildOptions;
use crate::output;

/// Run a board's top level under Verilator, behind a pseudo-terminal and a UDP port
///
/// It prints the names to give to --device, and runs until it is interrupted. Without --baud the
/// UART runs as fast as its logic can follow, which saves most of the simulated cycles.
#[derive(Args)]
#[command(after_help = "\
Examples:
  gradless emulate --board ulx3s --lanes 16
  gradless emulate --board ecpix5 --listen 127.0.0.1:7353 --frame-faults 0.05")]
pub struct Arguments {
    #[command(flatten)]
    build: BuildOptions,
    /// Take datagrams here; whoever reaches it controls the board [default: a free loopback port]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    /// Print the names as one JSON object
    #[arg(long)]
    json: bool,
    /// The chance that a UART byte is dropped, corrupted, repeated or delayed
    #[arg(long, help_heading = "Faults", value_name = "P", default_value_t = 0.0, value_parser = chance)]
    byte_faults: f64,
    /// The same for an Ethernet frame
    #[arg(long, help_heading = "Faults", value_name = "P", default_value_t = 0.0, value_parser = chance)]
    frame_faults: f64,
    /// Cut the board's power once, when it has been sent so many bytes
    #[arg(long, help_heading = "Faults", value_name = "BYTES")]
    reset_after: Option<u64>,
    /// Stop answering when the board has been sent so many bytes
    #[arg(long, help_heading = "Faults", value_name = "BYTES")]
    silence_after: Option<u64>,
    /// Seeds the faults
    #[arg(long, help_heading = "Faults", value_name = "N", default_value_t = 0)]
    seed: u64,
}

fn chance(text: &str) -> Result<f64> {
    let chance = text.parse()?;
    ensure!((0.0..=1.0).contains(&chance), "a chance lies from 0 to 1");
    Ok(chance)
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let mut build = self.build.build()?;
        if self.build.baud.is_none() {
            build = build.with_fastest_uart();
        }
        let (name, ethernet) = (build.board.name, build.board.ethernet);
        ensure!(ethernet || self.listen.is_none(), "--listen: the {name} has no Ethernet");
        let top = build.top()?;
        let address = ethernet.then(|| self.listen.unwrap_or((Ipv4Addr::LOCALHOST, 0).into()));
        let mut server = Server::open(address).context("cannot open the emulator's ports")?;

        let Self { byte_faults: per_byte, frame_faults: per_frame, reset_after, silence_after, seed, .. } =
            self;
        eprintln!("starting an emulated {name} of {} lanes; a first run compiles it", build.core.lanes);
        let mut board =
            Cabled::new(&build, &top, Faults { per_byte, per_frame, reset_after, silence_after, seed })?;
        let devices = server.devices();
        match self.json {
            true => output::print_json(&json!({ "serial": devices[0], "udp": devices.get(1) }))?,
            false => output::print(&devices.join("\n"))?,
        }
        Ok(server.serve(&mut board, &AtomicBool::new(false))?)
    }
}
