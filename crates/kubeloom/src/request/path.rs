//! The pieces of a path to a resource.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{Error, ErrorKind, Result};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');

pub(crate) fn version_path(group: &str, version: &str) -> Result<String> {
    let root = if group.is_empty() { "/api".into() } else { format!("/apis{}", segment("API group", group)?) };
    Ok(root + &segment("API version", version)?)
}

/// A slash and `text`, escaped. The server unescapes before it routes, so text that would then address something else
/// is refused: an empty name, for one, would turn the deletion of an object into that of its whole collection.
pub(crate) fn segment(role: &str, text: &str) -> Result<String> {
    let problem = match text {
        "" => Some("may not be empty".into()),
        _ => kubeloom_api::names::path_segment(text).into_iter().next(),
    };
    match problem {
        Some(problem) => Err(Error::new(ErrorKind::Invalid, format!("invalid {role} {text:?}: {problem}"))),
        None => Ok(format!("/{}", utf8_percent_encode(text, ESCAPED))),
    }
}
