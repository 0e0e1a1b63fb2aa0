//! Commands, flags and the values of flags.

use clap::Arg;
use clap::builder::StyledStr;
use itertools::Itertools;

use super::cluster;
use super::offers::Offers;
use crate::arguments::{self, Partial};
use crate::error::Result;
use crate::kubeconfig;
use crate::session::Session;

/// The values of `-o` for any object, and those that only `get` has.
const FORMATS: &str =
    "json yaml name go-template go-template-file template templatefile jsonpath jsonpath-as-json jsonpath-file";
const TABLES: &str = "custom-columns custom-columns-file wide";

/// None unless a command comes next.
pub fn commands(line: &Partial, start: &str) -> Option<Offers> {
    let root;
    let group = match line.operands.split_first() {
        None => &line.command,
        Some((first, path)) if first == "help" && line.path.is_empty() => {
            root = arguments::grammar();
            path.iter().try_fold(&root, |outer, name| outer.find_subcommand(name))?
        }
        Some(_) => return None,
    };
    let commands = group.get_subcommands().filter(|command| !command.is_hide_set());
    let commands = commands.map(|command| (command.get_name().to_owned(), text(command.get_about())));
    group.has_subcommands().then(|| Offers::described(commands.sorted(), start))
}

/// Those that have not been given, or may be repeated.
pub fn flags(line: &Partial, start: &str) -> Offers {
    let is_repeatable = |flag: &Arg| matches!(flag.get_action(), clap::ArgAction::Append);
    let flags = line.command.get_arguments().filter(|flag| is_repeatable(flag) || !is_given(line, flag));
    Offers::described(spelt(flags).chain([("--help".into(), "Print help".into())]), start)
}

pub fn required_flags(line: &Partial, start: &str) -> Offers {
    let missing = line.command.get_arguments().filter(|flag| flag.is_required_set() && !is_given(line, flag));
    Offers::described(spelt(missing), start)
}

pub async fn values(session: &Session, line: &Partial, flag: &Arg, start: &str) -> Result<Offers> {
    let kubeconfig = || kubeconfig::read(&session.globals);
    Ok(match flag.get_long().unwrap_or_default() {
        _ if let Some(listed) = listed_values(flag, start) => listed,
        "namespace" => Offers::of(cluster::names(session, "namespaces", None).await?, start),
        "clusterrole" => Offers::of(cluster::names(session, "clusterroles", None).await?, start),
        "context" => Offers::of(kubeconfig()?.context_names(), start),
        "cluster" => Offers::of(kubeconfig()?.cluster_names(), start),
        // A binding's `--user` is not the kubeconfig's.
        _ if flag.get_id() == "kubeconfig_user" => Offers::of(kubeconfig()?.user_names(), start),
        "container" => Offers::of(cluster::containers(session, line.operands.first()).await?, start),
        "filename" => Offers::manifests(),
        "output" if line.path == ["get"] => Offers::of(FORMATS.split(' ').chain(TABLES.split(' ')), start),
        "output" if line.flag("--template").is_some() => Offers::of(FORMATS.split(' '), start),
        _ => Offers::files(),
    })
}

/// The values that an argument declares, if it takes no others.
pub fn listed_values(argument: &Arg, start: &str) -> Option<Offers> {
    let values = argument.get_possible_values();
    let shown = values.iter().filter(|value| !value.is_hide_set());
    (!values.is_empty()).then(|| Offers::of(shown.map(|value| value.get_name()), start))
}

fn is_given(line: &Partial, flag: &Arg) -> bool {
    line.flags.iter().any(|(long, _)| flag.get_long() == Some(long))
}

fn spelt<'a>(flags: impl Iterator<Item = &'a Arg>) -> impl Iterator<Item = (String, String)> {
    flags.filter(|flag| !flag.is_hide_set()).sorted_by_key(|flag| flag.get_long()).flat_map(|flag| {
        let names = [flag.get_long().map(|long| format!("--{long}")), flag.get_short().map(|it| format!("-{it}"))];
        names.into_iter().flatten().map(|name| (name, text(flag.get_help())))
    })
}

fn text(help: Option<&StyledStr>) -> String {
    help.map(ToString::to_string).unwrap_or_default()
}
