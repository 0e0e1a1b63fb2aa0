//! Finds a field's line by parsing the document again, so that reading pays nothing for error reports.

use super::line_at;
use super::syntax::{self, Content, Node};

/// The line of the longest prefix of `path` that `source` spells out. Of duplicate keys, the last counts.
pub(super) fn line_of(source: &str, path: &str) -> Option<usize> {
    let mut best = (path.len(), None);
    syntax::roots(source).ok()?.iter().for_each(|root| search(root, path, &mut best));
    best.1.map(|at| line_at(source, at))
}

/// `best` holds the least that has been left of the path, and the offset at which that was.
fn search(node: &Node<'_>, path: &str, best: &mut (usize, Option<usize>)) {
    let mut enter = |step: &str, at, inner| {
        let Some(rest) = after_step(path, step) else { return };
        if rest.len() <= best.0 {
            *best = (rest.len(), Some(at));
        }
        search(inner, rest, best);
    };
    match &node.content {
        Content::Sequence(items) => {
            items.iter().enumerate().for_each(|(index, item)| enter(&index.to_string(), item.at, item));
        }
        Content::Mapping(entries) => {
            entries.iter().for_each(|(key, value)| enter(key.text().unwrap_or_default(), key.at, value));
        }
        _ => {}
    }
}

/// What follows a leading `step`, `.step` or `[step]`.
fn after_step<'p>(path: &'p str, step: &str) -> Option<&'p str> {
    let rest = match path.strip_prefix('[') {
        Some(bracketed) => bracketed.strip_prefix(step)?.strip_prefix(']')?,
        None => path.strip_prefix('.').unwrap_or(path).strip_prefix(step)?,
    };
    (rest.is_empty() || rest.starts_with(['.', '['])).then_some(rest)
}

#[cfg(test)]
mod tests {
    use crate::yaml::documents;

    #[test]
    fn a_field_or_its_nearest_parent_is_found() {
        let text =
            "a: 1\n---\nkind: Pod\nspec:\n  list:\n  - name: [a]\n  - name: b\n    # note\n    nam: c\n  a.b/c: d\n";
        let document = documents(text).unwrap().remove(1);
        let paths = ["spec.list[1].nam", "spec.list[1].image", "spec.list[2]", "spec.a.b/c", "spec[a.b/c]", "status"];
        assert_eq!(paths.map(|path| document.line_of(path)), [9, 7, 5, 10, 10, 3]);
    }
}
