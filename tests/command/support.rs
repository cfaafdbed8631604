//! A scratch directory to run the command in, and files to give it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fmt::Write, fs};

use serde_json::Value;
use tempfile::TempDir;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// A directory that starts with `iris.csv` and `digits.csv`, and goes away with the test.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        for name in ["iris.csv", "digits.csv"] {
            fs::copy(repository("tests/data").join(name), sandbox.path(name)).unwrap();
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Any program, to be run in this directory with the words of `arguments`.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    /// `gradless` with the words of `arguments`.
    pub fn command(&self, arguments: &str) -> Command {
        self.program(env!("CARGO_BIN_EXE_gradless"), arguments)
    }

    /// The standard output of a run that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        succeed(&mut self.command(arguments))
    }

    /// What a run prints with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    /// The output of a script in `tests/checks`, run by the Python that `scripts/setup` prepares.
    #[track_caller]
    pub fn check(&self, script: &str, arguments: &str) -> String {
        let python = repository(".venv/bin/python");
        assert!(python.exists(), "this test needs Python packages; run scripts/setup");
        let script = repository("tests/checks").join(script);
        succeed(self.program(python, "").arg(script).args(arguments.split_whitespace()))
    }

    /// Checks that a run fails without a panic, and that its last line is an error with `cause` in it.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, cause: &str) {
        let output = self.command(arguments).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{arguments}: {errors}");
        let last = errors.lines().last().unwrap_or_default();
        assert!(last.starts_with("error: ") && last.contains(cause), "{arguments}: {errors}");
    }
}

/// The cells that are numbers, for each line of CSV below its header.
pub fn numbers(csv: &str) -> Vec<Vec<f64>> {
    csv.lines().skip(1).map(|line| line.split(',').filter_map(|cell| cell.parse().ok()).collect()).collect()
}

/// Seeded numbers from 0 to 1.
pub fn uniform(seed: u64) -> impl FnMut() -> f64 {
    use rand::{Rng, SeedableRng};
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    move || random.random()
}

/// A table with a column of every kind. `kind`, `price` and `weight` follow from the others.
pub fn shop(rows: usize, seed: u64) -> String {
    let (mut next, mut table) = (uniform(seed), String::from("id,size,colour,age,note,kind,price,weight\n"));
    for id in 1..=rows {
        let (size, age, colour) = (10.0 * next(), 100.0 * next(), (4.0 * next()) as usize);
        let (age, age_cell) = if next() < 0.1 { (50.0, "NA".into()) } else { (age, format!("{age:.1}")) };
        let kind = ["small", "medium", "large"][((size + colour as f64) / 4.4) as usize];
        let (price, weight) =
            (1000.0 + 30.0 * size * size - 200.0 * colour as f64, (age - 50.0).abs() / 1000.0);
        let (colour, note) = (["red", "grün", "blue", "?"][colour], next());
        writeln!(table, "{id},{size:.3},{colour},{age_cell},n{note},{kind},{price:.2},{weight:.5}").unwrap();
    }
    table
}
