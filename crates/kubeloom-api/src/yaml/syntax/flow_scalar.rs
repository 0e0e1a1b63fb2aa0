//! Plain and quoted scalars, whose lines are folded into one.

use std::borrow::Cow;

use super::Result;
use super::cursor::{Cursor, is_blank};
use super::flow::Context;
use crate::yaml::YamlError;
use crate::yaml::style::{ESCAPES, is_break};

impl<'a> Cursor<'a> {
    pub(super) fn is_at_plain(&self, context: Context) -> bool {
        match self.peek() {
            Some(b'?' | b':') if context.is_flow => false,
            Some(b'-' | b'?' | b':') => !self.word_ends_after(1),
            Some(first) => !b",[]{}#&*!|>'\"%@`".contains(&first) && !self.word_ends_after(0),
            None => false,
        }
    }

    /// To find its end, this moves on to whatever follows the scalar, which may be on a later line.
    pub(super) fn plain(&mut self, context: Context) -> Result<Cow<'a, str>> {
        let mut text = Cow::Borrowed(self.plain_line(context));
        while let Some(first) = self.take_break() {
            let gap = self.gap(Some(first), context.indent)?;
            let is_outside = !context.is_flow && self.column() < context.indent;
            if is_outside || self.is_at_marker() || self.peek() == Some(b'#') {
                break;
            }
            let line = self.plain_line(context);
            if line.is_empty() {
                break;
            }
            text.to_mut().extend([&gap, line]);
            self.is_in_margin = false;
        }
        Ok(text)
    }

    /// Only a blank makes a colon end it, so `[host:, port]` holds `host:`.
    fn plain_line(&mut self, context: Context) -> &'a str {
        let (start, mut follows_blank) = (self.at, false);
        for character in self.rest().chars() {
            match character {
                ':' if self.word_ends_after(1) => break,
                '#' if follows_blank => break,
                ',' | '?' | '[' | ']' | '{' | '}' if context.is_flow => break,
                _ if is_break(character) => break,
                _ => (self.at, follows_blank) = (self.at + character.len_utf8(), is_blank(character)),
            }
        }
        self.since(start, self.at).trim_end_matches(is_blank)
    }

    /// Unlike a plain scalar's, its further lines need no indentation.
    pub(super) fn quoted(&mut self, quote: u8) -> Result<String> {
        let (opening, mut text) = (self.at, String::new());
        let is_special = |it| it == char::from(quote) || quote == b'"' && it == '\\' || is_break(it);
        self.at += 1;
        while self.peek().is_some() && !self.is_at_marker() {
            let run = self.take_while(|character| !is_special(character));
            if let Some(first) = self.take_break() {
                text.extend([run.trim_end_matches(is_blank), &self.gap(Some(first), 0)?]);
                continue;
            }
            text.push_str(run);
            if self.take(b'\\') {
                match self.take_break() {
                    Some(_) => text.push_str(&self.gap(None, 0)?),
                    None => text.push(self.escape()?),
                }
            } else if self.take(quote) {
                if quote == b'"' || !self.take(quote) {
                    self.is_in_margin = false;
                    return Ok(text);
                }
                text.push('\'');
            }
        }
        Err(YamlError::at(self.text, opening, format!("no {} closes this quote", char::from(quote))))
    }

    /// Reads what follows a backslash.
    fn escape(&mut self) -> Result<char> {
        let (length, character) = match self.peek().map(char::from) {
            Some('x') => (3, self.code_point(2)),
            Some('u') => (5, self.code_point(4)),
            Some('U') => (9, self.code_point(8)),
            Some(itself @ (' ' | '\t' | '\'')) => (1, Some(itself)),
            name => (1, ESCAPES.iter().find(|(_, known)| Some(*known) == name).map(|(character, _)| *character)),
        };
        let character =
            character.ok_or_else(|| self.error("invalid escape; double the backslash, or use single quotes"))?;
        self.at += length;
        Ok(character)
    }

    fn code_point(&self, digits: usize) -> Option<char> {
        let digits = self.rest().get(1..=digits).filter(|digits| !digits.starts_with('+'))?;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }

    /// Skips empty lines and indentation after the `first` break, which is absent if it was escaped. Gives what they
    /// stand for: a lone line feed is a space, and the first of several breaks is dropped if it is a line feed.
    fn gap(&mut self, first: Option<char>, indent: usize) -> Result<Cow<'static, str>> {
        let mut breaks = String::from_iter(first.filter(|first| *first != '\n'));
        loop {
            self.take_while(|character| character == ' ');
            if self.peek() == Some(b'\t') && self.column() < indent {
                return Err(self.tab_error());
            }
            self.take_blanks();
            match self.take_break() {
                Some(next) => breaks.push(next),
                None if breaks.is_empty() && first.is_some() => return Ok(" ".into()),
                None => return Ok(breaks.into()),
            }
        }
    }
}
