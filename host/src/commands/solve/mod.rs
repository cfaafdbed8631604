//! `gradless solve`.

mod answer;
mod terms;

use std::io::{BufWriter, stdout};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use gradless_data::ReadOptions;
use gradless_solver::{Engine, Form, Options, Stop, fit, solve};
use ndarray::Array2;

use self::answer::Answer;
use self::terms::Terms;
use crate::backend::{BackendName, BackendOptions};
use crate::{matrices, output};

/// Solve min |Ax - b|^2 + damp^2 |x|^2 by LSMR, or with penalties and constraints by ADMM
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    mut_arg("backend", |backend| backend.default_value("float")),
    mut_arg("labels", |labels| labels.hide(true)),
    after_help = "\
Examples:
  gradless solve well1033.mtx well1033_rhs1.mtx -o x.csv
  gradless solve A.npy B.npy --damp 0.1 --backend sim --json
  gradless solve A.csv b.csv --l1 5 --subject-to C.csv d.csv"
)]
pub struct Arguments {
    /// The matrix: Matrix Market, .npy or CSV, plain or gzipped
    a: PathBuf,
    /// The right-hand sides, one a column
    b: PathBuf,
    /// Write X here, as .mtx, .npy or CSV [default: CSV on standard output, unless --json]
    #[arg(short, long, value_name = "X")]
    output: Option<PathBuf>,
    /// Print one JSON object about the answer
    #[arg(long)]
    json: bool,
    /// Damping of x
    #[arg(long, value_name = "D", default_value_t = 0.0)]
    damp: f64,
    /// Where to start; damping still applies to x, not to x - x0
    #[arg(long, value_name = "FILE")]
    x0: Option<PathBuf>,
    /// Relative error allowed in A; with penalties or constraints, in ADMM's residuals [default:
    /// 1e-10; with a penalty 1e-7, or 5e-7 with --tv]
    #[arg(long, value_name = "TOLERANCE")]
    atol: Option<f64>,
    /// Relative error allowed in b [default: 1e-10]
    #[arg(long, value_name = "TOLERANCE")]
    btol: Option<f64>,
    /// Give up when the estimate of cond(A) reaches this; 0 never does [default: 1e8]
    #[arg(long, value_name = "LIMIT")]
    conlim: Option<f64>,
    /// Give up after this many iterations [default: 10000 + 100 min(rows, columns); for ADMM, 50000]
    #[arg(long, value_name = "N")]
    maxiter: Option<usize>,
    /// Scale the columns of A to one length: yes or no [default: if A is not wide and they differ 100 times]
    #[arg(long, value_name = "CHOICE", num_args = 0..=1, default_missing_value = "yes", hide_possible_values = true,
        value_parser = clap::builder::BoolishValueParser::new())]
    scale_columns: Option<bool>,
    /// What `float` multiplies with [default: the faster]
    #[arg(long, value_enum)]
    form: Option<FormName>,
    #[command(flatten)]
    terms: Terms,
    #[command(flatten)]
    backend: BackendOptions,
    #[command(flatten)]
    read: ReadOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormName {
    /// A and its transpose, as SciPy does
    GolubKahan,
    /// A'A, which is faster for a tall, dense A
    Gram,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        ensure!(self.read.labels.is_none(), "solve takes no --labels; B holds the right-hand sides");
        if let Some(path) = &self.output {
            let inputs = [&self.a, &self.b].into_iter().chain(&self.terms.subject_to);
            output::check_destination(path, inputs)?;
        }
        let answer = self.answer()?;
        match &self.output {
            _ if answer.stop == Stop::NotFinite => {}
            Some(path) => matrices::save(path, answer.x.view())?,
            None if self.json => {}
            None => matrices::write_csv(answer.x.view(), &mut BufWriter::new(stdout().lock()))
                .context("cannot write to standard output")?,
        }
        if self.json {
            output::print_json(&answer.facts)?;
        } else if answer.stop.converged() {
            output::print_notes(&answer.summary());
        }
        let (reason, iterations) = (answer.stop.reason(), &answer.facts["iterations"]);
        ensure!(answer.stop.converged(), "the tolerance was missed: {reason} (iterations: {iterations})");
        Ok(())
    }

    /// Reads vectors of `length` entries: columns, or a single one that is typed as a row.
    fn vectors(&self, path: &Path, length: usize) -> Result<Array2<f64>> {
        let values =
            matrices::read(path, &self.read)?.into_dense().with_context(|| path.display().to_string())?;
        Ok(if values.dim() == (1, length) { values.reversed_axes() } else { values })
    }

    fn answer(&self) -> Result<Answer> {
        let threads = self.backend.threads();
        gradless_data::set_threads(threads);
        let a = matrices::read(&self.a, &self.read)?.compacted();
        let (rows, cols) = a.dim();
        let b = self.vectors(&self.b, rows)?;
        let options = Options {
            damp: self.damp,
            x0: self.x0.as_ref().map(|path| self.vectors(path, cols)).transpose()?,
            atol: self.atol,
            btol: self.btol,
            conlim: self.conlim,
            maxiter: self.maxiter,
            scale_columns: self.scale_columns,
            form: self.form.map(|form| match form {
                FormName::GolubKahan => Form::GolubKahan,
                FormName::Gram => Form::Gram,
            }),
        };
        let penalties = self.terms.penalties((cols, b.ncols()))?;
        let mut constraints = None;
        if let [c, d] = &self.terms.subject_to[..] {
            let c = matrices::read(c, &self.read)?.compacted();
            constraints = Some((self.vectors(d, c.dim().0)?, c));
        }
        let constraints = constraints.as_ref().map(|(d, c)| (c, d.view()));

        rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
        let backend = self.backend.open_holding(rows.saturating_mul(cols))?;
        let engine = match self.backend.backend {
            BackendName::Float => Engine::Float,
            BackendName::Cpu => Engine::Cpu(&*backend),
            _ => Engine::Device(&*backend),
        };
        let began = Instant::now();
        let (seconds, mut answer) = if penalties.is_empty() && constraints.is_none() {
            let solution = solve(&a, b.view(), &options, engine)?;
            (began.elapsed(), Answer::from(solution))
        } else {
            let fitted = fit(&a, b.view(), &penalties, constraints, &options, engine)?;
            (began.elapsed(), Answer::from(fitted))
        };
        answer.facts.insert("solve_seconds".into(), seconds.as_secs_f64().into());
        Ok(answer)
    }
}
