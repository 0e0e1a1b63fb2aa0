//! JSON as kubectl prints it.

use kubeloom_api::go;
use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::PrettyFormatter;

use crate::error::Result;

/// Indented by four, with a final newline.
pub fn pretty(value: &impl Serialize) -> Result<String> {
    let mut bytes = Vec::new();
    value.serialize(&mut Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(b"    ")))?;
    Ok(go::escaped(&String::from_utf8_lossy(&bytes)) + "\n")
}
