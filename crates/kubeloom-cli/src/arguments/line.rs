//! Finds the command among its flags, any of which may come before it.

use std::cell::LazyCell;
use std::ffi::OsString;

use clap::Arg;

use super::rules::global_flags;

/// A command line in which the command's words come right after the program's name.
pub struct Line {
    pub words: Vec<OsString>,
    /// The canonical forms of those words.
    pub path: Vec<String>,
}

impl Line {
    pub fn new(root: &clap::Command, mut words: Vec<OsString>) -> Self {
        let path = hoist_command(root, &mut words);
        Self { words, path }
    }
}

/// Moves the words that name the command to the front, and returns their canonical forms.
fn hoist_command(root: &clap::Command, words: &mut [OsString]) -> Vec<String> {
    let globals = LazyCell::new(global_flags);
    let (mut command, mut path, mut index) = (root, Vec::new(), 1);
    while let Some(word) = words.get(index).and_then(|word| word.to_str()).filter(|word| *word != "--") {
        if word.starts_with('-') {
            index += 1 + usize::from(takes_next_word(word, command.get_arguments().chain(&*globals)));
            continue;
        }
        let inner = command.find_subcommand(word);
        if inner.is_none() && !command.is_subcommand_required_set() {
            break;
        }
        // An unknown command goes first too, so that the refusal names it and not a flag.
        words[path.len() + 1..=index].rotate_right(1);
        let Some(inner) = inner else { break };
        path.push(inner.get_name().to_owned());
        (command, index) = (inner, index + 1);
    }
    path
}

/// As in kubectl, a flag that is not known at this point is assumed to have a value.
fn takes_next_word<'a>(flag: &str, mut known: impl Iterator<Item = &'a Arg>) -> bool {
    let declared = match flag.strip_prefix("--") {
        _ if flag == "-h" || flag == "--help" || flag.contains('=') => return false,
        Some(long) => known.find(|it| it.get_long() == Some(long)),
        None if flag.len() == 2 => known.find(|it| it.get_short() == flag.chars().last()),
        None => return false,
    };
    declared.is_none_or(needs_value)
}

/// Whether a flag that stands by itself takes the next word.
pub fn needs_value(flag: &Arg) -> bool {
    flag.get_action().takes_values() && !flag.is_require_equals_set()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_moves_before_its_flags() {
        let switch = Arg::new("recursive").short('R').action(clap::ArgAction::SetTrue);
        let create = clap::Command::new("create").arg(switch).subcommand(clap::Command::new("job"));
        let root = clap::Command::new("k").subcommand_required(true).subcommand(create);
        let cases = [
            ("k -n job create -oname job x", "k create job -n job -oname x"),
            ("k --warnings-as-errors create -R -f job", "k create --warnings-as-errors -R -f job"),
            ("k create -Rf file", "k create -Rf file"),
            ("k --context=a exec -- create", "k exec --context=a -- create"),
        ];
        for (given, expected) in cases {
            let mut words: Vec<_> = given.split(' ').map(OsString::from).collect();
            hoist_command(&root, &mut words);
            assert_eq!(words, expected.split(' ').collect::<Vec<_>>());
        }
    }
}
