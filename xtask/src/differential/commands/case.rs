//! One generated command, with its files.

use std::fmt;

use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::lines::Row;
use super::scene::Scene;
use crate::differential::pick;

/// In words and documents, these stand for the context's namespace and for another one.
pub const HOME: &str = "HOME-NS";
pub const AWAY: &str = "AWAY-NS";
/// The file of this name is also the standard input.
pub const STDIN: &str = "stdin";
/// A document that is this string is written bare, and is then no YAML.
pub const GIBBERISH: &str = "{a: [}";

#[derive(Clone, Default)]
pub struct Case {
    pub number: usize,
    /// The words of its [`Row`].
    pub command: &'static str,
    pub scene: Scene,
    pub words: Vec<String>,
    pub files: Vec<File>,
    /// Whether it may reach beyond its two namespaces.
    pub is_wide: bool,
    /// Whether the order of the lines of its stdout is left to chance.
    pub is_unordered: bool,
}

#[derive(Clone)]
pub struct File {
    pub path: &'static str,
    pub documents: Vec<Value>,
}

impl Case {
    /// It depends on no other case, so it can be replayed alone.
    pub fn generate(rows: &[Row], seed: u64, number: usize) -> Self {
        let rng = &mut Rng::with_seed(Rng::with_seed(seed).u64(..) ^ number as u64).fork();
        let (command, scene, write) = rows[number % rows.len()];
        let mut case = Self { number, command, scene, ..Self::default() };
        case.add(command.split(' '));
        write(&mut case, rng);
        case
    }

    pub fn add(&mut self, words: impl IntoIterator<Item: Into<String>>) {
        self.words.extend(words.into_iter().map(Into::into));
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    /// The last value of a flag that is written as a word of its own.
    pub fn value(&self, flag: &str) -> Option<&str> {
        self.words.array_windows().rfind(|[name, _]| name == flag).map(|[_, value]| value.as_str())
    }

    pub fn documents(&self) -> impl Iterator<Item = &Value> {
        self.files.iter().flat_map(|file| &file.documents)
    }

    /// The documents, and the items of those that are Lists.
    pub fn manifests(&self) -> impl Iterator<Item = &Value> {
        self.documents().flat_map(|document| document["items"].items().iter().chain([document]))
    }

    pub fn is_diff(&self) -> bool {
        self.command.starts_with("diff")
    }

    /// Whether both programs get their manifests from kustomize, and not from the files themselves.
    pub fn is_kustomized(&self) -> bool {
        self.value("-k").is_some_and(|folder| !folder.is_empty())
    }

    pub fn title(&self) -> String {
        let is_plain = |word: &str| !word.is_empty() && !word.contains([' ', '\t', '!', '(', '>']);
        let quoted = self.words.iter().map(|word| if is_plain(word) { word.clone() } else { format!("'{word}'") });
        format!("case {}: {}", self.number, quoted.collect::<Vec<_>>().join(" "))
    }
}

impl File {
    pub fn text(&self) -> String {
        let written = |document: &Value| if document == GIBBERISH { GIBBERISH.into() } else { document.to_string() };
        self.documents.iter().map(|document| format!("---\n{}\n", written(document))).collect()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.title())?;
        for File { path, documents } in &self.files {
            documents.iter().try_for_each(|document| writeln!(f, "  {path}: {document}"))?;
        }
        Ok(())
    }
}

pub fn one_in(rng: &mut Rng, times: u32) -> bool {
    rng.u32(..times) == 0
}

/// Once in so many `times`, adds the words of one of the `choices`.
pub fn sometimes(case: &mut Case, rng: &mut Rng, times: u32, choices: &'static str) {
    if one_in(rng, times) {
        case.add(one_of(rng, choices).split(' '));
    }
}

/// One of the `usual` choices, but once in so many `times` one of the `odd`.
pub fn one_of_either(rng: &mut Rng, times: u32, usual: &'static str, odd: &'static str) -> &'static str {
    let choices = if one_in(rng, times) { odd } else { usual };
    one_of(rng, choices)
}

/// The choices are separated by `|`.
pub fn one_of(rng: &mut Rng, choices: &'static str) -> &'static str {
    pick(rng, &choices.split('|').collect::<Vec<_>>())
}
