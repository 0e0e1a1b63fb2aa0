//! The command line as `--record` notes it: the operands, and then each flag by its long name.

use itertools::Itertools;

use super::{Line, Partial};
use crate::redact;

/// Like the field managers, it has kubectl's name. It lacks credentials, since whoever reads an object reads its
/// annotations.
pub fn command_line(command: &clap::Command, line: &Line) -> String {
    let Partial { operands, flags, .. } = Partial::of(command.clone(), line);
    let names = line.words.iter().skip(1).take(line.path.len()).map(|word| word.to_string_lossy().into_owned());
    let flags = flags.iter().map(|(name, value)| {
        let value = match (name.as_str(), value) {
            ("token" | "username" | "password", _) => "CLASSIFIED".into(),
            ("filename", Some(places)) => places.split(',').map(redact::url).join(","),
            ("kustomize" | "server", Some(place)) => redact::url(place),
            (_, Some(value)) => value.clone(),
            ("dry-run", None) => "unchanged".into(),
            ("validate", None) => "strict".into(),
            ("cascade", None) => "background".into(),
            (_, None) => "true".into(),
        };
        format!("--{name}={value}")
    });
    ["kubectl".to_owned()].into_iter().chain(names).chain(operands).chain(flags).join(" ")
}
