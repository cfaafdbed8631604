//! The runs' statistics, as text, JSON, CSV and a page.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gradless_study::statistics::{Summary, Welch};
use serde_json::{Map, Value, json};

use super::runs::{FOLLOWED, Run, seed_of};
use super::variants::{Sweep, Variant};
use crate::commands::eval::aligned;
use crate::output::inert;
use crate::report::tables::{Grid, cells};
use crate::report::{Axis, Chart, Page, box_plot, significant};

/// The most characters that a chart has room for in a name.
const LABEL: usize = 22;
/// The most lines in a chart, each of which has a colour of its own.
const LINES: usize = 7;

/// One variant's runs.
struct Group<'a> {
    variant: &'a Variant,
    runs: &'a [Option<Run>],
    scores: Summary,
    /// The mean time of a run.
    seconds: f64,
}

impl<'a> Group<'a> {
    fn new((variant, runs): (&'a Variant, &'a Vec<Option<Run>>)) -> Self {
        let summary = |of: fn(&Run) -> f64| Summary::of(&runs.iter().flatten().map(of).collect::<Vec<_>>());
        Self { variant, runs, scores: summary(|run| run.score), seconds: summary(|run| run.seconds).mean }
    }

    fn diverged(&self) -> usize {
        self.runs.len() - self.scores.count
    }

    /// Its name in a chart: its number in the table, and its name without those of the options.
    fn label(&self, number: usize) -> String {
        let parts =
            self.variant.name.split(':').map(|part| part.split_once('=').map_or(part, |(_, value)| value));
        let mut label = format!("{number}. {}", parts.collect::<Vec<_>>().join(" "));
        if let Some((end, _)) = label.char_indices().nth(LABEL) {
            label.replace_range(end.., "…");
        }
        label
    }

    /// The followed runs' mean time and score at each stage.
    fn curve(&self) -> Vec<(f64, f64)> {
        let curves: Vec<_> = self.runs.iter().take(FOLLOWED).flatten().map(|run| &run.curve).collect();
        let stages = curves.iter().map(|curve| curve.len()).max().unwrap_or(0);
        let mean_at = |stage: usize| {
            let points = curves.iter().filter_map(|curve| curve.get(stage).or(curve.last()));
            let (times, scores): (Vec<f64>, Vec<f64>) = points.copied().unzip();
            (Summary::of(&times).mean, Summary::of(&scores).mean)
        };
        (0..stages).map(mean_at).collect()
    }
}

/// All that `compare` found.
pub struct Comparison<'a> {
    /// `accuracy` or `r2`.
    score: &'static str,
    groups: Vec<Group<'a>>,
}

fn fixed(value: f64, decimals: usize) -> String {
    if value.is_finite() { format!("{value:.decimals$}") } else { "-".into() }
}

/// A table whose columns line up however long the names in the first are.
fn by_name(mut grid: Grid) -> String {
    let width = grid.iter().map(|row| row[0].chars().count()).max().unwrap_or(0);
    grid.iter_mut().for_each(|row| row[0] = format!("{:width$}", row[0]));
    aligned(&grid)
}

impl<'a> Comparison<'a> {
    pub fn new(variants: &'a [Variant], runs: &'a [Vec<Option<Run>>]) -> Result<Self> {
        let mut kinds = runs.iter().flatten().flatten().map(|run| run.is_accuracy);
        let is_accuracy = kinds.next().context("every run diverged; take smaller steps")?;
        ensure!(kinds.all(|kind| kind == is_accuracy), "an accuracy cannot be compared with an R2");
        let groups = variants.iter().zip(runs).map(Group::new).collect();
        Ok(Self { score: if is_accuracy { "accuracy" } else { "r2" }, groups })
    }

    /// Welch's test of each of the first `leaders` against every later one, where there is a test.
    fn tests(&self, leaders: usize) -> impl Iterator<Item = (&str, &str, Welch)> {
        self.groups.iter().enumerate().take(leaders).flat_map(|(index, first)| {
            self.groups[index + 1..].iter().filter_map(|second| {
                Some((
                    &*first.variant.name,
                    &*second.variant.name,
                    Welch::between(first.scores, second.scores)?,
                ))
            })
        })
    }

    /// Keys may be added, but never renamed or removed.
    pub fn json(&self) -> Value {
        let method = |group: &Group| {
            let scores: Vec<_> = group.runs.iter().map(|run| run.as_ref().map(|run| run.score)).collect();
            let Summary { count, mean, std } = group.scores;
            let figures = json!({
                "mean": mean, "std": std, "seconds": group.seconds,
                "runs": count, "diverged": group.diverged(), "scores": scores,
            });
            (group.variant.name.clone(), figures)
        };
        let test = |(first, second, welch): (_, _, Welch)| {
            let mut test = json!(welch);
            (test["first"], test["second"]) = (json!(first), json!(second));
            test
        };
        let methods: Map<_, _> = self.groups.iter().map(method).collect();
        json!({ "score": self.score, "methods": methods, "tests": self.tests(usize::MAX).map(test).collect::<Value>() })
    }

