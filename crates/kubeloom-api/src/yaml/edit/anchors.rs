//! Which anchors no longer mean what they did. An alias of one must be written out, or it would change with it.

use std::collections::{HashMap, HashSet};

use crate::yaml::syntax::{Content, Node};

pub(super) struct Anchors<'a> {
    nodes: HashMap<usize, &'a Node<'a>>,
    changed: HashSet<usize>,
}

impl<'a> Anchors<'a> {
    pub(super) fn of(root: &'a Node<'a>) -> Self {
        let nodes = descendants(root).filter_map(|node| Some((node.properties.anchor?, node))).collect();
        Self { nodes, changed: HashSet::new() }
    }

    /// Notes that a node's value changes.
    pub(super) fn change(&mut self, node: &Node<'_>) {
        self.changed.extend(node.properties.anchor);
    }

    /// Notes that a node goes, with all that is in it.
    pub(super) fn remove(&mut self, node: &Node<'_>) {
        descendants(node).for_each(|inner| self.change(inner));
    }

    /// Whether each alias in a node still means what it did.
    pub(super) fn hold_in(&self, node: &Node<'_>) -> bool {
        !descendants(node).any(|it| matches!(&it.content, Content::Alias(anchor) if self.changed.contains(anchor)))
    }

    /// The keys that the value of a `<<` brings into its mapping. The reader has bounded how many aliases this follows.
    pub(super) fn keys_from(&self, merged: &'a Node<'a>) -> HashSet<&'a str> {
        let (mut keys, mut pending) = (HashSet::new(), vec![merged]);
        while let Some(node) = pending.pop() {
            match &node.content {
                Content::Alias(anchor) => pending.extend(self.nodes.get(anchor)),
                Content::Sequence(items) => pending.extend(items),
                Content::Mapping(entries) => {
                    for (key, value) in entries {
                        if key.is_merge_key() { pending.push(value) } else { keys.extend(key.text()) }
                    }
                }
                _ => {}
            }
        }
        keys
    }
}

/// A node and all that are in it.
fn descendants<'a>(root: &'a Node<'a>) -> impl Iterator<Item = &'a Node<'a>> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        match &node.content {
            Content::Sequence(items) => pending.extend(items),
            Content::Mapping(entries) => pending.extend(entries.iter().flat_map(|(key, value)| [key, value])),
            _ => {}
        }
        Some(node)
    })
}
