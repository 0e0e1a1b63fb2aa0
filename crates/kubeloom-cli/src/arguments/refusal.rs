//! Says what is wrong with a command line.

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, CommandFactory};

use super::line::Line;
use super::{Arguments, grammar};
use crate::plugins::Plugin;
use crate::print;

/// Prints the help that was asked for, or what is wrong.
pub fn explain(error: &clap::Error, line: &Line) {
    let (role, given) = match error.kind() {
        ErrorKind::UnknownArgument => ("argument", ContextKind::InvalidArg),
        ErrorKind::InvalidSubcommand => ("command", ContextKind::InvalidSubcommand),
        _ => return error.print().unwrap_or_default(),
    };
    let given = error.get(given).map(ToString::to_string).unwrap_or_default();
    let role = if given.starts_with('-') { "flag" } else { role };
    let could_be_plugin = role == "command" && line.path.is_empty();
    if could_be_plugin && Plugin::in_place_of(&[], line.words.get(1..).unwrap_or_default()).is_some() {
        return print::error(format_args!("{given} is a plugin, so its name must come before any flag"));
    }
    print::error(format_args!("the {role} {given} is unknown or not supported"));
    match nearest(&given, &line.path).or_else(|| joined_to_its_flag(&given, &line.words)) {
        Some(nearest) => print::hint(format_args!("did you mean {nearest}?")),
        None if could_be_plugin => print::hint("--help lists the commands, and plugin list the plugins on PATH"),
        None => print::hint("--help lists what is"),
    }
}

/// The subcommand or flag that `given` is a slip for, or the start of. To clap, even `events` is near to `serve`.
fn nearest(given: &str, path: &[String]) -> Option<String> {
    let root = grammar();
    let command = path.iter().try_fold(&root, |outer, name| outer.find_subcommand(name))?;
    let flags = command.get_arguments().filter(|flag| !flag.is_hide_set()).filter_map(Arg::get_long);
    let subcommands = command.get_subcommands().map(|inner| inner.get_name().to_owned());
    let (letters, distance) = (given.trim_start_matches('-').len(), |name: &String| strsim::osa_distance(given, name));
    let is_near = |name: &String| letters > 1 && name.starts_with(given) || distance(name) <= letters / 3;
    subcommands.chain(flags.map(|long| format!("--{long}"))).filter(is_near).min_by_key(distance)
}

/// `--flag=stray`, if the word `stray` follows a flag whose optional value needs the `=`.
fn joined_to_its_flag(stray: &str, words: &[OsString]) -> Option<String> {
    let [before, _] = words.array_windows().find(|[_, word]| word == stray && !stray.starts_with('-'))?;
    let long = before.to_str()?.strip_prefix("--")?;
    let is_it = |flag: &Arg| flag.get_long() == Some(long) && flag.is_require_equals_set();
    let has_it = Arguments::command().get_subcommands().any(|command| command.get_arguments().any(is_it));
    has_it.then(|| format!("--{long}={stray}"))
}
