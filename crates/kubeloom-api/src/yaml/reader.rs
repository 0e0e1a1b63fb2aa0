//! Builds a value from a tree of nodes, expanding aliases and merge keys within limits.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::YamlError;
use super::scalar::Scalar;
use super::syntax::{self, Content, Node, too_deep};
use crate::extent::{Extent, MAX_DEPTH};

const MAX_COPIED_MIB: usize = 8;

/// The one document of `text` and the offset at which it starts; null if there is none.
///
/// `copied` counts the bytes that anchors and aliases have copied, in this text and those before it.
pub(super) fn only_document(text: &str, copied: &mut usize) -> Result<(Value, usize), YamlError> {
    let mut reader = Reader { text, anchors: HashMap::new(), copied };
    let mut document = (Value::Null, 0);
    for root in syntax::roots(text)? {
        let at = root.at;
        match reader.value(root, 0)? {
            Value::Null => {}
            value if document.0.is_null() => document = (value, at),
            _ => return Err(YamlError::at(text, at, "expected one document, but a second starts here")),
        }
    }
    Ok(document)
}

/// The first document of `text`, whatever follows it.
pub(super) fn first_document(text: &str) -> Result<Value, YamlError> {
    let mut reader = Reader { text, anchors: HashMap::new(), copied: &mut 0 };
    syntax::first_root(text)?.map_or(Ok(Value::Null), |root| reader.value(root, 0))
}

struct Reader<'a> {
    text: &'a str,
    anchors: HashMap<usize, Value>,
    copied: &'a mut usize,
}

impl Reader<'_> {
    fn value(&mut self, Node { at, properties, content, .. }: Node<'_>, depth: usize) -> Result<Value, YamlError> {
        let refuse = |message| YamlError::at(self.text, at, message);
        let scalar = |text, is_plain| Scalar::resolve(text, is_plain, properties.tag).and_then(Scalar::into_value);
        let value = match content {
            Content::Plain(text) => scalar(text, true).map_err(refuse)?,
            Content::Text(text) => scalar(text.into(), false).map_err(refuse)?,
            // The parser counts a level less for each `[key: value]`.
            Content::Sequence(_) | Content::Mapping(_) if depth >= MAX_DEPTH => return Err(too_deep(self.text, at)),
            Content::Sequence(items) => {
                items.into_iter().map(|item| self.value(item, depth + 1)).collect::<Result<_, _>>()?
            }
            Content::Mapping(entries) => self.mapping(entries, depth + 1)?,
            Content::Alias(anchor) => {
                let value = self.anchors.get(&anchor);
                let extent = Extent::of(value.ok_or_else(|| refuse("an anchor's value contains itself".into()))?);
                self.count_copy(extent, at, depth)?;
                self.anchors.get(&anchor).cloned().unwrap_or_default()
            }
        };
        if let Some(anchor) = properties.anchor {
            self.count_copy(Extent::of(&value), at, depth)?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn mapping(&mut self, written: Vec<(Node<'_>, Node<'_>)>, depth: usize) -> Result<Value, YamlError> {
        let mut entries = Map::new();
        for (key, value) in written {
            let (is_merge, key) = (key.is_merge_key(), self.key(key, depth)?);
            if is_merge {
                self.merge(&mut entries, value, depth)?;
            } else {
                entries.insert(key, self.value(value, depth)?);
            }
        }
        Ok(Value::Object(entries))
    }

    fn key(&mut self, node: Node<'_>, depth: usize) -> Result<String, YamlError> {
        let (at, properties) = (node.at, node.properties);
        let key = match node.content {
            Content::Plain(text) if properties.anchor.is_none() => Scalar::resolve(text, true, properties.tag),
            _ => Scalar::try_from(self.value(node, depth)?),
        };
        key.and_then(Scalar::into_key).map_err(|message| YamlError::at(self.text, at, message))
    }

    /// As in kubectl, and against the YAML specification, a merge overwrites the keys written before it.
    fn merge(&mut self, entries: &mut Map<String, Value>, node: Node<'_>, depth: usize) -> Result<(), YamlError> {
        let (at, is_alias) = (node.at, matches!(node.content, Content::Alias(_)));
        let sources = match self.value(node, depth)? {
            Value::Array(several) if !is_alias => several,
            one => vec![one],
        };
        for source in sources.into_iter().rev() {
            let Value::Object(source) = source else {
                return Err(YamlError::at(self.text, at, "map merge requires map or sequence of maps as the value"));
            };
            entries.extend(source);
        }
        Ok(())
    }

    fn count_copy(&mut self, extent: Extent, at: usize, depth: usize) -> Result<(), YamlError> {
        *self.copied += extent.bytes;
        if *self.copied > MAX_COPIED_MIB << 20 {
            let message = format!("anchors and aliases expand past the limit of {MAX_COPIED_MIB} MiB");
            return Err(YamlError::at(self.text, at, message));
        }
        if depth + extent.depth > MAX_DEPTH { Err(too_deep(self.text, at)) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::yaml::parse;

    #[test]
    fn merges_apply_where_they_are_written() {
        let value = parse("a: &a {p: 1, q: 1, r: 1}\nb: &b {q: 2, s: 2}\nc: {p: 0, <<: [*a, *b], r: 3, '<<': 4}");
        assert_eq!(value.unwrap()["c"], json!({"p": 1, "q": 1, "r": 3, "s": 2, "<<": 4}));
        assert_eq!(parse("&k a: &v b\n*v : *k").unwrap(), json!({"a": "b", "b": "a"}));
    }

    #[test]
    fn what_cannot_be_built_is_refused() {
        let laughs: String = (1..40).map(|n| format!("- &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
        let chain: String = (1..200).map(|n| format!("- &a{n} [*a{}]\n", n - 1)).collect();
        for (text, cause) in [
            (format!("- &a0 ha\n{laughs}"), "limit of 8 MiB"),
            (format!("- &a0 ha\n{chain}"), "limit of 120 levels"),
            ("- ".repeat(100_000), "limit of 120 levels"),
            ("[".repeat(100_000), "limit of 120 levels"),
            (format!("{}{}", "[a: ".repeat(61), "]".repeat(61)), "limit of 120 levels"),
            ("&a [*a]".into(), "contains itself"),
            ("<<: 1".into(), "map merge requires"),
            ("[a]: 1".into(), "a key must be"),
        ] {
            let error = parse(&text).unwrap_err();
            assert!(error.message.contains(cause), "{error}");
        }
    }
}
