//! The manifests that have yet to be loaded.

use std::collections::HashMap;

use kubeloom::{Manifest, Manifests};

pub struct Pending {
    /// Each with its place in the files.
    manifests: Vec<(usize, Manifest)>,
    /// That of the manifests that name none.
    pub namespace: String,
}

impl Pending {
    pub fn new(manifests: Manifests, namespace: &str) -> Self {
        Self { manifests: manifests.into_iter().enumerate().collect(), namespace: namespace.into() }
    }

    pub fn is_empty(&self) -> bool {
        self.manifests.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Manifest> + Clone {
        self.manifests.iter().map(|(_, manifest)| manifest)
    }

    /// Removes those that are due. An object that is written twice goes as its last version does, so that this wins.
    pub fn take(&mut self, is_due: impl Fn(&Manifest) -> bool) -> Vec<(usize, Manifest)> {
        let identity = |it: &Manifest| (it.to_string(), it.namespace().unwrap_or(&self.namespace).to_owned());
        let verdicts: HashMap<_, _> = self.iter().map(|it| (identity(it), is_due(it))).collect();
        let goes = |it: &Manifest| match it.name() {
            "" => is_due(it),
            _ => verdicts.get(&identity(it)) == Some(&true),
        };
        self.manifests.extract_if(.., |(_, it)| goes(it)).collect()
    }
}
