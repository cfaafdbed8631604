//! `gradless estimate`.

use anyhow::{Result, ensure};
use clap::Args;
use gradless_core::admm::Loss;
use gradless_core::admm::tiled::{Constants, Sweep};
use gradless_core::backend::Precision;
use gradless_core::network::{Activation, check_widths};
use gradless_core::train::{MAX_TILE, Settings};
use gradless_device::link::{Serial, Udp};
use gradless_device::plan::{Cost, Plan};
use gradless_hdl::board::{Board, DEFAULT_BAUD};
use serde::Serialize;

use super::board::board_parser;
use crate::{Hidden, backend, output};

/// Say whether a network trains on a board's chip, and at how many rows a second
#[derive(Args)]
#[command(after_help = "\
The figures come from the schedule that the chip would run, at the board's clock and each link's
full rate. Nothing is simulated, and no board is needed.

Examples:
  gradless estimate --board ecpix5 --inputs 28 --hidden 32,32,32 --outputs 2
  gradless estimate --board ulx3s --inputs 8 --hidden 64,64 --outputs 1 --tile 128 --json")]
pub struct Arguments {
    /// The board
    #[arg(long, value_name = "NAME", value_parser = board_parser())]
    board: Board,
    /// Multipliers of the matrix engine [default: the most that fit]
    #[arg(long, value_name = "N")]
    lanes: Option<usize>,
    /// The network's inputs, with each level of a categorical column counted
    #[arg(long, value_name = "D")]
    inputs: usize,
    /// Neurons in each hidden layer, or "none" for a linear model
    #[arg(long, value_name = "N,N", default_value_t)]
    hidden: Hidden,
    /// The number of classes, or 1 for a regression
    #[arg(long, value_name = "K")]
    outputs: usize,
    /// Rows in a step
    #[arg(long, value_name = "ROWS", default_value_t = Settings::default().tile)]
    tile: usize,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

/// What `--json` prints. Keys may be added, but never renamed or removed.
#[derive(Serialize)]
struct Estimate {
    board: &'static str,
    multipliers: usize,
    clock_mhz: u32,
    on_chip: bool,
    program_on_chip: bool,
    /// The largest smaller tile, by halving, with which the network stays on the chip and sends less.
    tile_that_fits: Option<usize>,
    cycles_per_row: f64,
    bytes_per_row: f64,
    utilisation: f64,
    links: Vec<LinkEstimate>,
}

#[derive(Serialize)]
struct LinkEstimate {
    link: String,
    rows_per_second: f64,
    bound_by: &'static str,
}

/// What a step costs, without a survey and with one.
#[derive(Clone, Copy)]
struct Steps {
    plain: Cost,
    surveyed: Cost,
}

impl Steps {
    /// A figure's mean over a long run.
    fn mean(self, figure: impl Fn(Cost) -> f64) -> f64 {
        let share = (Constants::default().survey_period as f64).recip();
        figure(self.plain) * (1.0 - share) + figure(self.surveyed) * share
    }
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let estimate = self.estimate()?;
        if self.json { output::print_json(&estimate) } else { output::print(&estimate.to_text()) }
    }

