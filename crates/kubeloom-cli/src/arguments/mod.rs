//! Reads the command line as kubectl does: any flag may come before the command's name, the last of a repeated flag
//! wins, and the user's kuberc adds aliases and defaults.

mod help;
mod kuberc;
mod line;
mod partial;
mod recorded;
mod refusal;
mod rules;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use kuberc::{Kuberc, KubercError};
use line::Line;
pub use partial::Partial;
use rules::{global_flags, loosened, with_rules};

use crate::commands::{self, Command};
use crate::globals::Globals;
use crate::plugins::Plugin;
use crate::print;
use crate::report::report;

/// kubectl's commands for any Kubernetes cluster, and an embedded cluster that starts in milliseconds
#[derive(Parser)]
#[command(name = "kubeloom", version, args_override_self = true, after_help = help::MORE)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

pub struct Invocation {
    pub command: Command,
    /// Absent if the command runs a cluster of its own.
    pub globals: Option<Globals>,
}

/// The invocation, or else the code to exit with, after the help or the refusal has been printed.
///
/// If the words name a plugin, that takes this program's place.
pub fn parse(words: Vec<OsString>) -> Result<Invocation, ExitCode> {
    let (root, line, hint) = with_kuberc(&words).map_err(|error| {
        print::error(error);
        ExitCode::FAILURE
    })?;
    if let Some((plugin, arguments)) = plugin_for(&line, &words) {
        return Err(report(plugin.run(arguments)));
    } else if let Some(outcome) = help::topic(&root, &line) {
        return Err(outcome.map_or_else(report, |()| ExitCode::SUCCESS));
    }
    read(root, &line).map_err(|error| {
        if let Some(outcome) = help::in_place_of(&error, &line.path) {
            return outcome.unwrap_or_else(report);
        }
        refusal::explain(&error, &line);
        if !error.use_stderr() {
            return ExitCode::SUCCESS;
        }
        hint.into_iter().for_each(print::hint);
        Command::refusal_code(line.path.first().map(String::as_str))
    })
}

/// The plugin that the `typed` words name, and its arguments. A kuberc's alias comes first.
fn plugin_for<'a>(line: &Line, typed: &'a [OsString]) -> Option<(Plugin, &'a [OsString])> {
    Plugin::in_place_of(&line.path, typed.get(1..).filter(|words| words.first() == line.words.get(1))?)
}

/// As much of the grammar as the line needs, the line as the kuberc has it, and a hint that names the flags which the
/// user did not type.
fn with_kuberc(words: &[OsString]) -> Result<(clap::Command, Line, Option<String>), KubercError> {
    let names: Vec<_> = words.iter().skip(1).filter_map(|word| word.to_str()).collect();
    let bare = clap::Command::new("kubeloom").subcommand_required(true).args_override_self(true);
    let part = commands::declare_among(&names, bare);
    let typed = Line::new(&part, words.to_vec());
    let kuberc = if is_embedding(&typed.path) { None } else { Kuberc::load(words)? };
    let root = if kuberc.is_none() && !typed.path.is_empty() { part } else { Arguments::command() };
    let Some(kuberc) = kuberc else { return Ok((root, typed, None)) };
    let (line, added) = kuberc.rewrite(&root, words)?;
    let hint = (!added.is_empty()).then(|| format!("the kuberc {} added {}", kuberc.path().display(), added.join(" ")));
    Ok((root, line, hint))
}

fn is_embedding(path: &[String]) -> bool {
    path.first().is_some_and(|name| Command::EMBEDDING.contains(&name.as_str()))
}

fn read(root: clap::Command, line: &Line) -> Result<Invocation, clap::Error> {
    let Line { words, path } = line;
    let mut root = with_rules(root, &|name| path.iter().any(|step| step == name));
    if path.is_empty() {
        root = root.args(global_flags().into_iter().map(|flag| loosened(flag).hide(true)));
    }
    let matches = root.try_get_matches_from_mut(words)?;
    let innermost = std::iter::successors(Some(&matches), |outer| Some(outer.subcommand()?.1)).last();
    let is_client = !path.is_empty() && !is_embedding(path);
    let mut globals = innermost.filter(|_| is_client).map(Globals::from_arg_matches).transpose()?;
    if let Some(globals) = &mut globals
        && innermost.is_some_and(|it| matches!(it.try_get_one("record"), Ok(Some(true))))
        && let Some(command) = path.iter().try_fold(&root, |it, name| it.find_subcommand(name))
    {
        globals.command_line = recorded::command_line(command, line);
    }
    Ok(Invocation { command: Arguments::from_arg_matches(&matches)?.command, globals })
}

/// Every command with all its flags.
pub fn grammar() -> clap::Command {
    with_rules(Arguments::command(), &|_| true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_flags_collide() {
        grammar().debug_assert();
    }
}
