//! Chooses where the arithmetic runs.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::thread::available_parallelism;

use anyhow::{Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use gradless_core::backend::{Backend, Cpu, Interpreter, Precision};
use gradless_device::Device;
use gradless_hdl::board::{Board, Build};
use gradless_hdl::{Config, LANE_COUNTS};

use crate::commands::board::board_parser;
use crate::link::LinkOptions;

/// A back end's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum BackendName {
    /// 16-bit fixed point on the processor's vector instructions
    #[default]
    Cpu,
    /// The same steps in 64-bit floating point, as a yardstick
    Float,
    /// The accelerator's Verilog under Verilator, with the bits of cpu
    Sim,
    /// The accelerator on the board at --device, with the bits of cpu
    Board,
}

/// The options of every command that computes.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Back end", about = None, long_about = None)]
pub struct BackendOptions {
    /// Where the arithmetic runs
    #[arg(long, value_enum, default_value_t, value_name = "NAME")]
    pub backend: BackendName,
    /// Threads to use; no result depends on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// The vector instructions of `cpu`: avx512, avx2 or portable; no result depends on them [default: the best]
    #[arg(long = "instructions", value_name = "SET")]
    pub cpu: Option<Cpu>,
    /// Multipliers in the matrix engine of `sim`: 4, 8, 16, 32, 64 or 128 [default: 128, or the board's]
    #[arg(long, value_name = "N")]
    pub lanes: Option<usize>,
    /// Make `sim` the very core that this board's bitstream holds
    #[arg(long, value_name = "NAME", value_parser = board_parser())]
    pub board: Option<Board>,
    /// Write the waveforms of `sim` here, as VCD
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Where `board` is.
    #[command(flatten)]
    pub link: LinkOptions,
}

impl BackendOptions {
    /// How many threads to use.
    pub fn threads(&self) -> usize {
        self.threads.map_or_else(|| available_parallelism().map_or(1, NonZeroUsize::get), usize::from)
    }

    /// The chosen back end.
    pub fn open(&self) -> Result<Box<dyn Backend>> {
        self.open_holding(0)
    }

    /// The chosen back end, for a job that keeps so many words. Unless `sim` stands for a board, it
    /// gets all the memory that a core can address if the usual amount is too little.
    pub fn open_holding(&self, words: usize) -> Result<Box<dyn Backend>> {
        let Self { backend, lanes, board, trace, link, .. } = self;
        for (option, given) in
            [("lanes", lanes.is_some()), ("board", board.is_some()), ("trace", trace.is_some())]
        {
            ensure!(!given || *backend == BackendName::Sim, "--{option} needs --backend sim");
        }
        ensure!(link.device.is_none() || *backend == BackendName::Board, "--device needs --backend board");
        Ok(match backend {
            BackendName::Cpu | BackendName::Float => self.on_host(),
            BackendName::Sim => {
                if let Some(path) = trace.as_deref().filter(|path| path.is_file()) {
                    let is_trace = path.extension().is_some_and(|extension| extension == "vcd");
                    ensure!(is_trace, "--trace replaces only a .vcd file, and {} exists", path.display());
                }
                let mut config = core(*board, *lanes)?;
                if board.is_none() && words > config.lines() * config.width() / 2 {
                    config = Config { pages: 16, page_lines: 4096, ..config };
                }
                Box::new(Device::simulated(config, trace.as_deref())?)
            }
            BackendName::Board => {
                Box::new(Device::over(link.open()?)?.announcing(|note| eprintln!("{note}")))
            }
        })
    }

    /// A back end that gives the chosen one's results without a device.
    pub fn on_host(&self) -> Box<dyn Backend> {
        match self.backend == BackendName::Float {
            true => Box::new(Interpreter(Precision::Float)),
            false => Box::new(self.cpu.unwrap_or_default().with_threads(self.threads())),
        }
    }
}

/// What a board's bitstream holds. It has the most lanes unless told.
pub(crate) fn build(board: Board, lanes: Option<usize>) -> Result<Build> {
    let build = Build::new(board);
    Ok(lanes.map_or(Ok(build), |lanes| build.with_lanes(lanes))?)
}

/// The core on a board, or one that no board constrains.
fn core(board: Option<Board>, lanes: Option<usize>) -> Result<Config> {
    match board {
        Some(board) => Ok(build(board, lanes)?.core),
        None => Config::trainer(lanes.unwrap_or(LANE_COUNTS[LANE_COUNTS.len() - 1]))
            .map_err(|fault| anyhow!(fault)),
    }
}
