//! Flags whose value is a list.

use crate::flags::List;

/// `KEY=VALUE`, or `KEY-` for a removal.
pub type Assignment = (String, Option<String>);

pub fn assignments(text: &str) -> Result<Vec<Assignment>, String> {
    text.parse::<List>()?.items().iter().map(|word| assignment(word)).collect()
}

pub fn assignment(text: &str) -> Result<Assignment, String> {
    match (text.split_once('='), text.strip_suffix('-')) {
        (Some((key, value)), _) if !key.is_empty() => Ok((key.into(), Some(value.into()))),
        (None, Some(key)) if !key.is_empty() => Ok((key.into(), None)),
        _ => Err("expected KEY=VALUE, or KEY- to remove one".into()),
    }
}
