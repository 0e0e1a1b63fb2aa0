//! Go's `text/template`, over JSON, with the two functions that kubectl adds.
//!
//! Strings are bytes, as in Go, so that `base64decode` can print a key store. Complex numbers are left out.

mod execute;
mod functions;
mod literal;
mod parse;
mod printf;
mod scan;
mod tree;
mod value;

use crate::error::{Error, Result};

/// The name by which a template can call or define the outermost one.
const MAIN: &str = "output";

/// The most that a template may print or put in one string, so that one which doubles a string in a loop fails.
const MAX_MIB: usize = 256;

pub struct Template {
    source: String,
    definitions: tree::Definitions,
    is_strict: bool,
}

/// What is wrong, and at which byte of the source.
struct Fault {
    at: usize,
    message: String,
}

impl Template {
    /// If it `is_strict`, a key that is absent is an error.
    pub fn parse(source: &str, is_strict: bool) -> Result<Self> {
        let definitions = scan::tokens(source).and_then(parse::definitions).map_err(|fault| fault.locate(source))?;
        Ok(Self { source: source.into(), definitions, is_strict })
    }

    pub fn execute(&self, object: &serde_json::Value) -> Result<Vec<u8>> {
        execute::run(&self.definitions, object.into(), self.is_strict).map_err(|fault| fault.locate(&self.source))
    }
}

impl Fault {
    fn new(at: usize, message: impl Into<String>) -> Self {
        Self { at, message: message.into() }
    }

    fn locate(self, source: &str) -> Error {
        let before = source.get(..self.at).unwrap_or(source);
        let column = before.chars().rev().take_while(|letter| *letter != '\n').count() + 1;
        Error::usage(format!("template, line {}, column {column}: {}", before.split('\n').count(), self.message))
    }
}

fn within_limit(bytes: &[u8]) -> std::result::Result<(), String> {
    if bytes.len() > MAX_MIB << 20 { Err(format!("the text is past the limit of {MAX_MIB} MiB")) } else { Ok(()) }
}
