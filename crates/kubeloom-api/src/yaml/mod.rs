//! Manifests, read and written as kubectl does: YAML 1.1 documents between `---` lines, or a stream of JSON values.
//!
//! Where kubectl would stop reading and drop the rest, a text is refused. YAML may nest 120 levels deep,
//! and the anchors and aliases of one text may copy 8 MiB.

mod edit;
mod locate;
mod reader;
mod repeated;
mod scalar;
mod style;
mod syntax;
mod timestamp;
mod writer;

use std::borrow::Cow;

use serde_json::Value;

pub use edit::edit;
pub use repeated::repeated_keys;
pub use writer::write;

const BOM: char = '\u{feff}';

/// One document of a manifest.
#[derive(Clone, Debug)]
pub struct Document {
    /// What it holds.
    pub value: Value,
    /// The line on which its content starts, from 1.
    pub line: usize,
    source: Box<str>,
    lines_before: usize,
}

/// Why a text could not be read, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
#[non_exhaustive]
pub struct YamlError {
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1.
    pub column: usize,
    /// What is wrong there.
    pub message: String,
}

/// Reads every document that is not empty.
///
/// ```
/// let documents = kubeloom_api::yaml::documents("# nothing\n---\nkind: Pod\nmode: 0644\nready: yes\n")?;
/// assert_eq!(documents[0].value, serde_json::json!({"kind": "Pod", "mode": 420, "ready": true}));
/// assert_eq!(documents[0].line_of("mode"), 4);
/// # Ok::<(), kubeloom_api::yaml::YamlError>(())
/// ```
pub fn documents(text: &str) -> Result<Vec<Document>, YamlError> {
    // kubectl takes one CR off each line before it parses, so CR CR LF is a single break. It ends the last line too.
    let mut text = with_line_feeds(&text.trim_start_matches(BOM).replace("\r\n", "\n")).into_owned();
    if !text.ends_with('\n') {
        text.push('\n');
    }
    let mut stream = Stream { rest: &text, lines_before: 0, documents: Vec::new() };
    if stream.rest.trim_start().starts_with('{') {
        stream.read_json()?;
    }
    stream.read_yaml()?;
    Ok(stream.documents)
}

/// Reads a text that holds one document, such as a request's body or a kubeconfig. An empty text is null.
pub fn parse(text: &str) -> Result<Value, YamlError> {
    let text = text.trim_start_matches(BOM);
    if text.trim_start().starts_with('{')
        && let Ok(value) = serde_json::from_str(text)
    {
        return Ok(scalar::with_whole_numbers(value));
    }
    Ok(reader::only_document(&with_line_feeds(text), &mut 0)?.0)
}

/// Like [`parse`], but drops what follows the first document's root without a word, as kubectl does. It is for a
/// caller that must know just what kubectl makes of a faulty text.
pub fn parse_first(text: &str) -> Result<Value, YamlError> {
    reader::first_document(&with_line_feeds(text.trim_start_matches(BOM)))
}

/// CR LF and a lone CR mean LF wherever they stand, even in quotes.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// The line of an offset, as an editor counts: NEL and Unicode's separators start none.
fn line_at(text: &str, at: usize) -> usize {
    text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1
}

impl Document {
    /// The line of the field at `path`, such as `spec.containers[0].image`. For a field that is not written out,
    /// it is the line of the nearest one that encloses it.
    pub fn line_of(&self, path: &str) -> usize {
        locate::line_of(&self.source, path).map_or(self.line, |line| self.lines_before + line)
    }
}

struct Stream<'a> {
    rest: &'a str,
    lines_before: usize,
    documents: Vec<Document>,
}

