//! From source to a tree.
//!
//! Syntax errors have upstream's words. But upstream goes on after one and may report more, where this parser stops.

mod lexer;
mod literals;
mod macros;
mod parser;
mod tokens;

use crate::issues::Issues;
use crate::tree::Expr;

/// In characters.
const MAX_LENGTH: usize = 100_000;

/// The tree of `source`, unless `issues` has gained the reason why there is none.
pub fn parse(source: &str, has_bind: bool, issues: &mut Issues) -> Option<Expr> {
    let length = source.chars().count();
    if length > MAX_LENGTH {
        issues.report(None, format!("expression code point size exceeds limit: size: {length}, limit {MAX_LENGTH}"));
        return None;
    }
    let tokens = tokens::Tokens::new(lexer::tokens(source, issues), source.len());
    parser::parse(tokens, has_bind, issues).filter(|_| issues.count() == 0)
}
