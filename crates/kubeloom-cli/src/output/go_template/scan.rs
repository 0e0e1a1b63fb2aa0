//! From a template's source to tokens. Comments and trimmed space end here.

use super::value::Value;
use super::{Fault, literal};

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

pub struct Token<'a> {
    pub at: usize,
    /// Whether space comes before it, which tells `.a .b` from `.a.b`.
    pub is_spaced: bool,
    pub kind: Kind<'a>,
}

#[derive(Clone)]
pub enum Kind<'a> {
    Text(&'a str),
    /// A delimiter, a sign, a keyword or a function's name.
    Word(&'a str),
    Field(&'a str),
    Variable(&'a str),
    Constant(Value<'static>),
}

pub fn tokens(source: &str) -> Result<Vec<Token<'_>>, Fault> {
    let mut scanner = Scanner { length: source.len(), rest: source, tokens: Vec::new() };
    while let Some((text, action)) = scanner.rest.split_once("{{") {
        let trimmed = action.strip_prefix('-').and_then(|rest| rest.strip_prefix(SPACE));
        scanner.push(Kind::Text(if trimmed.is_some() { text.trim_end_matches(SPACE) } else { text }), false);
        scanner.rest = trimmed.unwrap_or(action);
        if scanner.rest.starts_with("/*") { scanner.comment() } else { scanner.action() }?;
    }
    scanner.push(Kind::Text(scanner.rest), false);
    Ok(scanner.tokens)
}

struct Scanner<'a> {
    length: usize,
    rest: &'a str,
    tokens: Vec<Token<'a>>,
}

impl<'a> Scanner<'a> {
    fn comment(&mut self) -> Result<(), Fault> {
        let unclosed = self.fault("a comment must end with */}}");
        match self.rest.get(2..).and_then(|rest| rest.split_once("*/")).and_then(|(_, rest)| after_action(rest)) {
            Some(rest) => self.rest = rest,
            None => return Err(unclosed),
        }
        Ok(())
    }

    fn action(&mut self) -> Result<(), Fault> {
        self.push(Kind::Word("{{"), false);
        let mut is_spaced = false;
        loop {
            if let Some(rest) = after_action(self.rest) {
                self.push(Kind::Word("}}"), is_spaced);
                self.rest = rest;
                return Ok(());
            }
            let space = self.rest.strip_prefix(SPACE);
            self.rest = match space {
                Some(rest) => rest,
                None => {
                    let (kind, rest) = token(self.rest).map_err(|message| self.fault(message))?;
                    self.push(kind, is_spaced);
                    rest
                }
            };
            is_spaced = space.is_some();
        }
    }

    fn push(&mut self, kind: Kind<'a>, is_spaced: bool) {
        self.tokens.push(Token { at: self.length - self.rest.len(), is_spaced, kind });
    }

    fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.length - self.rest.len(), message)
    }
}

/// What follows the closing delimiter, if `text` starts with one.
fn after_action(text: &str) -> Option<&str> {
    text.strip_prefix("}}").or_else(|| Some(text.strip_prefix(SPACE)?.strip_prefix("-}}")?.trim_start_matches(SPACE)))
}

/// The token that starts `text`, and the rest.
fn token(text: &str) -> Result<(Kind<'_>, &str), String> {
    let mut letters = text.chars();
    let first = letters.next().ok_or("the action is not closed with }}")?;
    let after = letters.as_str();
    let (name, rest) = after.split_at(after.find(|it| !is_in_name(it)).unwrap_or(after.len()));
    let constant = |(value, rest)| (Kind::Constant(value), rest);
    let word =
        |length| text.split_at_checked(length).map_or((Kind::Word(text), ""), |(it, rest)| (Kind::Word(it), rest));
    Ok(match first {
        '"' | '`' | '\'' => constant(literal::quoted(first, after)?),
        '+' | '-' | '0'..='9' => constant(literal::number(text)?),
        '.' if name.starts_with(|it: char| it.is_ascii_digit()) => constant(literal::number(text)?),
        '.' if !name.is_empty() => (Kind::Field(name), rest),
        '$' => (Kind::Variable(name), rest),
        '.' | '|' | '(' | ')' | ',' | '=' => word(1),
        ':' if after.starts_with('=') => word(2),
        _ if is_in_name(first) => word(text.len() - rest.len()),
        _ => return Err(format!("unexpected {first:?}")),
    })
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}
