//! The parser's place among the tokens, and the words for a token that it did not expect.

use super::lexer::{Class, Token};

/// What ends the parse: the byte that it points at, if any, and the message.
pub struct SyntaxError(pub Option<usize>, pub String);

pub struct Tokens<'s> {
    tokens: Vec<Token<'s>>,
    next: usize,
    end: Token<'s>,
}

pub const END: &str = "<EOF>";

impl Token<'_> {
    pub fn is(&self, symbol: &str) -> bool {
        matches!(self.class, Class::Symbol | Class::End) && self.text == symbol
    }

    pub fn starts_operand(&self) -> bool {
        match self.class {
            Class::Symbol => matches!(self.text, "[" | "{" | "(" | "." | "-" | "!" | "true" | "false" | "null"),
            Class::Quoted | Class::End => false,
            _ => true,
        }
    }

    pub fn refuse(&self, message: impl std::fmt::Display) -> SyntaxError {
        SyntaxError(Some(self.at), format!("Syntax error: {message}"))
    }
}

impl<'s> Tokens<'s> {
    pub fn new(tokens: Vec<Token<'s>>, length: usize) -> Self {
        Self { tokens, next: 0, end: Token { class: Class::End, text: END, at: length } }
    }

    pub fn peek(&self, ahead: usize) -> Token<'s> {
        self.tokens.get(self.next + ahead).copied().unwrap_or(self.end)
    }

    pub fn advance(&mut self) -> Token<'s> {
        let token = self.peek(0);
        self.next += 1;
        token
    }

    /// Takes the next token if it is `symbol`, and gives its place.
    pub fn take(&mut self, symbol: &str) -> Option<usize> {
        self.peek(0).is(symbol).then(|| self.advance().at)
    }

    /// Takes `symbol`. It is called missing if the token in its place `could_follow` it.
    pub fn expect(&mut self, symbol: &str, could_follow: impl Fn(Token<'_>) -> bool) -> Result<(), SyntaxError> {
        let (found, wanted) = (self.peek(0), if symbol == END { END.to_owned() } else { format!("'{symbol}'") });
        match self.take(symbol) {
            Some(_) => Ok(()),
            None if !self.peek(1).is(symbol) && could_follow(found) => {
                Err(found.refuse(format_args!("missing {wanted} at '{}'", found.text)))
            }
            None => Err(self.unexpected(&wanted, self.peek(1).is(symbol))),
        }
    }

    /// Requires the start of an operand, or one of `others`.
    pub fn expect_operand(&self, others: &[&str]) -> Result<(), SyntaxError> {
        let fits = |token: Token<'_>| token.starts_operand() || others.iter().any(|other| token.is(other));
        if fits(self.peek(0)) {
            return Ok(());
        }
        let symbols = ["[", "]", "{", "}", "(", ")", ".", ",", "-", "!", "?", "true", "false", "null"];
        let symbols = symbols.iter().filter(|text| fits(Token { class: Class::Symbol, text, at: 0 }));
        let symbols: String = symbols.map(|symbol| format!("'{symbol}', ")).collect();
        let wanted = format!("{{{symbols}NUM_FLOAT, NUM_INT, NUM_UINT, STRING, BYTES, IDENTIFIER}}");
        Err(self.unexpected(&wanted, fits(self.peek(1))))
    }

    pub fn unexpected(&self, wanted: &str, is_extra: bool) -> SyntaxError {
        let (found, fault) = (self.peek(0), if is_extra { "extraneous" } else { "mismatched" });
        found.refuse(format_args!("{fault} input '{}' expecting {wanted}", found.text))
    }

    /// The next token cannot come after `before`.
    pub fn no_alternative(&self, before: &str) -> SyntaxError {
        let found = self.peek(0);
        let text = if found.is(END) { "" } else { found.text };
        found.refuse(format_args!("no viable alternative at input '{before}{text}'"))
    }
}
