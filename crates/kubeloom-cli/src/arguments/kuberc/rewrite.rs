//! Writes a kuberc's aliases and defaults into a command line.

use std::ffi::OsString;

use clap::Arg;

use super::command::Named;
use super::preference::{Alias, Setting};
use super::{Fault, Kuberc, KubercError};
use crate::arguments::line::Line;
use crate::arguments::rules::global_flags;
use crate::plugins::Plugin;
use crate::print;

impl Kuberc {
    /// The line that `words` stand for, and the flags that were added to it.
    pub fn rewrite(&self, root: &clap::Command, words: &[OsString]) -> Result<(Line, Vec<String>), KubercError> {
        let rewritten = match self.alias_in(root, words) {
            Some((index, alias)) => self.expand(root, words, index, alias),
            None => {
                let line = Line::new(root, words.to_vec());
                self.defaults(root, &line).map(|flags| (line, flags))
            }
        };
        let (mut line, flags) = rewritten.map_err(|fault| KubercError::Faulty { path: self.path.clone(), fault })?;
        // They go first, so that an alias's own arguments can still override them.
        let first = line.path.len() + 1;
        line.words.splice(first..first, flags.iter().map(OsString::from));
        Ok((line, flags))
    }

    /// kubectl looks only at the first word that has no dash, so it finds no alias in `-n shop ALIAS`.
    fn alias_in(&self, root: &clap::Command, words: &[OsString]) -> Option<(usize, &Alias)> {
        let (index, word) =
            words.iter().enumerate().skip(1).find(|(_, word)| !word.to_string_lossy().starts_with('-'))?;
        let alias = self.preference.aliases.iter().find(|alias| *word == *alias.name)?;
        let is_command = Line::new(root, words.to_vec()).words.get(1) == Some(word);
        let is_free = alias.name == Plugin::YIELDING || Named::by(&alias.name, root) == Named::Unknown;
        (is_command && is_free).then_some((index, alias))
    }

    fn expand(
        &self,
        root: &clap::Command,
        words: &[OsString],
        index: usize,
        alias: &Alias,
    ) -> Result<(Line, Vec<String>), Fault> {
        let Named::Command(path) = Named::by(&alias.command, root) else {
            return Err(Fault::AliasCommand { alias: alias.name.clone(), command: alias.command.clone() });
        };
        let mut expanded = words.to_vec();
        expanded.splice(index..=index, path.iter().chain(&alias.prepend_args).map(OsString::from));
        expanded.extend(alias.append_args.iter().map(OsString::from));
        let line = Line::new(root, expanded);

        let mut flags = flags_for(root, &path, &alias.options, words)?;
        if line.path != path {
            // The arguments led on to a subcommand, which has its defaults and inherits only the global flags.
            let globals: Vec<_> =
                global_flags().iter().filter_map(|it| Some(format!("--{}=", it.get_long()?))).collect();
            flags.retain(|flag| globals.iter().any(|global| flag.starts_with(global)));
            flags.extend(self.defaults(root, &line)?);
        } else if self.preference.defaults.iter().any(|it| it.command.split_whitespace().next() == Some(&alias.name)) {
            return Err(Fault::AliasDefaults(alias.name.clone()));
        }
        Ok((line, flags))
    }

    fn defaults(&self, root: &clap::Command, line: &Line) -> Result<Vec<String>, Fault> {
        let mut flags = Vec::new();
        for defaults in &self.preference.defaults {
            match Named::by(&defaults.command, root) {
                Named::Command(path) if path == line.path => {
                    flags.extend(flags_for(root, &path, &defaults.options, &line.words)?);
                }
                Named::Unknown => print::warning(format_args!(
                    "the kuberc {} has defaults for {:?}, which is no command",
                    self.path.display(),
                    defaults.command
                )),
                _ => {}
            }
        }
        Ok(flags)
    }
}

/// `--name=value` for each setting of the command at `path` that `words` do not give.
fn flags_for(
    root: &clap::Command,
    path: &[String],
    settings: &[Setting],
    words: &[OsString],
) -> Result<Vec<String>, Fault> {
    let (command, globals) = (path.iter().try_fold(root, |outer, name| outer.find_subcommand(name)), global_flags());
    let mut flags = Vec::new();
    for Setting { name, default } in settings {
        let long = name.replace('_', "-");
        let mut known = command.into_iter().flat_map(clap::Command::get_arguments).chain(&globals);
        let Some(flag) = known.find(|flag| flag.get_long() == Some(&long)) else {
            return Err(Fault::UnknownOption { option: name.clone(), command: path.join(" ") });
        };
        if !words.iter().any(|word| seems_to_give(&word.to_string_lossy(), flag)) {
            flags.push(format!("--{long}={default}"));
        }
    }
    Ok(flags)
}

/// kubectl judges each word by its looks, wherever it stands. So `-nstaging` counts as an `-i`.
fn seems_to_give(word: &str, flag: &Arg) -> bool {
    if let Some(long) = word.strip_prefix("--") {
        return long.split('=').next() == flag.get_long();
    }
    word.strip_prefix('-').zip(flag.get_short()).is_some_and(|(letters, short)| {
        letters.starts_with(short) || letters.contains(short) && letters.bytes().all(|it| it.is_ascii_alphabetic())
    })
}
