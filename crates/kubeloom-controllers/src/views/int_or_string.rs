//! A field that holds a number or a text.

use compact_str::CompactString;
use serde::Deserialize;

/// A port's number or name; a count or a percentage.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged)]
pub enum IntOrString {
    Int(i64),
    String(CompactString),
}
