//! Makes an option of every field of every method's constants.
//!
//! Serde gives a field's name and default, and clap's derive gives its doc comment. Methods whose
//! constants have the same name share one option.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, ValueEnum};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::MethodName;

/// One method's constants.
pub(super) struct Declared {
    defaults: Map<String, Value>,
    describe: fn(Command) -> Command,
}

impl Declared {
    /// Takes a struct whose fields serialise in kebab case.
    pub(super) fn of<T: Args + Serialize>(defaults: T) -> Self {
        let Ok(Value::Object(defaults)) = serde_json::to_value(defaults) else {
            unreachable!("constants are a struct")
        };
        Self { defaults, describe: T::augment_args }
    }

    pub(super) fn without(mut self, names: &[&str]) -> Self {
        self.defaults.retain(|name, _| !names.contains(&name.as_str()));
        self
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.defaults.contains_key(name)
    }
}

/// The constants that a user set, by option name.
#[derive(Clone, Debug, Default)]
pub struct ConstantOptions(Map<String, Value>);

impl ConstantOptions {
    /// Sets a constant by its option's name, such as `weight-damping`.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.into(), value.into());
    }

    /// Their options' names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Those that `method` has.
    pub fn only_for(&self, method: MethodName) -> Self {
        let (mut given, defaults) = (self.0.clone(), method.constants().defaults);
        given.retain(|name, _| defaults.contains_key(name));
        Self(given)
    }

    /// The defaults of `method`, with the given constants in their places.
    pub(super) fn resolve(&self, method: MethodName) -> Result<Value> {
        let mut all = method.constants().defaults;
        for (name, value) in &self.0 {
            if all.insert(name.clone(), value.clone()).is_none() {
                bail!("--{name} is not a constant of --method {method}");
            }
        }
        Ok(all.into())
    }

    /// The constants of `method` in their own type.
    pub(super) fn parse<T: DeserializeOwned>(&self, method: MethodName) -> Result<T> {
        // One at a time first, so that an error names its option.
        for (name, value) in &self.0 {
            let alone = Self(Map::from_iter([(name.clone(), value.clone())])).resolve(method)?;
            T::deserialize(alone).with_context(|| format!("--{name}"))?;
        }
        Ok(T::deserialize(self.resolve(method)?)?)
    }
}

/// A number or a truth value if the text is one, and otherwise a name.
fn value_of(text: &str) -> Value {
    let number = || text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from);
    text.parse().ok().or_else(number).unwrap_or_else(|| text.into())
}

/// For each option, its meanings, each with the defaults of the methods that share it.
type Help = BTreeMap<String, Vec<(String, Vec<String>)>>;

fn help_of_all() -> Help {
    let mut all = Help::new();
    for method in MethodName::value_variants() {
        let Declared { defaults, describe } = method.constants();
        let described = describe(Command::new("constants"));
        for (name, default) in defaults {
            let field = described.get_arguments().find(|field| field.get_id() == &name.replace('-', "_"));
            let meaning = field.and_then(Arg::get_help).map(ToString::to_string).unwrap_or_default();
            let default = format!("{method} {}", default.to_string().trim_matches('"'));
            let meanings = all.entry(name).or_default();
            match meanings.iter_mut().find(|(known, _)| *known == meaning) {
                Some((_, defaults)) => defaults.push(default),
                None => meanings.push((meaning, vec![default])),
            }
        }
    }
    all
}

impl Args for ConstantOptions {
    fn augment_args(command: Command) -> Command {
        command.args(help_of_all().into_iter().map(|(name, meanings)| {
            let lines: Vec<_> = meanings
                .iter()
                .map(|(meaning, defaults)| format!("{meaning} [default: {}]", defaults.join(", ")))
                .collect();
            Arg::new(&name)
                .long(name)
                .value_name("VALUE")
                .allow_negative_numbers(true)
                .help(lines.join("\n"))
                .help_heading("Constants of the methods")
                .hide_short_help(true)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ConstantOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut options = Self::default();
        options.update_from_arg_matches(matches).map(|()| options)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for (name, _) in MethodName::value_variants().iter().flat_map(|method| method.constants().defaults) {
            if let Some(text) = matches.get_one::<String>(&name) {
                self.set(&name, value_of(text));
            }
        }
        Ok(())
    }
}
