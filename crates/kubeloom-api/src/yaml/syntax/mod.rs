//! Turns text into a tree of nodes, by recursive descent.
//!
//! The dialect is that of go-yaml 2, which kubectl and the API server use. It is neither YAML 1.2 nor quite libyaml's
//! 1.1, and parsers of those give `[host:, port]` another meaning or refuse it. Nothing is read twice: a node is parsed
//! first, and becomes a key if a colon follows.

mod block;
mod block_scalar;
mod cursor;
mod flow;
mod flow_scalar;
mod properties;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::HashMap;

use cursor::Cursor;
pub(super) use properties::{Properties, Tag};

use super::YamlError;
use crate::extent::MAX_DEPTH;

type Result<T> = std::result::Result<T, YamlError>;

pub(super) struct Node<'a> {
    /// The offset at which it starts.
    pub(super) at: usize,
    /// The offset at which it ends, or the white space after it. It is `at` for a collection that has no brackets.
    pub(super) end: usize,
    pub(super) properties: Properties,
    pub(super) content: Content<'a>,
}

pub(super) enum Content<'a> {
    /// A scalar with no quotes, whose spelling decides its type. An omitted node is an empty one.
    Plain(Cow<'a, str>),
    /// A quoted or block scalar.
    Text(String),
    /// The number of an anchor.
    Alias(usize),
    Sequence(Vec<Node<'a>>),
    Mapping(Vec<(Node<'a>, Node<'a>)>),
}

impl<'a> Node<'a> {
    fn new(at: usize, content: Content<'a>) -> Self {
        Self { at, end: at, properties: Properties::default(), content }
    }

    fn omitted(at: usize) -> Self {
        Self::new(at, Content::Plain("".into()))
    }

    /// Its text, if it is a scalar.
    pub(super) fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Plain(text) => Some(text),
            Content::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn is_merge_key(&self) -> bool {
        let is_plain = matches!(self.content, Content::Plain(_));
        self.text() == Some("<<") && self.properties.tag.map_or(is_plain, |tag| tag == Tag::Merge)
    }
}

/// The root of each document in `text`, which has no carriage returns.
pub(super) fn roots(text: &str) -> Result<Vec<Node<'_>>> {
    let (mut parser, mut roots) = (Parser::new(text)?, Vec::new());
    while let Some(root) = parser.root()? {
        roots.push(root);
        parser.end_document()?;
    }
    Ok(roots)
}

/// The first root, whatever follows it. This is as far as kubectl reads.
pub(super) fn first_root(text: &str) -> Result<Option<Node<'_>>> {
    Parser::new(text)?.root()
}

fn is_allowed(character: char) -> bool {
    matches!(character, '\t' | '\n' | ' '..='~' | '\u{85}' | '\u{a0}'..='\u{fffd}' | '\u{10000}'..)
}

pub(super) fn too_deep(text: &str, at: usize) -> YamlError {
    YamlError::at(text, at, format!("nested deeper than the limit of {MAX_DEPTH} levels"))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    /// How many collections are open.
    depth: usize,
    /// The number of each name's latest anchor, which is the offset of its `&`.
    anchors: HashMap<&'a str, usize>,
    /// What `%TAG` directives have declared, by handle.
    tag_prefixes: HashMap<&'a str, &'a str>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Result<Self> {
        if let Some((at, character)) = text.char_indices().find(|(_, character)| !is_allowed(*character)) {
            let code = format!("{:04X}", u32::from(character));
            let message = format!("the character U+{code} is not allowed; write it in double quotes, as \\u{code}");
            return Err(YamlError::at(text, at, message));
        }
        Ok(Self { cursor: Cursor::new(text), depth: 0, anchors: HashMap::new(), tag_prefixes: HashMap::new() })
    }

    fn root(&mut self) -> Result<Option<Node<'a>>> {
        (self.anchors, self.tag_prefixes) = Default::default();
        self.cursor.skip_in_block()?;
        let has_directives = self.directives()?;
        if !self.cursor.take_marker("---") {
            if has_directives {
                return Err(self
                    .cursor
                    .error("expected --- after a directive; a manifest file cannot have directives"));
            } else if self.cursor.rest().is_empty() {
                return Ok(None);
            }
        }
        self.block_node(0, false).map(Some)
    }

    fn end_document(&mut self) -> Result<()> {
        self.cursor.skip_in_block()?;
        if !self.cursor.is_at_document_end() {
            return Err(self.cursor.error("expected the end of the document; check the indentation"));
        }
        self.cursor.take_marker("...");
        Ok(())
    }

    fn error_at(&self, at: usize, message: impl Into<String>) -> YamlError {
        YamlError::at(self.cursor.text, at, message)
    }

    /// Reads the collection that starts at `at`, unless it lies too deep.
    fn collection(&mut self, at: usize, read: impl FnOnce(&mut Self) -> Result<Content<'a>>) -> Result<Node<'a>> {
        if self.depth >= MAX_DEPTH {
            return Err(too_deep(self.cursor.text, at));
        }
        self.depth += 1;
        let content = read(self)?;
        self.depth -= 1;
        Ok(Node::new(at, content))
    }
}
