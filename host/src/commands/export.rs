//! `gradless export`.

use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use crate::{Model, export, output};

/// Write a model as ONNX, or as a C header that needs only integers
#[derive(Args)]
#[command(after_help = "\
Examples:
  gradless export penguins.safetensors -o penguins.onnx
  gradless export penguins.safetensors -o penguins.h")]
pub struct Arguments {
    /// A model that `train -o` saved
    model: PathBuf,
    /// FILE.onnx or FILE.h. The names in a header start with FILE
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        output::check_destination(&self.output, [&self.model])?;
        let model = Model::load(&self.model)?;
        let name = self.output.file_stem().unwrap_or_default().to_string_lossy();
        let bytes = match self.output.extension().and_then(OsStr::to_str) {
            Some("onnx") => export::onnx(&model)?,
            Some("h") => export::c_header(&model, &name)?.into(),
            _ => {
                bail!("cannot tell the format of {}; its name must end in .onnx or .h", self.output.display())
            }
        };
        output::write(&self.output, bytes)
    }
}
