//! kubectl's rules for flags, which are looser than clap's own.
//!
//! Commands declare their flags plainly. Here they gain the global ones, every switch learns `=true` and `=false`, and
//! every value may start with a dash.

use std::any::TypeId;

use clap::builder::Str;
use clap::{Arg, ArgAction, Args};

use super::kuberc::Kuberc;
use crate::commands::Command;
use crate::globals::Globals;
use crate::switch::Switch;

/// Gives kubectl's rules to the commands whose names are `wanted`; the rest would only cost time.
pub fn with_rules(command: clap::Command, wanted: &dyn Fn(&str) -> bool) -> clap::Command {
    command.mut_subcommands(|inner| match inner.get_name() {
        name if !wanted(name) => inner,
        name if Command::EMBEDDING.contains(&name) => inner.mut_args(loosened),
        _ => with_rules(with_globals(inner).mut_args(loosened), wanted),
    })
}

pub fn global_flags() -> Vec<Arg> {
    Globals::augment_args(clap::Command::new("")).get_arguments().cloned().chain([Kuberc::flag()]).collect()
}

/// A command's own flag, such as a binding's `--user`, hides the global one of that name. If it has that one's id too,
/// it takes its place.
pub fn with_globals(command: clap::Command) -> clap::Command {
    global_flags().into_iter().fold(command, |command, flag| {
        let id = flag.get_id().clone();
        let own = command.get_arguments().find(|own| own.get_long() == flag.get_long());
        match own.map(|own| *own.get_id() == id) {
            None => command.arg(flag.help_heading("Global options")),
            Some(false) => command.arg(flag.long(Str::from(id)).hide(true)),
            Some(true) => command,
        }
    })
}

pub fn loosened(flag: Arg) -> Arg {
    let is_switch = flag.get_value_parser().type_id() == TypeId::of::<bool>();
    let flag = if is_switch { flag.value_parser(boolean) } else { flag };
    match flag.get_action() {
        _ if flag.is_positional() || flag.is_require_equals_set() => flag,
        ArgAction::SetTrue => flag
            .action(ArgAction::Set)
            .optional_bool()
            .default_value("false")
            .hide_default_value(true)
            .hide_possible_values(true),
        ArgAction::Set | ArgAction::Append => flag.allow_hyphen_values(true),
        _ => flag,
    }
}

/// Go's spellings and no others: kubectl refuses `--force=yes` and `--interactive=no`.
fn boolean(text: &str) -> Result<bool, &'static str> {
    kubeloom_api::go::boolean(text).ok_or("expected true or false")
}
