//! Turns `--methods` and `--sweep` into one set of training options for each thing compared.

use std::ffi::OsString;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, Command, FromArgMatches, ValueEnum};

use super::Arguments;
use crate::TrainOptions;
use crate::method::MethodName;

/// The most things in one comparison.
const MOST: usize = 256;

/// An option's name, without its dashes, and a value.
pub type Setting = (String, String);

/// Splits `OPTION=TEXT`.
fn setting(text: &str) -> Result<Setting, String> {
    let (option, value) =
        text.split_once('=').ok_or_else(|| format!("expected OPTION=VALUE, not {text:?}"))?;
    Ok((option.trim().trim_start_matches('-').replace('_', "-"), value.trim().into()))
}

/// A method and the options that only it takes.
#[derive(Clone, Debug)]
pub struct Choice {
    name: String,
    method: MethodName,
    settings: Vec<Setting>,
}

impl Choice {
    fn new(method: MethodName) -> Self {
        Self { name: method.to_string(), method, settings: Vec::new() }
    }

    /// With one more setting. `as=NAME` is none, and replaces the name so far.
    fn with(mut self, (option, value): Setting) -> Self {
        if option == "as" {
            return Self { name: value, ..self };
        }
        self.name += &format!(":{option}={value}");
        self.settings.push((option, value));
        self
    }
}

impl FromStr for Choice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.split(':');
        let method = MethodName::from_str(parts.next().unwrap_or_default().trim(), true).map_err(|_| {
            let names: Vec<_> = MethodName::value_variants().iter().map(MethodName::to_string).collect();
            format!("the methods are {}", names.join(", "))
        })?;
        parts.try_fold(Self::new(method), |choice, part| Ok(choice.with(setting(part)?)))
    }
}

/// An option and the values to try.
#[derive(Clone, Debug)]
pub struct Sweep {
    pub option: String,
    values: Vec<String>,
}

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (option, values) = setting(text)?;
        Ok(Self { option, values: values.split(',').map(|value| value.trim().into()).collect() })
    }
}

/// One of the things compared.
pub struct Variant {
    /// The method and its settings, as `--methods` would take them, unless `as=` named it.
    pub name: String,
    settings: Vec<Setting>,
    pub options: TrainOptions,
}

impl Variant {
    /// The value that it gives an option, if it is one of its own.
    pub fn value_of(&self, option: &str) -> Option<&str> {
        self.settings.iter().rev().find(|(name, _)| name == option).map(|(_, value)| value.as_str())
    }

    /// Parses the command line again with the settings at its end, where they win.
    fn new(Choice { name, method, settings }: Choice) -> Result<Self> {
        let known = TrainOptions::augment_args(Command::new("train"));
        let mut added = Vec::new();
        for (option, value) in &settings {
            let is_known = known.get_arguments().any(|argument| argument.get_long() == Some(option));
            ensure!(is_known && option != "method", "{name}: --{option} is not an option that can be varied");
            ensure!(!lacks(method, option), "{name}: --{option} is not a constant of {method}");
            let value = if option == "hidden" { value.replace('x', ",") } else { value.clone() };
            let is_flag = |argument: &clap::Arg| {
                argument.get_long() == Some(option) && !argument.get_action().takes_values()
            };
            added.extend(match (known.get_arguments().any(is_flag), value.as_str()) {
                (true, "true") => Some(OsString::from(format!("--{option}"))),
                (true, "false") => None,
                _ => Some(format!("--{option}={value}").into()),
            });
        }
        let mut words: Vec<OsString> = std::env::args_os().skip(1).collect();
        let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.splice(end..end, added);
        let command = Arguments::augment_args(Command::new("compare")).args_override_self(true);
        let parsed =
            command.try_get_matches_from(words).and_then(|matches| Arguments::from_arg_matches(&matches));
        let mut options = parsed.map_err(first_line).with_context(|| name.clone())?.options;
        options.method.name = method;
        options.method.constants = options.method.constants.only_for(method);
        ensure!(
            options.test.is_some() || options.holdout != 0.0,
            "compare needs rows to score on, and --holdout is 0"
        );
        Ok(Self { name, settings, options })
    }
}

fn first_line(error: clap::Error) -> anyhow::Error {
    anyhow!("{}", error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))
}

/// Whether `option` is a constant of other methods only.
fn lacks(method: MethodName, option: &str) -> bool {
    !method.has_constant(option)
        && MethodName::value_variants().iter().any(|other| other.has_constant(option))
}

/// Every method under every combination of the swept values that it has a use for.
pub fn expand(arguments: &Arguments) -> Result<Vec<Variant>> {
    let mut choices = arguments.methods.clone();
    if choices.is_empty() {
        choices.push(Choice::new(arguments.options.method.name));
    }
    let swept = arguments.sweep.iter().map(|sweep| sweep.option.as_str());
    for option in arguments.options.method.constants.names().chain(swept) {
        let is_used = choices.iter().any(|choice| !lacks(choice.method, option));
        ensure!(is_used, "--{option} is a constant of none of the methods compared");
    }
    for Sweep { option, values } in &arguments.sweep {
        let vary = |choice: Choice| {
            if lacks(choice.method, option) {
                return vec![choice];
            }
            values.iter().map(|value| choice.clone().with((option.clone(), value.clone()))).collect()
        };
        choices = choices.into_iter().flat_map(vary).take(MOST + 1).collect();
    }
    ensure!(choices.len() <= MOST, "the methods and sweeps make more than {MOST} combinations");
    let variants: Vec<_> = choices.into_iter().map(Variant::new).collect::<Result<_>>()?;
    for (index, Variant { name, .. }) in variants.iter().enumerate() {
        ensure!(variants[..index].iter().all(|other| other.name != *name), "{name} is listed twice");
    }
    Ok(variants)
}