impl Stream<'_> {
    /// Reads JSON values. A fault in the first or second leaves the rest to be read as YAML, which looks alike.
    fn read_json(&mut self) -> Result<(), YamlError> {
        loop {
            let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
            match values.next() {
                Some(Ok(value)) => {
                    let blank_lines =
                        self.rest.bytes().take_while(u8::is_ascii_whitespace).filter(|&byte| byte == b'\n');
                    self.accept(scalar::with_whole_numbers(value), blank_lines.count() + 1, values.byte_offset());
                }
                Some(Err(error)) if self.documents.len() > 1 => {
                    let (line, column, message) = (error.line(), error.column(), error.to_string());
                    let message = message.trim_end_matches(&format!(" at line {line} column {column}")).to_owned();
                    return Err(YamlError { line, column, message }.after(self.lines_before));
                }
                Some(Err(_)) => {
                    self.rest = self.rest.trim_start_matches([' ', '\t']);
                    return Ok(());
                }
                None => {
                    self.rest = "";
                    return Ok(());
                }
            }
        }
    }

    /// kubectl cuts the text at `---` lines before it parses, so such a line may carry nothing but a comment.
    fn read_yaml(&mut self) -> Result<(), YamlError> {
        let mut copied = 0;
        while !self.rest.is_empty() {
            // Files that were joined keep their marks.
            self.rest = self.rest.trim_start_matches(BOM);
            let mut lines = self.rest.split_inclusive('\n');
            let length = lines.clone().take_while(|line| !line.starts_with("---")).map(str::len).sum();
            let (value, at) = reader::only_document(self.rest.split_at(length).0, &mut copied)
                .map_err(|error| error.after(self.lines_before))?;
            self.accept(value, line_at(self.rest, at), length);

            let separator = lines.find(|line| line.starts_with("---")).unwrap_or_default();
            let trailer = separator.get(3..).unwrap_or_default().trim();
            if !trailer.is_empty() && !trailer.starts_with('#') {
                let message = format!("invalid document separator: move {trailer:?} to a line of its own");
                return Err(YamlError { line: self.lines_before + 1, column: 4, message });
            }
            self.advance(separator.len());
        }
        Ok(())
    }

    fn accept(&mut self, value: Value, line: usize, length: usize) {
        if !value.is_null() {
            let (source, lines_before) = (self.rest.split_at(length).0.into(), self.lines_before);
            self.documents.push(Document { value, line: lines_before + line, source, lines_before });
        }
        self.advance(length);
    }

    fn advance(&mut self, length: usize) {
        let (read, rest) = self.rest.split_at(length);
        self.lines_before += read.matches('\n').count();
        self.rest = rest;
    }
}

impl YamlError {
    fn at(text: &str, at: usize, message: impl Into<String>) -> Self {
        let before = text.get(..at).unwrap_or(text).chars().rev().take_while(|&character| character != '\n');
        Self { line: line_at(text, at), column: before.count() + 1, message: message.into() }
    }

    fn after(self, lines: usize) -> Self {
        Self { line: self.line + lines, ..self }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> Vec<(usize, Value)> {
        documents(text).unwrap().into_iter().map(|document| (document.line, document.value)).collect()
    }

    #[test]
    fn files_as_people_save_them_read_like_clean_ones() {
        let clean = "---\n# only a comment\n--- # note\na: |\n  x\n  z\n---\n\n---\nb: 1\nb: 2\n...\n---\nnull";
        let expected = [(4, json!({"a": "x\nz\n"})), (10, json!({"b": 2}))];
        assert_eq!(read(clean), expected);
        assert_eq!(read(&format!("{BOM}{}", clean.replace('\n', "\r\n"))), expected);
        assert_eq!(read(&clean.replace('\n', "\r")), expected);
        assert_eq!(read(&clean.replace('\n', "\r\r\n")), expected);
        assert_eq!(read(&clean.replace("b: 1", &format!("{BOM}b: 1"))), expected);
        assert_eq!(read("a: |\n  x"), [(1, json!({"a": "x\n"}))]);
        assert_eq!(read(""), []);
    }

    #[test]
    fn json_streams_and_flow_yaml_are_told_apart() {
        assert_eq!(
            read("{\"a\": 1.0}{\"b\": 2}\n\n\t{}\n"),
            [(1, json!({"a": 1})), (1, json!({"b": 2})), (3, json!({}))]
        );
        assert_eq!(read("{a: on}\n---\n{\"b\": 2}"), [(1, json!({"a": true})), (3, json!({"b": 2}))]);
        assert_eq!(read("{\"a\": 1}\t\n---\nb: 2"), [(1, json!({"a": 1})), (3, json!({"b": 2}))]);
    }

    #[test]
    fn errors_say_where() {
        for (text, message) in [
            ("a: &x 1\n---\nb: *x", "line 3, column 4: unknown anchor 'x' referenced"),
            ("a: 1\n--- b: 2", "line 2, column 4: invalid document separator: move \"b: 2\" to a line of its own"),
            ("{}\n{}\n{\n,", "line 4, column 1: key must be a string"),
        ] {
            assert_eq!(documents(text).unwrap_err().to_string(), message);
        }
        assert_eq!(documents("a: 1\n---\nb:\n  c: 1\n d: 2\n").unwrap_err().line, 5);
    }

    #[test]
    fn one_document_means_one() {
        assert_eq!(parse("---\na: |\n  x").unwrap(), json!({"a": "x"}));
        assert_eq!(parse("a: 1\n---\n").unwrap(), json!({"a": 1}));
        assert_eq!(parse("# nothing").unwrap(), Value::Null);
        assert_eq!(parse("a: 1\n---\nb: 2").unwrap_err().line, 3);
    }
}
