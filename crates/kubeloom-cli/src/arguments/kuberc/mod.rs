//! The user's `kuberc`: default flags for commands, and aliases.
//!
//! Both are written into the command line before it is parsed. The rules are kubectl 1.34's, quirks included, since a
//! default that only one of the two programs applied would send the same command to different objects.

mod command;
mod preference;
mod rewrite;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use clap::Arg;

use preference::{Preference, Unusable};

use crate::print;

pub struct Kuberc {
    path: PathBuf,
    preference: Preference,
}

#[derive(Debug, thiserror::Error)]
pub enum KubercError {
    #[error("--kuberc needs a file")]
    NoFile,
    #[error("--kuberc cannot be combined with {0}")]
    TurnedOff(&'static str),
    #[error("the kuberc {}: {fault}; mend it, or do without it by KUBERC=off", .path.display())]
    Faulty { path: PathBuf, fault: Fault },
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error(transparent)]
    Unusable(#[from] Unusable),
    #[error("the alias name {0:?} must be letters only")]
    AliasName(String),
    #[error("the alias {0} is defined twice")]
    RepeatedAlias(String),
    #[error("the option {0} must be named without its dashes")]
    DashedOption(String),
    #[error("the alias {alias} is for the command {command:?}, which is unknown or not supported")]
    AliasCommand { alias: String, command: String },
    #[error("the alias {0} cannot have defaults, only options of its own")]
    AliasDefaults(String),
    #[error("it sets --{option} for {command}, where that flag is unknown or not supported")]
    UnknownOption { option: String, command: String },
}

impl Kuberc {
    /// It is declared for the parser and the help. Its value is needed, and so read, before they run.
    pub fn flag() -> Arg {
        let help = "The default flags and aliases to use, instead of ~/.kube/kuberc. KUBERC=off uses none";
        Arg::new("kuberc").long("kuberc").value_name("FILE").action(clap::ArgAction::Set).help(help)
    }

    /// The one that is in force for this command line, if any.
    pub fn load(words: &[OsString]) -> Result<Option<Self>, KubercError> {
        let named = named_in(words)?;
        if let Some(setting) = turned_off() {
            return if named.is_some() { Err(KubercError::TurnedOff(setting)) } else { Ok(None) };
        }
        let is_named = named.is_some();
        let path = named.unwrap_or_else(at_home);
        match read(&path) {
            Ok(preference) => Ok(Some(Self { path, preference })),
            Err(Fault::Unreadable(cause)) if !is_named && cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(fault) if !is_named && fault.is_passed_over() => {
                print::warning(format_args!("nothing in the kuberc {} is in force: {fault}", path.display()));
                Ok(None)
            }
            Err(fault) => Err(KubercError::Faulty { path, fault }),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Fault {
    /// Whether kubectl is sure to go on without the file. It may well understand one that is not UTF-8.
    fn is_passed_over(&self) -> bool {
        match self {
            Self::Unreadable(cause) => cause.kind() != ErrorKind::InvalidData,
            other => matches!(other, Self::Unusable(_)),
        }
    }
}

fn read(path: &Path) -> Result<Preference, Fault> {
    let (preference, unknown_fields) = Preference::parse(&fs::read_to_string(path)?)?;
    for field in unknown_fields {
        print::warning(format_args!("the kuberc {} has an unknown field, {field}, which is ignored", path.display()));
    }
    preference.validate()?;
    Ok(preference)
}

/// Unlike other flags, the first `--kuberc` wins.
fn named_in(words: &[OsString]) -> Result<Option<PathBuf>, KubercError> {
    for (index, word) in words.iter().enumerate().take_while(|(_, word)| *word != "--") {
        if word == "--kuberc" {
            let path = words.get(index + 1).ok_or(KubercError::NoFile)?;
            return Ok((!path.is_empty()).then(|| path.into()));
        } else if let Some(path) = word.to_string_lossy().strip_prefix("--kuberc=") {
            return if path.is_empty() { Err(KubercError::NoFile) } else { Ok(Some(path.into())) };
        }
    }
    Ok(None)
}

/// The setting that turns the feature off, if there is one.
fn turned_off() -> Option<&'static str> {
    if env::var_os("KUBECTL_KUBERC").is_some_and(|value| value.eq_ignore_ascii_case("false")) {
        return Some("KUBECTL_KUBERC=false");
    }
    env::var_os("KUBERC").filter(|value| value == "off").map(|_| "KUBERC=off")
}

fn at_home() -> PathBuf {
    if env::var_os("KUBERC").is_some_and(|value| !value.is_empty()) {
        print::warning("as in kubectl 1.34, KUBERC is ignored unless it is off; name a file with --kuberc");
    }
    PathBuf::from(env::var_os("HOME").unwrap_or_default()).join(".kube").join("kuberc")
}
