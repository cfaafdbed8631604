//! The command line: a file for each subcommand.

pub(crate) mod board;
mod compare;
mod completions;
mod emulate;
mod estimate;
mod eval;
mod export;
mod facts;
mod flash;
mod predict;
mod probe;
mod progress;
mod solve;
mod synth;
mod train;
mod verilog;

use std::process::ExitCode;

use clap::Parser;

/// Trains neural networks by ADMM and fixed-point LSMR, on a CPU or an FPGA.
#[derive(Parser)]
#[command(name = "gradless", version, max_term_width = 110, after_help = EXAMPLES)]
#[allow(clippy::large_enum_variant, reason = "one is made in a run")]
enum Command {
    Train(train::Arguments),
    Predict(predict::Arguments),
    Eval(eval::Arguments),
    Export(export::Arguments),
    Compare(compare::Arguments),
    Estimate(estimate::Arguments),
    Solve(solve::Arguments),
    Synth(synth::Arguments),
    Flash(flash::Arguments),
    Probe(probe::Arguments),
    Emulate(emulate::Arguments),
    Verilog(verilog::Arguments),
    Completions(completions::Arguments),
}

const EXAMPLES: &str = "\
Examples:
  gradless train penguins.csv --target species -o penguins.safetensors
  gradless predict penguins.safetensors new.csv > predictions.csv
  gradless help train";

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    // A reader that has seen enough, such as `head`, ends the run quietly.
    sigpipe::reset();
    let result = match Command::parse() {
        Command::Train(arguments) => arguments.run(),
        Command::Predict(arguments) => arguments.run(),
        Command::Eval(arguments) => arguments.run(),
        Command::Export(arguments) => arguments.run(),
        Command::Compare(arguments) => arguments.run(),
        Command::Estimate(arguments) => arguments.run(),
        Command::Solve(arguments) => arguments.run(),
        Command::Synth(arguments) => arguments.run(),
        Command::Flash(arguments) => arguments.run(),
        Command::Probe(arguments) => arguments.run(),
        Command::Emulate(arguments) => arguments.run(),
        Command::Verilog(arguments) => arguments.run(),
        Command::Completions(arguments) => arguments.run(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
