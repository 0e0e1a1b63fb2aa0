//! Nodes that need no line of their own: collections in brackets, aliases, and quoted and plain scalars.

use super::{Content, Node, Parser, Properties, Result};

/// Where a node stands.
#[derive(Clone, Copy)]
pub(super) struct Context {
    /// The first column that lies inside the enclosing block collection.
    pub(super) indent: usize,
    /// Whether it is within brackets.
    pub(super) is_flow: bool,
}

impl Context {
    pub(super) fn block(indent: usize) -> Self {
        Self { indent, is_flow: false }
    }
}

impl<'a> Parser<'a> {
    /// Reads the rest of the node that began at `at` with `properties`. If it has some, the rest may be omitted.
    pub(super) fn inline_node(&mut self, at: usize, properties: Properties, context: Context) -> Result<Node<'a>> {
        let within = Context { is_flow: true, ..context };
        self.cursor.is_in_margin = false;
        let node = match self.cursor.peek() {
            _ if self.cursor.is_at_marker() => Node::omitted(at),
            Some(b'[') => self.collection(at, |parser| parser.flow_sequence(within))?,
            Some(b'{') => self.collection(at, |parser| parser.flow_mapping(within))?,
            Some(b'*') => Node::new(at, self.alias()?),
            Some(quote @ (b'"' | b'\'')) => Node::new(at, Content::Text(self.cursor.quoted(quote)?)),
            _ if self.cursor.is_at_plain(context) => Node::new(at, Content::Plain(self.cursor.plain(context)?)),
            _ if properties != Properties::default() => Node::omitted(at),
            Some(sign) => {
                let message = format!("{} cannot start a value here; quote it if it is text", char::from(sign));
                return Err(self.cursor.error(message));
            }
            None => Node::omitted(at),
        };
        self.with(properties, Node { end: self.cursor.at, ..node })
    }

    fn flow_sequence(&mut self, context: Context) -> Result<Content<'a>> {
        let items = self.flow_entries(b']', |parser| {
            let at = parser.cursor.at;
            match parser.flow_entry(context)? {
                (key, Some(value)) => parser.collection(at, |_| Ok(Content::Mapping(vec![(key, value)]))),
                (item, None) => Ok(item),
            }
        });
        items.map(Content::Sequence)
    }

    fn flow_mapping(&mut self, context: Context) -> Result<Content<'a>> {
        let entries = self.flow_entries(b'}', |parser| {
            let (key, value) = parser.flow_entry(context)?;
            Ok((key, value.unwrap_or_else(|| Node::omitted(parser.cursor.at))))
        });
        entries.map(Content::Mapping)
    }

    /// Reads from an opening bracket to the `closing` one.
    fn flow_entries<T>(&mut self, closing: u8, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let (opening, mut entries, mut is_separated) = (self.cursor.at, Vec::new(), true);
        self.cursor.at += 1;
        loop {
            self.cursor.skip_in_flow();
            if self.cursor.take(closing) {
                self.cursor.is_in_margin = false;
                return Ok(entries);
            } else if self.cursor.is_at_document_end() {
                return Err(self.error_at(opening, format!("no {} closes this bracket", char::from(closing))));
            } else if !is_separated {
                let closing = char::from(closing);
                return Err(self
                    .cursor
                    .error(format!("expected a comma or {closing}; quote text that has , ? [ ] {{ }}")));
            }
            entries.push(read(self)?);
            self.cursor.skip_in_flow();
            is_separated = self.cursor.take(b',');
        }
    }

    /// A node, and the value if that node is a key. Neither `?` nor `:` needs a blank after it here.
    fn flow_entry(&mut self, context: Context) -> Result<(Node<'a>, Option<Node<'a>>)> {
        let (at, is_explicit) = (self.cursor.at, self.cursor.take(b'?'));
        self.cursor.skip_in_flow();
        let key = self.flow_node(context)?;
        self.cursor.skip_in_flow();
        if self.cursor.peek() != Some(b':') {
            return Ok((key, is_explicit.then(|| Node::omitted(self.cursor.at))));
        } else if !is_explicit {
            self.cursor.check_key(at)?;
        }
        self.cursor.at += 1;
        self.cursor.skip_in_flow();
        let is_omitted = matches!(self.cursor.peek(), Some(b',' | b']' | b'}'));
        Ok((key, Some(if is_omitted { Node::omitted(self.cursor.at) } else { self.flow_node(context)? })))
    }

    fn flow_node(&mut self, context: Context) -> Result<Node<'a>> {
        let (at, properties) = (self.cursor.at, self.properties(context)?);
        self.inline_node(at, properties, context)
    }
}
