//! The command line as `--record` notes it: the operands, and then each flag by its long name.

use std::ffi::OsString;

use clap::Arg;

/// Anyone who can read an object can read its annotations.
const SECRET_FLAGS: [&str; 3] = ["token", "username", "password"];

/// `command` is the innermost one, and has accepted `words`. Like the field managers, the line has kubectl's name.
pub fn command_line(command: &clap::Command, words: &[OsString]) -> String {
    let mut words = words.iter().skip(1).map(|word| word.to_string_lossy().into_owned());
    let (mut operands, mut flags) = (vec!["kubectl".to_owned()], Vec::new());
    let mut note = |flag: &Arg, value: &str| {
        let name = flag.get_long().unwrap_or_default();
        flags.push(format!("--{name}={}", if SECRET_FLAGS.contains(&name) { "CLASSIFIED" } else { value }));
    };
    while let Some(word) = words.next() {
        if word == "--" {
            operands.extend(words.by_ref());
        } else if let Some(long) = word.strip_prefix("--") {
            let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
            let Some(flag) = command.get_arguments().find(|flag| flag.get_long() == Some(name)) else { continue };
            note(
                flag,
                &value.map(str::to_owned).or_else(|| implied(flag)).or_else(|| words.next()).unwrap_or_default(),
            );
        } else if let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.is_empty()) {
            let mut letters = letters.chars();
            while let Some(letter) = letters.next() {
                let Some(flag) = command.get_arguments().find(|flag| flag.get_short() == Some(letter)) else { break };
                match (letters.as_str(), implied(flag)) {
                    (rest, Some(value)) if !rest.starts_with('=') => {
                        note(flag, &value);
                        continue;
                    }
                    ("", _) => note(flag, &words.next().unwrap_or_default()),
                    (rest, _) => note(flag, rest.strip_prefix('=').unwrap_or(rest)),
                }
                break;
            }
        } else {
            operands.push(word);
        }
    }
    [operands, flags].concat().join(" ")
}

/// What kubectl notes for a flag that may stand without a value.
fn implied(flag: &Arg) -> Option<String> {
    let value = match flag.get_long() {
        Some("dry-run") => "unchanged",
        Some("validate") => "strict",
        Some("cascade") => "background",
        _ => "true",
    };
    flag.is_require_equals_set().then(|| value.to_owned())
}
