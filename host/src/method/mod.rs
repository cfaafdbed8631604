//! Chooses the training method and its constants.

mod constants;
mod word_length;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
pub use constants::ConstantOptions;
use constants::Declared;
use gradless_core::admm::full::{self, Full};
use gradless_core::admm::tiled::{self, Tiled};
use gradless_core::backend::{Backend, Interpreter, Precision};
use gradless_core::train::{Method, Settings};
use gradless_study::direct::pseudo_inverse_times;
use gradless_study::gradient::{Adam, Descent, Gradient, Rule, Sgd, Svrg};
use gradless_study::word_length::Narrowed;
use serde_json::Value;
pub use word_length::WordLength;

use crate::backend::{BackendName, BackendOptions};

/// A training method's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum MethodName {
    /// ADMM with one sweep for each tile of rows
    #[default]
    Admm,
    /// The published ADMM, on all rows at once and with its multiplier
    AdmmFull,
    /// The ablation: admm with backpropagation in place of its x and z updates
    BackpropLsmr,
    /// Gradient descent on all rows at once
    Gd,
    /// Stochastic gradient descent with momentum
    Sgd,
    /// Adam
    Adam,
    /// Stochastic variance-reduced gradient
    Svrg,
    /// SGD on sparse rows by threads without locks; its result varies from run to run
    Hogwild,
}

impl MethodName {
    /// The method's constants, each of which becomes an option.
    fn constants(self) -> Declared {
        match self {
            Self::Admm => Declared::of(tiled::Constants::default()),
            Self::AdmmFull => Declared::of(full::Constants::default()),
            Self::BackpropLsmr => Self::Admm.constants().without(&[
                "activation-iterations",
                "activation-damping",
                "penalty-ratio",
            ]),
            Self::Gd => Declared::of(Sgd::WHOLE),
            Self::Sgd => Declared::of(Sgd::default()),
            Self::Adam => Declared::of(Adam::default()),
            Self::Svrg => Declared::of(Svrg::default()),
            Self::Hogwild => Declared::of(Descent::HOGWILD),
        }
    }

    /// Whether an option, such as `weight-damping`, sets one of its constants.
    pub fn has_constant(self, option: &str) -> bool {
        self.constants().has(option)
    }

    /// Whether it works in floating point on the processor, with no back end.
    fn follows_gradients(self) -> bool {
        matches!(self, Self::Gd | Self::Sgd | Self::Adam | Self::Svrg | Self::Hogwild)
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
    /// Round both operands of every matrix product to this many bits [default: 16 for ADMM, else float]
    #[arg(long, value_enum, value_name = "BITS", hide_short_help = true)]
    pub word_length: Option<WordLength>,
    /// The constants that were given.
    #[command(flatten)]
    pub constants: ConstantOptions,
}

impl MethodOptions {
    /// Every constant of the method, given or default, as a model records them.
    pub fn all_constants(&self) -> Result<Value> {
        let mut all = self.constants.resolve(self.name)?;
        if let Some(length) = self.word_length {
            all["word-length"] = length.bits().map_or_else(|| "float".into(), Value::from);
        }
        Ok(all)
    }

    /// The back end to train on: the chosen one, at the chosen word length.
    pub fn backend(&self, chosen: &BackendOptions) -> Result<Box<dyn Backend>> {
        ensure!(
            !self.name.follows_gradients() || matches!(chosen.backend, BackendName::Cpu | BackendName::Float),
            "--method {} runs only on the processor; leave out --backend",
            self.name
        );
        let Some(length) = self.word_length else { return chosen.open() };
        ensure!(
            chosen.backend == BackendName::Cpu,
            "--word-length chooses the arithmetic; leave out --backend"
        );
        Ok(match length.bits() {
            None => Box::new(Interpreter(Precision::Float)),
            Some(i16::BITS) => chosen.open()?,
            Some(bits) => Box::new(Narrowed { backend: chosen.open()?, bits }),
        })
    }

    /// The method, ready to train. The gradient methods use `threads` in place of `backend`.
    pub fn open<'a>(
        &self,
        backend: &'a dyn Backend,
        settings: &'a Settings,
        threads: usize,
    ) -> Result<Box<dyn Method + 'a>> {
        let (name, given) = (self.name, &self.constants);
        let bits = self.word_length.and_then(WordLength::bits);
        let gradient = |rule| Box::new(Gradient { settings, rule, threads, bits });
        Ok(match name {
            MethodName::Admm => Box::new(Tiled { backend, settings, constants: given.parse(name)? }),
            MethodName::BackpropLsmr => {
                let constants = tiled::Constants { backpropagates: true, ..given.parse(name)? };
                Box::new(Tiled { backend, settings, constants })
            }
            MethodName::AdmmFull => Box::new(Full {
                backend,
                settings,
                constants: given.parse(name)?,
                factorisation: Some(pseudo_inverse_times),
            }),
            MethodName::Gd => gradient(Rule::Gd(given.parse(name)?)),
            MethodName::Sgd => gradient(Rule::Sgd(given.parse(name)?)),
            MethodName::Adam => gradient(Rule::Adam(given.parse(name)?)),
            MethodName::Svrg => gradient(Rule::Svrg(given.parse(name)?)),
            MethodName::Hogwild => gradient(Rule::Hogwild(given.parse(name)?)),
        })
    }
}
