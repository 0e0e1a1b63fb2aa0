//! The table in `docs/cli.md` of the commands and flags in which kubeloom and kubectl differ, read off their help.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::reference::installed;
use crate::server::binary;
use crate::shell::{output, root};
use crate::tally::Tally;

const HEAD: &str = "| kubeloom | Flags | Commands |\n|---|---|---|\n";

pub fn rewrite() -> Result<()> {
    Ok(fs::write(path(), page()?)?)
}

pub fn check() -> Result<Tally> {
    let (is_current, mut tally) = (fs::read_to_string(path())? == page()?, Tally::default());
    tally.check(is_current, "the table in docs/cli.md is out of date: run `cargo xtask command-table`");
    Ok(tally)
}

fn path() -> PathBuf {
    root().join("docs/cli.md")
}

/// Fails if a command is missing, since the table has no row for that.
fn page() -> Result<String> {
    let old = fs::read_to_string(path())?;
    let (prose, rest) = old.split_once(HEAD).context("docs/cli.md has lost its table's head")?;
    let rest: String = rest.split_inclusive('\n').skip_while(|line| line.starts_with('|')).collect();
    let (kubectl, ours) = (installed(&[])?.join("kubectl"), binary("dev")?);
    let (their_globals, our_globals) = (Help::of(&kubectl, &["options"])?, Help::of(&ours, &["get", "--help"])?);
    let mut rows = Rows::default();
    rows.note("Refuses", "Every command", their_globals.flags.difference(&our_globals.flags));
    let (mut pending, mut own_commands) = (vec![Vec::<String>::new()], BTreeSet::new());
    while let Some(words) = pending.pop() {
        let arguments: Vec<_> = words.iter().map(String::as_str).chain(["--help"]).collect();
        let (theirs, ours) = (Help::of(&kubectl, &arguments)?, Help::of(&ours, &arguments)?);
        let below = |name: &String| [&words[..], std::slice::from_ref(name)].concat();
        if let Some(missing) = theirs.commands.difference(&ours.commands).next() {
            bail!("kubeloom lacks `{}`", below(missing).join(" "));
        }
        pending.extend(theirs.commands.iter().map(below));
        own_commands.extend(
            ours.commands
                .difference(&theirs.commands)
                .filter(|it| !has(&kubectl, &below(it)))
                .map(|it| below(it).join(" ")),
        );

        let title = format!("`{}`", words.join(" "));
        rows.note("Refuses", &title, theirs.flags.difference(&ours.flags));
        let unlisted = ours
            .flags
            .difference(&theirs.flags)
            .filter(|it| it.starts_with("--") && !their_globals.flags.contains(*it));
        rows.note(
            "Adds",
            &title,
            unlisted.filter(|flag| !words.is_empty() && !has(&kubectl, &below(&format!("{flag}=true")))),
        );
    }
    Ok(format!("{prose}{HEAD}{rows}| Adds | | {} |\n{rest}", listed(own_commands.iter())))
}

/// Whether kubectl has a command or flag that its help leaves out, as it does the deprecated ones.
fn has(kubectl: &Path, words: &[String]) -> bool {
    isolated(kubectl).args(words).arg("--help").output().is_ok_and(|said| !said.stderr.starts_with(b"error: unknown"))
}

fn isolated(program: &Path) -> Command {
    let mut command = Command::new(program);
    // An empty PATH keeps the user's plugins out of the help.
    command.env("KUBECONFIG", "/dev/null").env("KUBERC", "off").env("PATH", "");
    command
}

/// For each verb and flag, the commands of which it holds.
#[derive(Default)]
struct Rows(BTreeMap<(&'static str, String), BTreeSet<String>>);

impl Rows {
    fn note<'a>(&mut self, verb: &'static str, command: &str, flags: impl Iterator<Item = &'a String>) {
        for flag in flags {
            self.0.entry((verb, flag.clone())).or_default().insert(command.to_owned());
        }
    }
}

/// Flags that have the same commands share a row.
impl Display for Rows {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        for ((verb, flag), commands) in &self.0 {
            rows.entry((Reverse(verb), commands)).or_default().push(flag);
        }
        rows.into_iter().try_for_each(|((Reverse(verb), commands), flags)| {
            let commands = Vec::from_iter(commands.iter().map(String::as_str)).join(" ");
            writeln!(f, "| {verb} | {} | {commands} |", listed(flags.into_iter()))
        })
    }
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" ")
}

/// The subcommands and flags that a help text lists.
#[derive(Default)]
struct Help {
    commands: BTreeSet<String>,
    flags: BTreeSet<String>,
}

impl Help {
    fn of(program: &Path, arguments: &[&str]) -> Result<Self> {
        let (mut help, mut heading) = (Self::default(), "");
        let text = output(isolated(program).args(arguments))?;
        for line in text.lines().filter(|line| !line.is_empty()) {
            let entry = line.trim_start_matches(' ');
            let mut words = entry.split([' ', ',', '=', '[']);
            match line.len() - entry.len() {
                0 if !line.starts_with('\t') => heading = line,
                2 if heading.contains("Commands") => help.commands.extend(words.next().map(String::from)),
                2..=6 if entry.starts_with('-') && heading.to_lowercase().contains("options") => {
                    let names = words.filter(|word| !word.is_empty()).take_while(|word| word.starts_with('-'));
                    let (short, long): (Vec<_>, Vec<_>) =
                        names.partition(|name| name.len() == 2 && entry.starts_with(name));
                    help.flags.extend(short.into_iter().chain(long.into_iter().take(1)).map(String::from));
                }
                _ => {}
            }
        }
        Ok(help)
    }
}
