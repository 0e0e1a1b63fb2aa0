//! The value of a flag that takes several items at once.

use std::str::FromStr;

use regex::Regex;

/// One row of CSV, so that an item with a comma can be quoted. An empty text, as an unset shell variable leaves it, has
/// no items.
#[derive(Clone)]
pub struct List(Vec<String>);

impl List {
    /// The items of all the uses of a flag.
    pub fn join(lists: &[Self]) -> Vec<String> {
        lists.iter().flat_map(|list| list.0.clone()).collect()
    }

    pub fn items(&self) -> &[String] {
        &self.0
    }
}

impl FromStr for List {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.contains('"') {
            return Ok(Self(text.split(',').filter(|_| !text.is_empty()).map(String::from).collect()));
        }
        // The reader would take a stray quote, and so split `{"a":1,"b":2}` without a word.
        let row = Regex::new(r#"^(?:(?:"(?:[^"]|"")*"|[^",]*)(?:,|$))*$"#).map_err(|error| error.to_string())?;
        if !row.is_match(text) {
            return Err("put an item that has a quote in double quotes, and double those within it".into());
        }
        let mut reader = csv::ReaderBuilder::new();
        let reader = reader.has_headers(false).terminator(csv::Terminator::Any(0)).from_reader(text.as_bytes());
        let row = reader.into_records().next().transpose().map_err(|error| error.to_string())?;
        Ok(Self(row.iter().flatten().map(String::from).collect()))
    }
}
