//! Finds the keys that a map has twice. Reading lets the last one win without a word.

use std::collections::HashSet;

use super::syntax::{self, Content, Node};
use super::{BOM, with_line_feeds};

/// Each key that `text` repeats within one map, with the line of the repeat.
pub fn repeated_keys(text: &str) -> Vec<(usize, String)> {
    let (text, mut repeated) = (with_line_feeds(text.trim_start_matches(BOM)), Vec::new());
    syntax::roots(&text).unwrap_or_default().iter().for_each(|root| collect(root, &mut repeated));
    let mut line_feeds = text.match_indices('\n').map(|(at, _)| at).peekable();
    let mut line = 1;
    let with_line = |(at, key)| {
        line += std::iter::from_fn(|| line_feeds.next_if(|line_feed| *line_feed < at)).count();
        (line, key)
    };
    repeated.into_iter().map(with_line).collect()
}

/// Adds the repeats within `node` and their offsets, in the order of the text.
fn collect(node: &Node<'_>, repeated: &mut Vec<(usize, String)>) {
    match &node.content {
        Content::Sequence(items) => items.iter().for_each(|item| collect(item, repeated)),
        Content::Mapping(entries) => {
            let mut seen = HashSet::new();
            for (key, value) in entries {
                let repeat = key.text().filter(|text| !key.is_merge_key() && !seen.insert(*text));
                repeated.extend(repeat.map(|text| (key.at, text.to_owned())));
                collect(value, repeated);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_are_found_within_each_map() {
        let text = "a: 1\r\nb:\r\n- {a: 1, c: 2, 'c': 3}\r\n<<: {}\r\n<<: {}\r\na: 2\r\n";
        assert_eq!(repeated_keys(text), [(3, "c".into()), (6, "a".into())]);
    }
}
