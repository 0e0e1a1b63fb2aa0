//! The names that a program generates for itself, from chance, a hash or the time.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::aliases::{Aliases, respell, words};
use super::{EndState, Entry, Identity};

/// A shorter word that varies is a counter or a choice, and so a run that does not repeat.
const SHORTEST_DRAWN: usize = 4;

#[derive(Default)]
pub struct Names {
    /// The words that are in some name in every undisturbed run.
    fixed: HashSet<String>,
    /// By their resources, the names that vary, with their other words hidden.
    shapes: HashSet<(Arc<str>, String)>,
}

impl Names {
    pub fn learn(runs: &[&EndState]) -> Self {
        let counts = runs.iter().flat_map(|run| run.identities().flat_map(|it| words(&it.name)).unique()).counts();
        let fixed = counts.iter().filter(|(_, count)| **count == runs.len()).map(|(word, _)| (*word).into()).collect();
        let names = Self { fixed, shapes: HashSet::new() };
        let mut drawn = HashMap::<_, Vec<_>>::new();
        for identity in runs.iter().flat_map(|run| run.identities()) {
            drawn.entry(names.shape(identity)).or_default().extend(names.loose_words(identity));
        }
        // Runs within one second may draw the same time, but no word twice.
        let is_drawn = |word: &&str| word.contains(|it: char| it.is_ascii_digit()) || counts.get(word) == Some(&1);
        let is_generated =
            |words: &[&str]| words.iter().any(|word| word.len() >= SHORTEST_DRAWN) && words.iter().all(is_drawn);
        Self {
            shapes: drawn.into_iter().filter(|(_, words)| is_generated(words)).map(|(shape, _)| shape).collect(),
            ..names
        }
    }

    /// The objects that `run` ends with, with its generated names hidden wherever they are written.
    pub fn hide_in(&self, run: &EndState) -> Vec<Entry> {
        if self.shapes.is_empty() {
            return run.after.clone();
        }
        let generated = run.identities().filter(|identity| self.shapes.contains(&self.shape(identity)));
        let aliases = Aliases::hiding(generated.flat_map(|identity| self.loose_words(identity)));
        let alias = |text: &str| aliases.replace(text);
        let hide = |Entry { identity: Identity { resource, namespace, name }, content }: &Entry| Entry {
            identity: Identity { resource: Arc::clone(resource), namespace: alias(namespace), name: alias(name) },
            content: respell(content, &alias),
        };
        run.after.iter().map(hide).collect()
    }

    pub fn varying(&self) -> impl Iterator<Item = String> {
        self.shapes.iter().sorted().map(|(resource, name)| format!("the name of {resource} {name}"))
    }

    fn shape(&self, identity: &Identity) -> (Arc<str>, String) {
        (Arc::clone(&identity.resource), Aliases::hiding(self.loose_words(identity)).replace(&identity.name))
    }

    fn loose_words<'a>(&self, identity: &'a Identity) -> impl Iterator<Item = &'a str> {
        words(&identity.name).filter(|word| !self.fixed.contains(*word))
    }
}

impl EndState {
    /// Those of the objects that the run has made. The others had their names before.
    fn identities(&self) -> impl Iterator<Item = &Identity> {
        let found: std::collections::BTreeSet<_> = self.before.values().map(|entry| &entry.identity).collect();
        self.after.iter().map(|entry| &entry.identity).filter(move |identity| !found.contains(identity))
    }
}
