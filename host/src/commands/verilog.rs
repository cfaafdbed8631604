//! `gradless verilog`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum, value_parser};
use gradless_device::ip::{Lsmr, Style, Trainer};
use serde_json::json;

use crate::output;

#[derive(Clone, Copy, ValueEnum)]
enum Core {
    /// Solves damped least-squares problems by itself
    Lsmr,
    /// The whole accelerator, which a host drives with commands
    Trainer,
}

/// Write a core for your own design, with a C header and a self-checking test bench
#[derive(Args)]
#[command(after_help = "\
Examples:
  gradless verilog --core lsmr --lanes 16 --max-rows 128 --max-cols 16
  gradless verilog --core trainer --lanes 64 --name accelerator -o rtl")]
pub struct Arguments {
    /// Which core
    #[arg(long, value_enum)]
    core: Core,
    /// Multipliers of the matrix engine: 4, 8, 16, 32, 64 or 128
    #[arg(long, value_name = "N", default_value_t = 16)]
    lanes: usize,
    /// Rows of the largest matrix: LSMR's A, or what one page of a trainer holds
    #[arg(long, value_name = "M", default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    max_rows: u32,
    /// Its columns
    #[arg(long, value_name = "K", default_value_t = 32, value_parser = value_parser!(u32).range(1..))]
    max_cols: u32,
    /// The top module, which starts every other name [default: gradless_CORE]
    #[arg(long)]
    name: Option<String>,
    /// Use the ECP5's multipliers and block RAMs with their registers, which Yosys does not infer
    #[arg(long)]
    ecp5: bool,
    /// Write NAME.v, NAME.h and NAME_tb.v here
    #[arg(short, long, value_name = "DIRECTORY", default_value = ".")]
    output: PathBuf,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let kind = self.core.to_possible_value().expect("no core is hidden");
        let name = self.name.unwrap_or_else(|| format!("gradless_{}", kind.get_name()));
        let style = Style::new(&name, self.ecp5)?;
        let (rows, cols) = (self.max_rows as usize, self.max_cols as usize);
        let (files, config, mut summary) = match self.core {
            Core::Lsmr => {
                let core = Lsmr::new(self.lanes, rows, cols)?;
                let [first, later] = core.iteration_cycles();
                let sides = core.config().width();
                let facts =
                    json!({ "max_sides": sides, "first_iteration_cycles": first, "iteration_cycles": later });
                (core.files(style)?, core.config(), facts)
            }
            Core::Trainer => {
                let core = Trainer::new(self.lanes, rows, cols)?;
                (core.files(style)?, core.config(), json!({}))
            }
        };
        summary["lanes"] = config.lanes.into();
        summary["multipliers"] = config.multipliers().into();
        summary["matrix_words"] = (config.lines() * config.width()).into();

        let directory = &self.output;
        std::fs::create_dir_all(directory)
            .with_context(|| format!("cannot create {}", directory.display()))?;
        let files = [
            ("verilog", ".v", files.design.source),
            ("header", ".h", files.header),
            ("bench", "_tb.v", files.bench),
        ];
        for (key, ending, text) in files {
            let path = directory.join(format!("{name}{ending}"));
            output::write(&path, text)?;
            summary[key] = path.to_string_lossy().into();
        }
        super::facts::print(&summary, self.json)
    }
}
