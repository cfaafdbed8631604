//! The options that add penalties and constraints.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gradless_solver::{Groups, Penalty};

#[derive(Args)]
#[command(next_help_heading = "Penalties and constraints, on 1/2 |Ax - b|^2", about = None, long_about = None)]
#[group(id = "terms", multiple = true, conflicts_with_all = ["btol", "conlim", "scale_columns", "form"])]
pub struct Terms {
    /// Add LAMBDA times the sum of |x_j|: the lasso
    #[arg(long, value_name = "LAMBDA")]
    l1: Option<f64>,
    /// Add LAMBDA times the sum of the groups' Euclidean norms: the group lasso
    #[arg(long, value_name = "LAMBDA")]
    group: Option<f64>,
    /// Sizes of consecutive groups, as in 3,2,5, or one size for all [default: each row of X, across
    /// the right-hand sides]
    #[arg(long, value_name = "SIZES", value_delimiter = ',', requires = "group", value_parser = clap::value_parser!(u32).range(1..))]
    groups: Vec<u32>,
    /// Add LAMBDA times the sum of |x_j+1 - x_j|; with --l1, the fused lasso
    #[arg(long, value_name = "LAMBDA")]
    fused: Option<f64>,
    /// Add the isotropic total variation of x, an image stored row after row
    #[arg(long, value_name = "ROWSxCOLUMNS", value_parser = image)]
    tv: Option<(usize, usize)>,
    /// The weight of --tv [default: 1]
    #[arg(long, value_name = "LAMBDA", requires = "tv")]
    tv_weight: Option<f64>,
    /// Require C x = D
    #[arg(long, num_args = 2, value_names = ["C", "D"], action = clap::ArgAction::Set)]
    pub subject_to: Vec<PathBuf>,
}

fn image(text: &str) -> Result<(usize, usize), &'static str> {
    let sides = text.split_once(['x', 'X', '×']);
    sides
        .and_then(|(rows, cols)| rows.trim().parse().ok().zip(cols.trim().parse().ok()))
        .ok_or("expected rows and columns, as in 64x48")
}

impl Terms {
    /// The penalties on an answer of this shape.
    pub fn penalties(&self, shape: (usize, usize)) -> Result<Vec<Penalty>> {
        let group = self.group.map(|weight| self.groups(shape).map(|groups| Penalty::Group(weight, groups)));
        let tv = self.tv.map(|image| Penalty::TotalVariation(self.tv_weight.unwrap_or(1.0), image));
        let all = [self.l1.map(Penalty::L1), group.transpose()?, self.fused.map(Penalty::Fused), tv];
        Ok(all.into_iter().flatten().collect())
    }

    fn groups(&self, (unknowns, width): (usize, usize)) -> Result<Groups> {
        let mut sizes: Vec<_> = self.groups.iter().map(|&size| size as usize).collect();
        if sizes.is_empty() {
            ensure!(width > 1, "with one right-hand side, --group needs --groups, as in --groups 4");
            return Ok(Groups::Rows);
        } else if let [size] = sizes[..] {
            ensure!(
                unknowns.is_multiple_of(size),
                "A's {unknowns} columns do not split into groups of {size}"
            );
            sizes = vec![size; unknowns / size];
        }
        let total: usize = sizes.iter().sum();
        ensure!(total == unknowns, "--groups adds up to {total}, and A has {unknowns} columns");
        Ok(Groups::Labels(
            sizes.into_iter().enumerate().flat_map(|(label, size)| vec![label; size]).collect(),
        ))
    }
}
