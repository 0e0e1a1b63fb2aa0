//! Collections that are laid out by indentation.
//!
//! Throughout, `indent` is the first column that lies inside the enclosing block collection.

use super::flow::Context;
use super::{Content, Node, Parser, Properties, Result};

impl<'a> Parser<'a> {
    /// Reads a node, which may be omitted. In a mapping, a sequence's dashes may stand level with the keys.
    pub(super) fn block_node(&mut self, indent: usize, is_in_mapping: bool) -> Result<Node<'a>> {
        let omitted_at = self.cursor.at;
        // Those that end a line. The ones before a key on its line are the key's own.
        let mut above = Properties::default();
        let node = loop {
            self.cursor.skip_in_block()?;
            let (at, column, is_in_margin) = (self.cursor.at, self.cursor.column(), self.cursor.is_in_margin);
            let is_item = self.cursor.is_at_indicator(b'-');
            let may_be_level = is_item && is_in_mapping || matches!(self.cursor.peek(), Some(b'|' | b'>'));
            if self.cursor.is_at_document_end() || column + usize::from(may_be_level) < indent {
                break Node::omitted(omitted_at);
            } else if is_in_margin && is_item {
                break self.collection(at, |parser| parser.block_sequence(column))?;
            } else if is_in_margin && self.cursor.is_at_indicator(b'?') {
                break self.collection(at, |parser| parser.block_mapping(column, None))?;
            }
            let own = self.properties(Context::block(indent))?;
            if self.cursor.is_at_line_end() {
                above = self.joined(above, own, at)?;
                continue;
            } else if matches!(self.cursor.peek(), Some(b'|' | b'>')) {
                let text = self.cursor.block_scalar(indent)?;
                break self.with(own, Node { end: self.cursor.at, ..Node::new(at, Content::Text(text)) })?;
            }
            let node = self.inline_node(at, own, Context::block(indent))?;
            if !self.is_at_block_colon() {
                break node;
            }
            self.cursor.check_key(at)?;
            if !is_in_margin {
                return Err(self.cursor.error("a mapping cannot start here; quote the text, or start a new line"));
            }
            break self.collection(at, |parser| parser.block_mapping(column, Some(node)))?;
        };
        self.with(above, node)
    }

    fn block_sequence(&mut self, column: usize) -> Result<Content<'a>> {
        let mut items = Vec::new();
        loop {
            self.cursor.at += 1;
            items.push(self.block_node(column + 1, false)?);
            if !self.has_next_entry(column)? || !self.cursor.is_at_indicator(b'-') {
                return Ok(Content::Sequence(items));
            }
        }
    }

    /// If the `first` key has been read, the cursor is at its colon.
    fn block_mapping(&mut self, column: usize, mut first: Option<Node<'a>>) -> Result<Content<'a>> {
        let mut entries = Vec::new();
        loop {
            entries.push(match first.take() {
                None if self.cursor.is_at_indicator(b'?') => self.explicit_entry(column)?,
                key => {
                    let key = key.map_or_else(|| self.block_key(column), Ok)?;
                    self.cursor.at += 1;
                    (key, self.block_node(column + 1, true)?)
                }
            });
            if !self.has_next_entry(column)? {
                return Ok(Content::Mapping(entries));
            }
        }
    }

    /// Reads up to the colon.
    fn block_key(&mut self, column: usize) -> Result<Node<'a>> {
        let (at, context) = (self.cursor.at, Context::block(column + 1));
        if self.cursor.is_at_indicator(b'-') {
            return Err(self.cursor.error("expected a key, not an item of a list; check the indentation"));
        }
        let properties = self.properties(context)?;
        let key = self.inline_node(at, properties, context)?;
        if !self.is_at_block_colon() {
            let cause = self.cursor.no_break_space_since(at);
            return Err(cause.unwrap_or_else(|| self.error_at(at, "expected a key, followed by a colon and a space")));
        }
        self.cursor.check_key(at)?;
        Ok(key)
    }

    /// `? key`, and perhaps `: value` below it.
    fn explicit_entry(&mut self, column: usize) -> Result<(Node<'a>, Node<'a>)> {
        self.cursor.at += 1;
        let key = self.block_node(column + 1, true)?;
        if !self.has_next_entry(column)? || !self.cursor.is_at_indicator(b':') {
            // The cursor has moved on to what follows the entry.
            let end = self.cursor.text.get(..key.end).unwrap_or_default().trim_ascii_end().len();
            return Ok((key, Node::omitted(end)));
        }
        self.cursor.at += 1;
        Ok((key, self.block_node(column + 1, true)?))
    }

    /// Whether a colon follows on the line where a node has ended.
    fn is_at_block_colon(&mut self) -> bool {
        !self.cursor.is_in_margin && {
            self.cursor.take_blanks();
            self.cursor.is_at_indicator(b':')
        }
    }

    /// Moves on from an entry of the collection at `column`, and tells whether what follows is level with it.
    fn has_next_entry(&mut self, column: usize) -> Result<bool> {
        self.cursor.skip_in_block()?;
        if self.cursor.is_at_document_end() {
            Ok(false)
        } else if !self.cursor.is_in_margin {
            Err(self.cursor.error("expected the end of the line; quote the whole value if this is part of it"))
        } else if self.cursor.column() > column {
            Err(self.cursor.error("this is level with no key or item above it; check the indentation"))
        } else {
            Ok(self.cursor.column() == column)
        }
    }
}