    fn summary_grid(&self) -> Grid {
        let row = |group: &Group| {
            let Summary { count, mean, std } = group.scores;
            let runs = match group.diverged() {
                0 => count.to_string(),
                lost => format!("{count} (and {lost} diverged)"),
            };
            cells![group.variant.name, fixed(mean, 4), fixed(std, 4), fixed(group.seconds, 4), runs]
        };
        let header = cells!["method", format!("mean {}", self.score), "std", "seconds a run", "runs"];
        [header].into_iter().chain(self.groups.iter().map(row)).collect()
    }

    /// The first variant against each other one.
    fn test_grid(&self) -> Option<(String, Grid)> {
        let row = |(_, second, Welch { difference, t, df, p, interval: [low, high] }): (_, &str, _)| {
            let interval = format!("{low:+.4} to {high:+.4}");
            cells![
                second,
                format!("{difference:+.4}"),
                interval,
                fixed(t, 2),
                fixed(df, 1),
                significant(p, 2)
            ]
        };
        let header = cells!["against", "difference", "99% interval", "t", "df", "p"];
        let grid: Grid = [header].into_iter().chain(self.tests(1).map(row)).collect();
        (grid.len() > 1).then(|| (format!("Welch's t-test of {}", self.groups[0].variant.name), grid))
    }

    pub fn text(&self) -> String {
        let tests = self.test_grid().map(|(title, grid)| format!("\n\n{title}\n{}", by_name(grid)));
        by_name(self.summary_grid()) + &tests.unwrap_or_default()
    }

    /// A run that diverged has no figures.
    pub fn write_csv(&self, file: &mut dyn Write, sweeps: &[Sweep]) -> Result<()> {
        let mut writer = csv::Writer::from_writer(file);
        let figures = [self.score, "seconds", "epochs", "rows_seen", "saturations", "weights_sha256"];
        let swept = sweeps.iter().map(|sweep| format!("sweep_{}", sweep.option.replace('-', "_")));
        writer.write_record(
            [cells!["name", "method"], swept.collect(), cells!["seed"], figures.map(String::from).into()]
                .concat(),
        )?;
        for Group { variant, runs, .. } in &self.groups {
            for (index, run) in runs.iter().enumerate() {
                let mut line = cells![inert(&variant.name), variant.options.method.name];
                line.extend(
                    sweeps.iter().map(|sweep| inert(variant.value_of(&sweep.option).unwrap_or("")).into()),
                );
                line.push(seed_of(variant, index).to_string());
                line.extend(run.as_ref().map_or(vec![String::new(); figures.len()], |run| {
                    cells![
                        run.score,
                        run.seconds,
                        run.epochs,
                        run.rows_seen,
                        run.saturations,
                        run.weights_sha256
                    ]
                }));
                writer.write_record(line)?;
            }
        }
        Ok(writer.flush()?)
    }

    pub fn page(&self, data: &Path) -> Result<Page> {
        let mut page =
            Page::new(format!("Methods compared on {}", data.file_name().unwrap_or_default().display()));
        let mut summary = self.summary_grid();
        for (number, row) in summary.iter_mut().enumerate().skip(1) {
            row[0] = format!("{number}. {}", row[0]);
        }
        page.table(&summary);
        let labelled: Vec<_> =
            self.groups.iter().zip(1..).map(|(group, number)| (group.label(number), group)).collect();
        let scores = |group: &Group| group.runs.iter().flatten().map(|run| run.score).collect();
        let boxes: Vec<_> = labelled.iter().map(|(label, group)| (label.clone(), scores(group))).collect();
        page.heading("Scores on held-out rows")
            .text("Each box spans the quartiles, and its whiskers the extremes.");
        page.figure(&box_plot(self.score, &boxes)?);
        if let Some((title, grid)) = self.test_grid() {
            page.heading(&title).text("An interval that leaves out zero marks a difference at the 1% level.");
            page.table(&grid);
        }
        page.heading("Score against time").text(&format!(
            "The mean of up to {FOLLOWED} runs. Without --epochs, a curve begins after the trials that chose its length."
        ));
        for lines in labelled.chunks(labelled.len().div_ceil(labelled.len().div_ceil(LINES))) {
            let axes = Chart::new(Axis::log("seconds"), Axis::linear(self.score));
            page.figure(
                &lines.iter().fold(axes, |chart, (label, group)| chart.line(label, group.curve())).svg()?,
            );
        }
        Ok(page)
    }
}
