//! Anchors and tags, with the aliases that refer to the one and the directives that abbreviate the other.

use super::cursor::is_blank;
use super::flow::Context;
use super::{Content, Node, Parser, Result};

const STANDARD_PREFIX: &str = "tag:yaml.org,2002:";

#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::yaml) struct Properties {
    /// A number that no other anchor has.
    pub(in crate::yaml) anchor: Option<usize>,
    pub(in crate::yaml) tag: Option<Tag>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::yaml) enum Tag {
    Null,
    Bool,
    Int,
    Float,
    Timestamp,
    Binary,
    Merge,
    /// `!!str` and every unknown tag: a scalar that has one is text.
    Other,
}

impl Tag {
    fn of(prefix: &str, suffix: &str) -> Self {
        // The prefix is compared and never copied, since any number of tags may share a long one.
        match STANDARD_PREFIX.strip_prefix(prefix).and_then(|rest| suffix.strip_prefix(rest)) {
            Some("null") => Self::Null,
            Some("bool") => Self::Bool,
            Some("int") => Self::Int,
            Some("float") => Self::Float,
            Some("timestamp") => Self::Timestamp,
            Some("binary") => Self::Binary,
            Some("merge") => Self::Merge,
            _ => Self::Other,
        }
    }
}

impl<'a> Parser<'a> {
    /// Reads an anchor and a tag, if they are there. Outside brackets it stays on the line.
    pub(super) fn properties(&mut self, context: Context) -> Result<Properties> {
        let mut properties = Properties::default();
        loop {
            let at = self.cursor.at;
            match self.cursor.peek() {
                Some(b'&') if properties.anchor.is_none() => {
                    let name = self.anchor_name()?;
                    self.anchors.insert(name, at);
                    properties.anchor = Some(at);
                }
                Some(b'!') if properties.tag.is_none() => properties.tag = Some(self.tag()?),
                _ => return Ok(properties),
            }
            self.cursor.take_blanks();
            if context.is_flow {
                self.cursor.skip_in_flow();
            }
        }
    }

    pub(super) fn with(&self, properties: Properties, node: Node<'a>) -> Result<Node<'a>> {
        if matches!(node.content, Content::Alias(_)) && properties != Properties::default() {
            return Err(self.error_at(node.at, "an alias cannot have an anchor or a tag"));
        }
        Ok(Node { properties: self.joined(properties, node.properties, node.at)?, ..node })
    }

    pub(super) fn joined(&self, one: Properties, other: Properties, at: usize) -> Result<Properties> {
        if one.anchor.and(other.anchor).is_some() || one.tag.and(other.tag).is_some() {
            return Err(self.error_at(at, "a value can have only one anchor and one tag"));
        }
        Ok(Properties { anchor: one.anchor.or(other.anchor), tag: one.tag.or(other.tag) })
    }

    pub(super) fn alias(&mut self) -> Result<Content<'a>> {
        let (at, name) = (self.cursor.at, self.anchor_name()?);
        let anchor = self.anchors.get(name).map(|anchor| Content::Alias(*anchor));
        anchor.ok_or_else(|| self.error_at(at, format!("unknown anchor '{name}' referenced")))
    }

    /// Reads a `&` or `*` and the name after it.
    fn anchor_name(&mut self) -> Result<&'a str> {
        let at = self.cursor.at;
        self.cursor.at += 1;
        let name = self.cursor.take_while(is_name);
        let is_ended = self.cursor.word_ends_after(0) || self.cursor.rest().starts_with(|next| "?:,]}".contains(next));
        if name.is_empty() || !is_ended {
            return Err(
                self.error_at(at, "an anchor's name has only letters, digits, - and _; quote this if it is text")
            );
        }
        Ok(name)
    }

    fn tag(&mut self) -> Result<Tag> {
        let at = self.cursor.at;
        self.cursor.at += 1;
        let parts = if self.cursor.take(b'<') {
            let whole = self.cursor.take_while(is_uri);
            (self.cursor.take(b'>') && !whole.is_empty()).then_some(("", whole))
        } else {
            self.cursor.take_while(is_name);
            if !self.cursor.take(b'!') {
                self.cursor.at = at + 1;
            }
            let (handle, suffix) = (self.cursor.since(at, self.cursor.at), self.cursor.take_while(is_uri));
            let prefix = match (handle, self.tag_prefixes.get(handle).copied()) {
                ("!", None) => Some("!"),
                ("!!", None) => Some(STANDARD_PREFIX),
                (_, declared) => declared,
            };
            prefix.filter(|_| handle == "!" || !suffix.is_empty()).zip(Some(suffix))
        };
        match parts {
            Some((prefix, suffix)) if self.cursor.word_ends_after(0) => Ok(Tag::of(prefix, suffix)),
            _ => Err(self.error_at(at, "invalid tag; quote this if it is text")),
        }
    }

    /// Reads the directives before a document, and tells whether there were any.
    pub(super) fn directives(&mut self) -> Result<bool> {
        let start = self.cursor.at;
        while self.cursor.is_at_directive() {
            let (at, line) = (self.cursor.at, self.cursor.take_rest_of_line());
            let words = line.split('#').next().unwrap_or_default().split(is_blank).filter(|word| !word.is_empty());
            match words.collect::<Vec<_>>()[..] {
                ["%YAML", "1.1"] => {}
                ["%TAG", handle, prefix] if handle.starts_with('!') && handle.ends_with('!') => {
                    self.tag_prefixes.insert(handle, prefix);
                }
                _ => return Err(self.error_at(at, "the only directives are %YAML 1.1 and %TAG; remove this line")),
            }
            self.cursor.skip_in_block()?;
        }
        Ok(self.cursor.at > start)
    }
}

fn is_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

fn is_uri(character: char) -> bool {
    is_name(character) || ";/?:@&=+$,.!~*'()[]%".contains(character)
}
