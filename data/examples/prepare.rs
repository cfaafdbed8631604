//! Shows what gradless makes of a file, and how long each stage takes.

use clap::Parser;
use gradless_data::{DataOptions, Goal, Preprocessing, Result, Table};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

#[derive(Parser)]
struct Arguments {
    data: PathBuf,
    #[command(flatten)]
    options: DataOptions,
}

fn timed<T>(stage: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    eprintln!("{stage}: {:.2} ms", start.elapsed().as_secs_f64() * 1e3);
    result
}

fn run(Arguments { data, options }: &Arguments) -> Result<()> {
    let table = timed("read", || Table::read_training(data, options))?;
    let goal = timed("choose", || Goal::choose(&table, options))?;
    let preprocessing = timed("fit", || Preprocessing::fit(&table, &goal))?;
    let dataset = timed("encode", || preprocessing.dataset(&table))?;
    for line in [table.notes(), &goal.notes, &preprocessing.account()].concat() {
        println!("{line}");
    }
    println!("{} rows, {} inputs, {} outputs", dataset.rows(), dataset.width, dataset.targets.outputs());
    Ok(())
}

fn main() -> ExitCode {
    let result = run(&Arguments::parse()).inspect_err(|error| eprintln!("error: {error}"));
    ExitCode::from(u8::from(result.is_err()))
}
