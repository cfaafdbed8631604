//! `gradless predict`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gradless_data::{ReadOptions, Table, Target};

use crate::backend::BackendOptions;
use crate::model::best_class;
use crate::{Model, output};

/// Write a model's prediction for every row of a file, as CSV
#[derive(Args)]
pub struct Arguments {
    /// A model that `train -o` saved
    model: PathBuf,
    /// Rows to predict, with or without the target
    data: PathBuf,
    #[command(flatten)]
    backend: BackendOptions,
    #[command(flatten)]
    read: ReadOptions,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        gradless_data::set_threads(self.backend.threads());
        let model = Model::load(&self.model)?;
        let table = Table::read_for(&self.data, &self.read, model.preprocessing())?;
        let mut csv = csv::Writer::from_writer(std::io::stdout());
        csv.write_record(
            model.preprocessing().target.names().iter().map(|name| output::inert(name).into_owned()),
        )?;
        let notes = model.for_each_batch(&table, &*self.backend.open()?, |outputs| {
            for row in outputs.outer_iter().map(|row| row.to_vec()) {
                match &model.preprocessing().target {
                    Target::Classes { classes, .. } => {
                        csv.write_record([&*output::inert(&classes[best_class(&row)])])
                    }
                    Target::Values(targets) => csv.write_record(
                        targets.iter().zip(row).map(|(y, z)| (y.centre + y.scale * z).to_string()),
                    ),
                }?;
            }
            Ok(())
        })?;
        output::print_notes(&[table.notes(), &notes].concat());
        Ok(csv.flush()?)
    }
}
