//! Flags whose value is a list.

use regex::Regex;

/// `KEY=VALUE`, or `KEY-` for a removal.
pub type Assignment = (String, Option<String>);

/// One row of CSV, so that a value with a comma can be quoted.
pub fn words(text: &str) -> Result<Vec<String>, String> {
    // The reader would take a stray quote, and so split `{"a":1,"b":2}` without a word.
    let row = Regex::new(r#"^(?:(?:"(?:[^"]|"")*"|[^",]*)(?:,|$))*$"#).map_err(|error| error.to_string())?;
    if !row.is_match(text) {
        return Err("put an item that has a quote in double quotes, and double those within it".into());
    }
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.has_headers(false).terminator(csv::Terminator::Any(0)).from_reader(text.as_bytes());
    let row = reader.into_records().next().transpose().map_err(|error| error.to_string())?;
    Ok(row.iter().flatten().map(String::from).collect())
}

pub fn assignments(text: &str) -> Result<Vec<Assignment>, String> {
    words(text)?.iter().map(|word| assignment(word)).collect()
}

pub fn assignment(text: &str) -> Result<Assignment, String> {
    match (text.split_once('='), text.strip_suffix('-')) {
        (Some((key, value)), _) if !key.is_empty() => Ok((key.into(), Some(value.into()))),
        (None, Some(key)) if !key.is_empty() => Ok((key.into(), None)),
        _ => Err("expected KEY=VALUE, or KEY- to remove one".into()),
    }
}
