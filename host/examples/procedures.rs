//! Times each procedure of `admm-full` against the hidden size, as section 4.2.3 of the paper does:
//! `cargo run --release --example procedures -- tests/data/iris.csv procedures.html`

use std::time::Instant;

use gradless::core::admm::full::{Constants, Full, Session};
use gradless::core::backend::Cpu;
use gradless::core::train::{Rows, Settings, Share};
use gradless::report::{Axis, Chart, Page, significant};
use gradless::{Error, Problem, Result, TrainOptions};
use gradless_study::statistics::exponent;

const RUNS: u64 = 10;
const SWEEPS: usize = 5;
/// The procedures of a network with three layers of weights, in a sweep's order, and their
/// complexities in the paper's table 3.2.
const PROCEDURES: [(&str, &str); 9] = [
    ("input weights", "HS N D^2"),
    ("input activations", "HS^3 N"),
    ("input outputs", "HS N D"),
    ("hidden weights", "HS^3 N"),
    ("hidden activations", "HS^3 N"),
    ("hidden outputs", "HS^2 N"),
    ("last weights", "HS^2 N OS"),
    ("last outputs", "HS N OS"),
    ("multiplier", "HS N OS"),
];

/// Each procedure's median time in microseconds, on one thread.
fn measure(rows: &mut dyn Rows, hidden: usize) -> Result<Vec<f64>> {
    // As in the paper, the iterations of LSMR grow with the hidden size.
    let constants = Constants { iterations: hidden.max(rows.shape().inputs), ..Constants::default() };
    let mut times = vec![Vec::new(); PROCEDURES.len()];
    for seed in 0..RUNS {
        let settings = Settings { hidden: vec![hidden; 2], seed, ..Settings::default() };
        let full = Full { backend: &Cpu::new(1), settings: &settings, constants, factorisation: None };
        let mut session = Session::start(&full, rows)?;
        for (place, procedure) in session.plan.procedures.repeat(SWEEPS).into_iter().enumerate() {
            let began = Instant::now();
            session.run(procedure)?;
            times[place % PROCEDURES.len()].push(began.elapsed().as_secs_f64() * 1e6);
        }
    }
    let median = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    };
    Ok(times.into_iter().map(median).collect())
}

fn main() -> Result<()> {
    let [_, data, report] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(Error::msg("usage: procedures DATA REPORT.html"));
    };
    let options = TrainOptions::new(data);
    let problem = Problem::read(&options)?;
    let preprocessing = problem.prepare()?.preprocessing;
    let rows = &mut preprocessing.share_of_rows(&problem.train, Share::WHOLE, options.tile)?;

    let mut curves = vec![Vec::new(); PROCEDURES.len()];
    for hidden in (5..=100).step_by(5) {
        for (curve, time) in curves.iter_mut().zip(measure(rows, hidden)?) {
            curve.push((hidden as f64, time));
        }
    }

    let header = ["procedure", "section 3.3", "exponent, 5-100", "exponent, 50-100", "us at 5", "us at 100"];
    let mut table = vec![header.map(String::from).to_vec()];
    for ((name, complexity), curve) in PROCEDURES.iter().zip(&curves) {
        let large = &curve[curve.partition_point(|&(hidden, _)| hidden < 50.0)..];
        let exponents = [&curve[..], large].map(|points| format!("{:.2}", exponent(points)));
        let ends = [curve[0], curve[curve.len() - 1]].map(|(_, time)| significant(time, 3));
        table.push([[name.to_string(), complexity.to_string()], exponents, ends].concat());
    }
    for row in &table {
        println!("{}", row.iter().map(|cell| format!("{cell:20}")).collect::<String>().trim_end());
    }

    let mut page = Page::new("The procedures of admm-full against the hidden size");
    page.table(&table);
    for (procedures, curves) in PROCEDURES.chunks(3).zip(curves.chunks(3)) {
        let mut chart = Chart::new(Axis::log("hidden size"), Axis::log("microseconds"));
        for ((name, _), curve) in procedures.iter().zip(curves) {
            chart = chart.line(name, curve.iter().copied());
        }
        page.figure(&chart.svg()?);
    }
    page.save(report)
}
