//! `help`, `options` and `alpha`, and what a group of commands answers by itself.

use std::ffi::OsStr;
use std::io::Write;
use std::process::ExitCode;

use clap::builder::StyledStr;
use clap::error::ErrorKind;

use super::line::Line;
use super::rules::{loosened, with_globals};
use crate::error::{Error, Result};
use crate::plugins::Plugin;
use crate::print;

pub const MORE: &str = "`kubeloom options` lists the flags that choose a cluster and an identity. \
    A program kubectl-NAME on PATH runs as `kubeloom NAME`.";

/// Whether this is one of kubectl's commands that only print help.
pub fn is_topic(word: &OsStr) -> bool {
    Plugin::TOPICS.iter().any(|topic| word == *topic)
}

/// Answers the line, if it has such a command. As in kubectl, none fails for its arguments.
pub fn topic(root: &clap::Command, line: &Line) -> Option<Result<()>> {
    match line.words.get(1)?.to_str()? {
        "help" => {
            let mut words = line.words.clone();
            words.remove(1);
            let about = Line::new(root, words);
            topic(root, &about).or_else(|| match about.words.get(1).map(|word| word.to_string_lossy()) {
                Some(word) if about.path.is_empty() && !word.starts_with('-') => {
                    print::note(format_args!("there is no command {word}; help by itself lists them"));
                    Some(Ok(()))
                }
                _ => Some(out(&of(&about.path))),
            })
        }
        "options" => {
            let flags = with_globals(clap::Command::new("kubeloom")).mut_args(loosened).disable_help_flag(true);
            Some(out(&flags.help_template("{all-args}").render_help()))
        }
        "alpha" => {
            print::note("there are no alpha commands");
            Some(Ok(()))
        }
        _ => None,
    }
}

/// Prints the help of the group at `path`, if that is kubectl's answer to this error, and gives its exit code.
pub fn in_place_of(error: &clap::Error, path: &[String]) -> Option<Result<ExitCode>> {
    let is_alone =
        matches!(error.kind(), ErrorKind::MissingSubcommand | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand);
    let is_mistaken = error.kind() == ErrorKind::InvalidSubcommand;
    match path.join(" ").as_str() {
        "certificate" if is_alone || is_mistaken => Some(out(&of(path)).map(|()| ExitCode::SUCCESS)),
        _ if !is_alone => None,
        "" => Some(out(&of(path)).map(|()| ExitCode::SUCCESS)),
        "rollout" => Some(out(&of(path)).map(|()| ExitCode::FAILURE)),
        _ => {
            write!(anstream::stderr(), "{}", of(path).ansi()).ok();
            Some(Ok(ExitCode::FAILURE))
        }
    }
}

fn of(path: &[String]) -> StyledStr {
    let mut root = super::grammar();
    root.build();
    let command = path.iter().try_fold(&mut root, |outer, name| outer.find_subcommand_mut(name));
    command.map(clap::Command::render_help).unwrap_or_default()
}

fn out(help: &StyledStr) -> Result<()> {
    write!(anstream::stdout(), "{}", help.ansi()).map_err(Error::Output)
}