    fn estimate(&self) -> Result<Estimate> {
        let Self { board, tile, .. } = *self;
        let build = backend::build(board, self.lanes)?;
        let (config, buffer_bytes) = (build.core, 4 << build.buffers().command_bits);
        let widths = [&[self.inputs], &self.hidden.0[..], &[self.outputs]].concat();
        check_widths(&widths)?;
        ensure!((2..=MAX_TILE).contains(&tile), "a tile of {tile} rows; a tile has 2 to {MAX_TILE}");
        let cost_of = |rows| -> Result<Steps> {
            let sweep = Sweep {
                widths: &widths,
                rows,
                activation: &Activation::relu(),
                loss: if self.outputs > 1 { Loss::CrossEntropy } else { Loss::Squared },
                weighted: false,
                constants: Constants::default(),
            };
            let step = sweep.record(Precision::Fixed);
            // Each class's row of targets stays on the chip, as in a run.
            let (plan, classes) = (Plan::new(&step.program, &config)?, [(step.targets, self.outputs)]);
            let plan = plan.with_room_for(&step.program, &classes, 1.0).unwrap_or(plan);
            let plain = plan.cost_gathering(step.routine, plan.holds(&classes).then_some(step.targets));
            Ok(Steps { plain, surveyed: plan.cost_after(step.survey, plain) })
        };
        let cost = cost_of(tile)?;
        let cycles = cost.mean(|cost| cost.cycles as f64);

        let weights: usize = widths.windows(2).map(|pair| pair[0] * pair[1]).sum();
        let might_fit = !cost.surveyed.data_resident && weights < config.lines() * config.width();
        let mut halvings = (1..).map(|times| tile >> times).take_while(|&rows| might_fit && rows >= 64);
        let bytes_per_row = |steps: Steps, rows| {
            steps.mean(|cost| (cost.bytes_sent + cost.bytes_received) as f64) / rows as f64
        };
        let helps = |other: Steps, rows| {
            other.surveyed.data_resident && bytes_per_row(other, rows) < bytes_per_row(cost, tile)
        };
        let serial = |baud| (format!("serial, {baud} baud"), Serial::bytes_per_second_at(baud));
        let mut links = vec![serial(DEFAULT_BAUD)];
        links.extend((board.max_baud > DEFAULT_BAUD).then(|| serial(board.max_baud)));
        links.extend(board.ethernet.then(|| ("gigabit Ethernet".to_owned(), Udp::BYTES_PER_SECOND)));
        let over = |(link, rate)| {
            let (core, wire) = cost.plain.seconds_apart(board.clock_mhz, rate);
            let rows_per_second =
                tile as f64 / cost.mean(|cost| cost.seconds(board.clock_mhz, rate, buffer_bytes));
            LinkEstimate { link, rows_per_second, bound_by: if wire > core { "link" } else { "array" } }
        };
        Ok(Estimate {
            board: board.name,
            multipliers: config.lanes,
            clock_mhz: board.clock_mhz,
            on_chip: cost.surveyed.data_resident,
            program_on_chip: cost.surveyed.program_resident,
            tile_that_fits: halvings.find(|&rows| cost_of(rows).is_ok_and(|other| helps(other, rows))),
            cycles_per_row: cycles / tile as f64,
            bytes_per_row: bytes_per_row(cost, tile),
            utilisation: cost.mean(|cost| cost.multiplications as f64) / (config.lanes as f64 * cycles),
            links: links.into_iter().map(over).collect(),
        })
    }
}

impl Estimate {
    fn to_text(&self) -> String {
        let Self { board, multipliers, clock_mhz, cycles_per_row, bytes_per_row, .. } = self;
        let mut lines = vec![
            format!("{board}: {multipliers} multipliers at {clock_mhz} MHz"),
            match (self.on_chip, self.program_on_chip) {
                (true, true) => "The network stays on the chip: the host sends only rows.",
                (true, false) => {
                    "The network stays on the chip, but the host sends some instructions for each step."
                }
                (false, _) => {
                    "The network does not stay on the chip: the host streams blocks of its matrices."
                }
            }
            .to_owned(),
        ];
        lines.extend(self.tile_that_fits.map(|rows| format!("It would stay with --tile {rows}.")));
        let busy = 100.0 * self.utilisation;
        lines.push(format!(
            "{cycles_per_row:.0} cycles and {bytes_per_row:.0} bytes a row, with the array {busy:.0}% used"
        ));
        lines.push(format!("\n{:<24}{:>14}  bound by", "link", "rows a second"));
        let row = |link: &LinkEstimate| {
            format!("{:<24}{:>14.0}  the {}", link.link, link.rows_per_second, link.bound_by)
        };
        lines.extend(self.links.iter().map(row));
        lines.join("\n")
    }
}
