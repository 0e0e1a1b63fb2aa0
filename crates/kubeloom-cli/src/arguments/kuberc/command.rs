//! Finds the command that a kuberc's words name.

use crate::arguments::help;

#[derive(PartialEq)]
pub enum Named {
    /// Its canonical words.
    Command(Vec<String>),
    /// One such as `help`, which has no flags to set.
    Topic,
    Unknown,
}

impl Named {
    /// As in kubectl, the words after the last that names a command are dropped.
    pub fn by(text: &str, root: &clap::Command) -> Self {
        let (mut command, mut path) = (root, Vec::new());
        for word in text.split_whitespace() {
            let Some(inner) = command.find_subcommand(word) else { break };
            path.push(inner.get_name().to_owned());
            command = inner;
        }
        match text.split_whitespace().next() {
            _ if !path.is_empty() => Self::Command(path),
            Some(first) if help::is_topic(first.as_ref()) => Self::Topic,
            _ => Self::Unknown,
        }
    }
}
