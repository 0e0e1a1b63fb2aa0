//! The table in `docs/cli.md` of kubectl's commands and flags, read off the two programs' help.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::reference::installed;
use crate::server::binary;
use crate::shell::{output, root};
use crate::tally::Tally;

/// The table is the last thing on its page.
const HEAD: &str = "| Command | Flags that work | Flags that are refused |\n|---|---|---|\n";

pub fn rewrite() -> Result<()> {
    Ok(fs::write(path(), page()?)?)
}

pub fn check() -> Result<Tally> {
    let is_current = fs::read_to_string(path())? == page()?;
    if !is_current {
        println!("FAIL the table in docs/cli.md is out of date: run `cargo xtask command-table`");
    }
    Ok(Tally { passed: is_current.into(), failed: (!is_current).into() })
}

fn path() -> PathBuf {
    root().join("docs/cli.md")
}

fn page() -> Result<String> {
    let old = fs::read_to_string(path())?;
    let (prose, _) = old.split_once(HEAD).context("docs/cli.md has lost its table's head")?;
    let (kubectl, ours) = (installed(&[])?.join("kubectl"), binary("dev")?);
    let mut rows = row("Every command", &Help::of(&kubectl, &["options"])?, &Help::of(&ours, &["get", "--help"])?);
    let mut missing = Vec::new();
    let mut pending = vec![Vec::<String>::new()];
    while let Some(words) = pending.pop() {
        let arguments: Vec<_> = words.iter().map(String::as_str).chain(["--help"]).collect();
        let (theirs, ours) = (Help::of(&kubectl, &arguments)?, Help::of(&ours, &arguments)?);
        if !words.is_empty() && (theirs.commands.is_empty() || !theirs.flags.is_empty()) {
            rows += &row(&format!("`{}`", words.join(" ")), &theirs, &ours);
        }
        let below = |name: &String| [&words[..], std::slice::from_ref(name)].concat();
        pending.extend(theirs.commands.intersection(&ours.commands).map(below).collect::<Vec<_>>().into_iter().rev());
        missing.extend(theirs.commands.difference(&ours.commands).map(|name| below(name).join(" ")));
    }
    missing.sort();
    Ok(format!("{prose}{HEAD}{rows}| **Not supported:** {} | | All |\n", listed(missing.iter())))
}

fn row(title: &str, theirs: &Help, ours: &Help) -> String {
    let (shared, lacking) = (theirs.flags.intersection(&ours.flags), theirs.flags.difference(&ours.flags));
    format!("| {title} | {} | {} |\n", listed(shared), listed(lacking))
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" ")
}

/// The subcommands and long flags that a help text lists.
#[derive(Default)]
struct Help {
    commands: BTreeSet<String>,
    flags: BTreeSet<String>,
}

impl Help {
    fn of(program: &Path, arguments: &[&str]) -> Result<Self> {
        let (mut help, mut heading) = (Self::default(), "");
        let text = output(Command::new(program).args(arguments).env("KUBECONFIG", "/dev/null").env("KUBERC", "off"))?;
        for line in text.lines().filter(|line| !line.is_empty()) {
            let entry = line.trim_start_matches(' ');
            let mut words = entry.split([' ', ',', '=', '[']);
            match line.len() - entry.len() {
                0 if !line.starts_with('\t') => heading = line,
                2 if heading.contains("Commands") => help.commands.extend(words.next().map(String::from)),
                2..=6 if entry.starts_with('-') && heading.to_lowercase().contains("options") => {
                    help.flags.extend(words.find(|word| word.starts_with("--")).map(String::from));
                }
                _ => {}
            }
        }
        Ok(help)
    }
}
