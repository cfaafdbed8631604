//! Chooses the training method and its constants.

mod constants;

use anyhow::Result;
use clap::{Args, ValueEnum};
pub use constants::ConstantOptions;
use constants::Declared;
use gradless_core::admm::full::{self, Full};
use gradless_core::admm::tiled::{self, Tiled};
use gradless_core::backend::Backend;
use gradless_core::train::{Method, Settings};
use serde_json::Value;

/// A training method's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum MethodName {
    /// ADMM with one sweep for each tile of rows
    #[default]
    Admm,
    /// The published ADMM, on all rows at once and with its multiplier
    AdmmFull,
}

impl MethodName {
    /// The method's constants, each of which becomes an option.
    fn constants(self) -> Declared {
        match self {
            Self::Admm => Declared::of(tiled::Constants::default()),
            Self::AdmmFull => Declared::of(full::Constants::default()),
        }
    }
}

impl std::fmt::Display for MethodName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(self.to_possible_value().expect("every method has a name").get_name())
    }
}

/// The method and the constants that differ from its defaults.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Method", about = None, long_about = None)]
pub struct MethodOptions {
    /// How to train
    #[arg(long = "method", value_enum, default_value_t, value_name = "NAME")]
    pub name: MethodName,
    /// The constants that were given.
    #[command(flatten)]
    pub constants: ConstantOptions,
}

impl MethodOptions {
    /// Every constant of the method, given or default, as a model records them.
    pub fn all_constants(&self) -> Result<Value> {
        self.constants.resolve(self.name)
    }

    /// The method, ready to train.
    pub fn open<'a>(&self, backend: &'a dyn Backend, settings: &'a Settings) -> Result<Box<dyn Method + 'a>> {
        Ok(match self.name {
            MethodName::Admm => {
                Box::new(Tiled { backend, settings, constants: self.constants.parse(self.name)? })
            }
            MethodName::AdmmFull => Box::new(Full {
                backend,
                settings,
                constants: self.constants.parse(self.name)?,
                factorisation: None,
            }),
        })
    }
}
