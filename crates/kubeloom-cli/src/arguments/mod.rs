//! Reads the command line as kubectl does: any flag may come before the command's name, the last of a repeated flag
//! wins, and the user's kuberc adds aliases and defaults.

mod kuberc;
mod line;
mod recorded;
mod rules;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, CommandFactory, FromArgMatches, Parser};

use kuberc::{Kuberc, KubercError};
use line::Line;
use rules::with_rules;

use crate::commands::Command;
use crate::globals::Globals;
use crate::print;

/// kubectl's commands for any Kubernetes cluster, and an embedded cluster that starts in milliseconds
#[derive(Parser)]
#[command(name = "kubeloom", version, args_override_self = true)]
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
pub fn parse(mut words: Vec<OsString>) -> Result<Invocation, ExitCode> {
    if words.len() == 1 {
        words.push("--help".into());
    }
    let root = Arguments::command();
    let (line, hint) = with_kuberc(&root, &words).map_err(|error| {
        print::error(error);
        ExitCode::FAILURE
    })?;
    read(root, &line).map_err(|error| {
        explain(&error, &line.words);
        if !error.use_stderr() {
            return ExitCode::SUCCESS;
        }
        hint.into_iter().for_each(print::hint);
        Command::refusal_code(line.path.first().map(String::as_str))
    })
}

/// The line as the kuberc has it, and a hint that names the flags which the user did not type.
fn with_kuberc(root: &clap::Command, words: &[OsString]) -> Result<(Line, Option<String>), KubercError> {
    let typed = Line::new(root, words.to_vec());
    let kuberc = if is_embedding(&typed.path) { None } else { Kuberc::load(words)? };
    let Some(kuberc) = kuberc else { return Ok((typed, None)) };
    let (line, added) = kuberc.rewrite(root, words)?;
    Ok((line, (!added.is_empty()).then(|| format!("the kuberc {} added {}", kuberc.path().display(), added.join(" ")))))
}

fn is_embedding(path: &[String]) -> bool {
    path.first().is_some_and(|name| Command::EMBEDDING.contains(&name.as_str()))
}

fn read(root: clap::Command, Line { words, path }: &Line) -> Result<Invocation, clap::Error> {
    let mut root = with_rules(root, &|name| path.iter().any(|step| step == name));
    let matches = root.try_get_matches_from_mut(words)?;
    let innermost = std::iter::successors(Some(&matches), |outer| Some(outer.subcommand()?.1)).last();
    let is_client = !path.is_empty() && !is_embedding(path);
    let mut globals = innermost.filter(|_| is_client).map(Globals::from_arg_matches).transpose()?;
    if let Some((globals, command)) =
        globals.as_mut().zip(path.iter().try_fold(&root, |it, name| it.find_subcommand(name)))
    {
        globals.command_line = recorded::command_line(command, words);
    }
    Ok(Invocation { command: Arguments::from_arg_matches(&matches)?.command, globals })
}

/// Every command with all its flags.
pub fn grammar() -> clap::Command {
    with_rules(Arguments::command(), &|_| true)
}

/// Prints the help that was asked for, or what is wrong. Whatever kubectl has and we lack is refused here, by name.
fn explain(error: &clap::Error, words: &[OsString]) {
    let (role, given, nearest) = match error.kind() {
        ErrorKind::UnknownArgument => ("argument", ContextKind::InvalidArg, ContextKind::SuggestedArg),
        ErrorKind::InvalidSubcommand => ("command", ContextKind::InvalidSubcommand, ContextKind::SuggestedSubcommand),
        _ => return error.print().unwrap_or_default(),
    };
    let given = error.get(given).map(ToString::to_string).unwrap_or_default();
    let role = if given.starts_with('-') { "flag" } else { role };
    print::error(format_args!("the {role} {given} is unknown or not supported"));
    match error.get(nearest).map(ToString::to_string).or_else(|| joined_to_its_flag(&given, words)) {
        Some(nearest) => print::hint(format_args!("did you mean {nearest}?")),
        None => print::hint("--help lists what is"),
    }
}

/// `--flag=stray`, if the word `stray` follows a flag whose optional value needs the `=`.
fn joined_to_its_flag(stray: &str, words: &[OsString]) -> Option<String> {
    let [before, _] = words.array_windows().find(|[_, word]| word == stray && !stray.starts_with('-'))?;
    let long = before.to_str()?.strip_prefix("--")?;
    let is_it = |flag: &Arg| flag.get_long() == Some(long) && flag.is_require_equals_set();
    let has_it = Arguments::command().get_subcommands().any(|command| command.get_arguments().any(is_it));
    has_it.then(|| format!("--{long}={stray}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_flags_collide() {
        grammar().debug_assert();
    }
}
