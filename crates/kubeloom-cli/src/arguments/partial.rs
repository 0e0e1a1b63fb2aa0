//! What a command line says, word by word, even while it is still being typed.

use std::ffi::OsString;

use clap::{Arg, FromArgMatches};

use super::line::{Line, needs_value};
use super::rules::{loosened, with_globals};
use super::{grammar, with_kuberc};
use crate::globals::Globals;

pub struct Partial {
    /// The innermost command, with its flags.
    pub command: clap::Command,
    /// The canonical words that lead to it.
    pub path: Vec<String>,
    pub operands: Vec<String>,
    /// The long name of each flag, and its value if it has one.
    pub flags: Vec<(String, Option<String>)>,
    /// The flag whose value comes next.
    pub awaiting: Option<Arg>,
    /// Whether `--` has ended the flags.
    pub is_past_flags: bool,
}

impl Partial {
    /// `words` start with the program's name. Flags that the command lacks are passed over.
    pub fn read(words: &[OsString]) -> Self {
        let root = grammar();
        let line = with_kuberc(words).map_or_else(|_| Line::new(&root, words.to_vec()), |(_, line, _)| line);
        let command = match line.path.iter().try_fold(&root, |outer, name| outer.find_subcommand(name)) {
            Some(inner) if !line.path.is_empty() => inner.clone(),
            _ => with_globals(root).mut_args(loosened),
        };
        Self::of(command, &line)
    }

    /// `command` is the one that the line names.
    pub(super) fn of(command: clap::Command, line: &Line) -> Self {
        let rest = line.words.iter().skip(line.path.len() + 1);
        let (operands, flags) = Default::default();
        let mut partial =
            Self { command, path: line.path.clone(), operands, flags, awaiting: None, is_past_flags: false };
        rest.for_each(|word| partial.take(&word.to_string_lossy()));
        partial
    }

    /// The flag that `--long` or `-s` names.
    pub fn flag(&self, word: &str) -> Option<&Arg> {
        let is_it = |flag: &&Arg| match word.strip_prefix("--") {
            Some(long) => flag.get_long() == Some(long),
            None => flag.get_short().is_some_and(|short| word == format!("-{short}")),
        };
        self.command.get_arguments().find(is_it)
    }

    /// What the global flags among the words say, unless one is malformed.
    pub fn globals(&self) -> Option<Globals> {
        let parser = with_globals(clap::Command::new("")).mut_args(loosened).args_override_self(true);
        // A command's own flag, such as the `--user` of a binding, chooses no identity.
        let is_global = |long: &str| {
            let id = self.flag(&format!("--{long}")).map(Arg::get_id);
            parser.get_arguments().any(|global| global.get_long() == Some(long) && Some(global.get_id()) == id)
        };
        let words = self.flags.iter().filter(|(long, _)| is_global(long));
        let words: Vec<_> =
            words.map(|(long, value)| format!("--{long}={}", value.as_deref().unwrap_or("true"))).collect();
        Globals::from_arg_matches(&parser.no_binary_name(true).try_get_matches_from(words).ok()?).ok()
    }

    fn take(&mut self, word: &str) {
        if let Some(flag) = self.awaiting.take() {
            self.note(flag, Some(word));
        } else if self.is_past_flags || word == "-" || !word.starts_with('-') {
            self.operands.push(word.into());
        } else if word == "--" {
            self.is_past_flags = true;
        } else if word.starts_with("--") {
            let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            self.flag(name).cloned().into_iter().for_each(|flag| self.note(flag, value));
        } else {
            self.take_letters(word.trim_start_matches('-'));
        }
    }

    /// As in `-itc main` or `-nshop`.
    fn take_letters(&mut self, letters: &str) {
        let mut letters = letters.chars();
        while let Some(flag) = letters.next().and_then(|letter| self.flag(&format!("-{letter}"))).cloned() {
            let rest = letters.as_str();
            if let Some(value) = rest.strip_prefix('=').or((needs_value(&flag) && !rest.is_empty()).then_some(rest)) {
                return self.note(flag, Some(value));
            }
            self.note(flag, None);
        }
    }

    fn note(&mut self, flag: Arg, value: Option<&str>) {
        if value.is_none() && needs_value(&flag) {
            self.awaiting = Some(flag);
        } else {
            self.flags.push((flag.get_long().unwrap_or_default().into(), value.map(String::from)));
        }
    }
}
