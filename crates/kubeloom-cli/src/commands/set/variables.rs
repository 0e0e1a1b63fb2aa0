//! The words of `set env`: `NAME=VALUE`, `NAME-`, and `-` for lines on stdin.

use std::collections::HashSet;
use std::io;

use kubeloom::generate::check_variable_name;
use kubeloom::set::Env;

use crate::error::{Error, Result};
use crate::flags::lists::assignment;
use crate::print;

pub const STDIN: &str = "-";

pub fn is_variable(word: &str) -> bool {
    word.rfind('=').is_some_and(|place| place > 0) || word.ends_with('-')
}

/// `prefix` goes before the names that are set, and not before those that are removed.
pub fn parse(words: &[String], prefix: &str) -> Result<Env> {
    let (mut env, mut set, mut removed) = (Env::default(), HashSet::new(), HashSet::new());
    for word in words {
        env = match assignment(word) {
            _ if word == STDIN => read_stdin(env, prefix)?,
            Ok((name, Some(value))) => {
                check_variable_name(&name)?;
                set.insert(name.clone());
                env.set(&format!("{prefix}{name}"), &value)
            }
            Ok((name, None)) => {
                removed.insert(name.clone());
                env.remove(&name)
            }
            Err(_) => return Err(Error::usage(format!("{word:?} is not NAME=VALUE or NAME-; objects come first"))),
        };
    }
    match set.intersection(&removed).min() {
        Some(name) => Err(Error::usage(format!("{name} cannot be both set and removed"))),
        None => Ok(env),
    }
}

/// As in kubectl, a `#` anywhere begins a comment, quotes and spaces are kept, and a line with no `=` is skipped.
fn read_stdin(mut env: Env, prefix: &str) -> Result<Env> {
    let text = kubeloom_api::text::read(io::stdin()).map_err(Error::io("read the variables on stdin"))?;
    for line in text.lines() {
        let (entry, has_comment) = line.split_once('#').map_or((line, false), |(entry, _)| (entry, true));
        let Some((name, value)) = entry.split_once('=') else { continue };
        if has_comment {
            print::warning(format_args!("the value of {name} ends at its #; to keep the rest, give it as an argument"));
        }
        env = env.set(&format!("{prefix}{name}"), value);
    }
    Ok(env)
}
