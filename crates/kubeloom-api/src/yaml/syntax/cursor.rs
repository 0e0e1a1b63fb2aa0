//! A place in the text, and the ways past what separates nodes: blanks, line breaks and comments.

use super::Result;
use crate::yaml::YamlError;
use crate::yaml::style::is_break;

/// The most characters from the start of a key to its colon, unless a `?` announces it.
const MAX_KEY_LENGTH: usize = 1024;

pub(super) struct Cursor<'a> {
    pub(super) text: &'a str,
    pub(super) at: usize,
    line_start: usize,
    /// Whether a block collection may start here: only indentation, `- `, `? ` or a lone `: ` precede it on the line.
    pub(super) is_in_margin: bool,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0, line_start: 0, is_in_margin: true }
    }

    pub(super) fn rest(&self) -> &'a str {
        self.since(self.at, self.text.len())
    }

    pub(super) fn since(&self, start: usize, end: usize) -> &'a str {
        self.text.get(start..end).unwrap_or_default()
    }

    pub(super) fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// In bytes, from 0. It matters in the margin only, which is ASCII.
    pub(super) fn column(&self) -> usize {
        self.at - self.line_start
    }

    pub(super) fn error(&self, message: impl Into<String>) -> YamlError {
        YamlError::at(self.text, self.at, message)
    }

    pub(super) fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    /// Takes characters up to the first that is not `wanted`, which must hold for no line break.
    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = rest.split_at(rest.find(|character| !wanted(character)).unwrap_or(rest.len())).0;
        self.at += taken.len();
        taken
    }

    pub(super) fn take_blanks(&mut self) -> &'a str {
        self.take_while(is_blank)
    }

    pub(super) fn take_rest_of_line(&mut self) -> &'a str {
        self.take_while(|character| !is_break(character))
    }

    /// Takes a line break, and gives what it stands for in a scalar.
    pub(super) fn take_break(&mut self) -> Option<char> {
        let character = self.rest().chars().next().filter(|&character| is_break(character))?;
        self.at += character.len_utf8();
        (self.line_start, self.is_in_margin) = (self.at, true);
        Some(if character == '\u{85}' { '\n' } else { character })
    }

    /// Whether a blank, a line break or the end comes after `length` more bytes.
    pub(super) fn word_ends_after(&self, length: usize) -> bool {
        let next = self.since(self.at + length, self.text.len()).chars().next();
        next.is_none_or(|character| is_blank(character) || is_break(character))
    }

    /// Whether `sign` is next, as a word of its own.
    pub(super) fn is_at_indicator(&self, sign: u8) -> bool {
        self.peek() == Some(sign) && self.word_ends_after(1)
    }

    /// Whether at most a comment is left of the line.
    pub(super) fn is_at_line_end(&self) -> bool {
        self.rest().chars().next().is_none_or(|character| character == '#' || is_break(character))
    }

    fn is_at(&self, marker: &str) -> bool {
        self.column() == 0 && self.rest().starts_with(marker) && self.word_ends_after(marker.len())
    }

    pub(super) fn is_at_marker(&self) -> bool {
        self.is_at("---") || self.is_at("...")
    }

    pub(super) fn take_marker(&mut self, marker: &str) -> bool {
        let is_next = self.is_at(marker);
        if is_next {
            (self.at, self.is_in_margin) = (self.at + marker.len(), false);
        }
        is_next
    }

    pub(super) fn is_at_directive(&self) -> bool {
        self.column() == 0 && self.peek() == Some(b'%')
    }

    pub(super) fn is_at_document_end(&self) -> bool {
        self.peek().is_none() || self.is_at_marker() || self.is_at_directive()
    }

    /// Refuses the colon that is next, if what began at `start` cannot be its key.
    pub(super) fn check_key(&self, start: usize) -> Result<()> {
        if start < self.line_start {
            let message = "a key must be on one line with its colon; check the indentation, or quote the text";
            Err(self.no_break_space_since(start).unwrap_or_else(|| self.error(message)))
        } else if self.since(start, self.at).chars().count() > MAX_KEY_LENGTH {
            Err(self.error(format!("a key of more than {MAX_KEY_LENGTH} characters needs a ? before it")))
        } else {
            Ok(())
        }
    }

    /// The likely cause of a faulty key in text that was copied from a web page, and one that nobody can see.
    pub(super) fn no_break_space_since(&self, start: usize) -> Option<YamlError> {
        let at = start + self.since(start, self.at).find('\u{a0}')?;
        Some(YamlError::at(self.text, at, "this is a no-break space (U+00A0); replace it with a space"))
    }

    /// Moves to the next thing that means something, outside brackets.
    pub(super) fn skip_in_block(&mut self) -> Result<()> {
        loop {
            self.take_while(|character| character == ' ');
            if self.is_in_margin && self.peek() == Some(b'\t') {
                return Err(self.tab_error());
            }
            if !self.skip_line_end() {
                return Ok(());
            }
        }
    }

    /// Moves to the next thing that means something, within brackets.
    pub(super) fn skip_in_flow(&mut self) {
        while self.skip_line_end() {}
    }

    /// Skips blanks and a comment, which needs no blank before it. Tells whether a new line has begun.
    pub(super) fn skip_line_end(&mut self) -> bool {
        self.take_blanks();
        if self.peek() == Some(b'#') {
            self.take_rest_of_line();
        }
        self.take_break().is_some()
    }

    pub(super) fn tab_error(&self) -> YamlError {
        self.error("a tab cannot indent; use spaces")
    }
}

pub(super) fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t')
}
