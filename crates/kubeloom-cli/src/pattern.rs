//! File patterns in Go's syntax, which is not the shell's: only `^` negates a class, a backslash escapes, `**` is one
//! `*`, and a leading dot is like any other character.

use std::fs;
use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::Chars;

const SPECIAL: [char; 4] = ['*', '?', '[', '\\'];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Malformed {
    #[error("a [ is not closed; write \\[ for the character itself")]
    UnclosedClass,
    #[error("a class is empty, or has a - or ] that needs a \\ before it")]
    BareSign,
    #[error("a \\ has nothing to escape")]
    TrailingEscape,
}

/// The paths that match, each folder's in the order of their bytes. A folder that cannot be listed holds none.
pub fn find(pattern: &str) -> Result<Vec<PathBuf>, Malformed> {
    let Some(special) = pattern.find(SPECIAL) else { return Ok(Vec::new()) };
    // Past the fixed start, each step is compared with a folder's entries, so `..` and an empty step match nothing.
    let (start, steps) = pattern.split_at(pattern[..special].rfind('/').map_or(0, |slash| slash + 1));
    steps.split('/').try_fold(vec![start.into()], |folders: Vec<PathBuf>, step| {
        let step = Step::parse(step)?;
        Ok(folders.iter().flat_map(|folder| step.find_in(folder)).collect())
    })
}

/// The pattern for one name.
struct Step(Vec<Term>);

enum Term {
    Star,
    /// One character.
    Class {
        ranges: Vec<RangeInclusive<char>>,
        is_negated: bool,
    },
}

impl Step {
    fn parse(text: &str) -> Result<Self, Malformed> {
        let only = |character| Term::Class { ranges: vec![character..=character], is_negated: false };
        let (mut characters, mut terms) = (text.chars().peekable(), Vec::new());
        while let Some(character) = characters.next() {
            terms.push(match character {
                '*' => Term::Star,
                '?' => Term::Class { ranges: Vec::new(), is_negated: true },
                '[' => class(&mut characters)?,
                '\\' => only(characters.next().ok_or(Malformed::TrailingEscape)?),
                _ => only(character),
            });
        }
        Ok(Self(terms))
    }

    fn find_in(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.file_name()).filter(|name| self.matches(&name.to_string_lossy())).collect();
        names.sort();
        names.into_iter().map(|name| folder.join(name)).collect()
    }

    fn matches(&self, name: &str) -> bool {
        let name: Vec<_> = name.chars().collect();
        // The lengths of the name's prefixes that the terms so far can match, in ascending order.
        let lengths = self.0.iter().fold(vec![0], |lengths, term| match term {
            Term::Star => lengths.first().into_iter().flat_map(|&shortest| shortest..=name.len()).collect(),
            Term::Class { ranges, is_negated } => {
                let admits = |next: &char| ranges.iter().any(|range| range.contains(next)) != *is_negated;
                lengths.into_iter().filter(|&length| name.get(length).is_some_and(admits)).map(|it| it + 1).collect()
            }
        });
        lengths.last() == Some(&name.len())
    }
}

/// Reads what follows a `[`.
fn class(characters: &mut Peekable<Chars<'_>>) -> Result<Term, Malformed> {
    let (is_negated, mut ranges) = (characters.next_if_eq(&'^').is_some(), Vec::new());
    loop {
        let low = member(characters)?;
        ranges.push(low..=if characters.next_if_eq(&'-').is_some() { member(characters)? } else { low });
        if characters.next_if_eq(&']').is_some() {
            return Ok(Term::Class { ranges, is_negated });
        }
    }
}

fn member(characters: &mut Peekable<Chars<'_>>) -> Result<char, Malformed> {
    match characters.next() {
        Some('-' | ']') => Err(Malformed::BareSign),
        Some('\\') => characters.next().ok_or(Malformed::TrailingEscape),
        other => other.ok_or(Malformed::UnclosedClass),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_as_in_go() {
        for (pattern, matched, unmatched) in [
            ("[^x]*", "ant", "xylo"),
            ("[!x]*", "xylo", "ant"),
            ("*.yaml", ".hidden.yaml", "a.YAML"),
            ("a**b*c", "abcbc", "abcb"),
            ("?", "é", ""),
            (r"[\]\-a-c]", "-", "d"),
            (r"\*{a}]", "*{a}]", "b{a}]"),
        ] {
            let step = Step::parse(pattern).unwrap();
            assert!(step.matches(matched) && !step.matches(unmatched), "{pattern}");
        }
    }

    #[test]
    fn a_fault_is_found_even_where_nothing_would_match() {
        assert_eq!(find("/nowhere*/[a"), Err(Malformed::UnclosedClass));
        assert_eq!(find("[a/b]"), Err(Malformed::UnclosedClass));
        assert_eq!(find("[]a]"), Err(Malformed::BareSign));
        assert_eq!(find("[a-]"), Err(Malformed::BareSign));
        assert_eq!(find(r"a\"), Err(Malformed::TrailingEscape));
    }
}
