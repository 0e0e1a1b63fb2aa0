//! Lays a value out as kubectl does.

use serde_json::{Map, Number, Value};

use super::BOM;
use super::scalar::shortest;
use super::style::{ESCAPES, Style, compare_keys, is_break, is_printable};

/// Past this column, a string goes on in the next line at its next space.
const WIDTH: usize = 80;
/// A longer key is written after a `?`.
const MAX_KEY_BYTES: usize = 128;

/// Writes one document, byte for byte as `kubectl get -o yaml` does.
///
/// The exceptions are where kubectl fails, or could not read its own output back. DEL and the C1 controls, NEL among
/// them, are escaped, and so is U+2028 or U+2029 at the very end. The key `<<`, which would be a merge, is quoted.
///
/// ```
/// let value = serde_json::json!({"ports": [{"port": 80}], "debug": "no", "script": "a\nb\n"});
/// assert_eq!(kubeloom_api::yaml::write(&value), "debug: \"no\"\nports:\n- port: 80\nscript: |\n  a\n  b\n");
/// ```
pub fn write(value: &Value) -> String {
    let text = Writer::default().document(value);
    // Otherwise it ends in a separator. kubectl would add a line feed to the string, and miss a `---` that follows.
    if text.ends_with('\n') { text } else { Writer { escapes_separators: true, ..Writer::default() }.document(value) }
}

#[derive(Default)]
struct Writer {
    text: String,
    column: usize,
    /// Whether a string that ends in U+2028 or U+2029 goes in double quotes.
    escapes_separators: bool,
}

impl Writer {
    fn document(mut self, value: &Value) -> String {
        self.node(value, if value.is_string() { 2 } else { 0 });
        self.start_line(0);
        self.text
    }

    /// Writes a value from where the cursor is; its further lines start at `indent`.
    fn node(&mut self, value: &Value, indent: usize) {
        match value {
            Value::Object(entries) if !entries.is_empty() => self.mapping(entries, indent),
            Value::Array(items) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.start_line(indent);
                    }
                    self.put("- ");
                    self.node(item, indent + 2);
                }
            }
            Value::String(text) => self.string(text, indent, WIDTH),
            Value::Number(number) => self.put(&spell(number)),
            other => self.put(&other.to_string()),
        }
    }

    fn mapping(&mut self, entries: &Map<String, Value>, indent: usize) {
        let mut sorted: Vec<(&String, &Value)> = Vec::with_capacity(entries.len());
        for entry in entries {
            sorted.insert(sorted.partition_point(|(key, _)| compare_keys(key, entry.0).is_lt()), entry);
        }
        for (index, (key, value)) in sorted.into_iter().enumerate() {
            if index > 0 {
                self.start_line(indent);
            }
            if key.len() > MAX_KEY_BYTES || key.contains(is_break) {
                self.put("? ");
                self.string(key, indent + 2, WIDTH);
                self.start_line(indent);
                self.put(": ");
                self.node(value, indent + 2);
                continue;
            }
            if key == "<<" {
                self.put("\"<<\"");
            } else {
                self.string(key, indent, usize::MAX);
            }
            self.put(":");
            let inner = if value.is_array() { indent } else { indent + 2 };
            match value {
                Value::Object(entries) if !entries.is_empty() => self.start_line(inner),
                Value::Array(items) if !items.is_empty() => self.start_line(inner),
                _ => self.put(" "),
            }
            self.node(value, inner);
        }
    }

    fn string(&mut self, text: &str, indent: usize, width: usize) {
        let is_forced = self.escapes_separators && text.ends_with(['\u{2028}', '\u{2029}']);
        let style = if is_forced { Style::DoubleQuoted } else { Style::of(text) };
        let quote = match style {
            Style::Literal => return self.literal(text, indent),
            Style::Plain => "",
            Style::SingleQuoted => "'",
            Style::DoubleQuoted => "\"",
        };
        let escapes = style == Style::DoubleQuoted;
        // After a leading byte order mark, kubectl escapes every character.
        let escapes_all = text.starts_with(BOM);
        self.put(quote);
        for (at, character) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
            let may_fold = || at > 0 && !after.is_empty() && !before.ends_with(' ');
            match character {
                _ if escapes && (escapes_all || needs_escape(character)) => self.put(&escape(character)),
                ' ' if self.column > width && may_fold() && (escapes || !after.starts_with(' ')) => {
                    self.start_line(indent);
                    self.put(if after.starts_with(' ') { "\\" } else { "" });
                }
                '\'' if style == Style::SingleQuoted => {
                    self.indented('\'', indent);
                    self.put("'");
                }
                _ => self.indented(character, indent),
            }
        }
        self.put(quote);
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.put(if text.starts_with(|first| first == ' ' || is_break(first)) { "|2" } else { "|" });
        self.put(match text.strip_suffix(is_break) {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+",
            Some(_) => "",
        });
        std::iter::once('\n').chain(text.chars()).for_each(|character| self.indented(character, indent));
    }

    /// Writes a character of a string, after the indentation if it is the first of its line.
    fn indented(&mut self, character: char, indent: usize) {
        if self.column == 0 && !self.text.is_empty() && !is_break(character) {
            self.start_line(indent);
        }
        self.text.push(character);
        self.column = if is_break(character) { 0 } else { self.column + 1 };
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.text.push('\n');
        }
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    fn put(&mut self, ascii: &str) {
        self.text.push_str(ascii);
        self.column += ascii.len();
    }
}

fn needs_escape(character: char) -> bool {
    matches!(character, '"' | '\\') || is_break(character) || !is_printable(character)
}

fn escape(character: char) -> String {
    match (ESCAPES.iter().find(|(known, _)| *known == character), u32::from(character)) {
        (Some((_, name)), _) => format!("\\{name}"),
        (None, code @ ..=0xff) => format!("\\x{code:02X}"),
        (None, code @ ..=0xffff) => format!("\\u{code:04X}"),
        (None, code) => format!("\\U{code:08X}"),
    }
}

/// kubectl holds a number as an `i64` or else a float, and writes a float as an integer if 64 bits hold it.
fn spell(number: &Number) -> String {
    match number.as_f64().filter(|_| !number.is_i64()) {
        None => number.to_string(),
        Some(float) => {
            let whole = float.to_string().parse().ok().and_then(Number::from_i128);
            whole.map_or_else(|| shortest(float), |whole| whole.to_string())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn scalars_are_spelt_as_kubectl_spells_them() {
        for (value, text) in [
            (json!("1:20"), r#""1:20""#),
            (json!("2001-1-1 1:2:3"), r#""2001-1-1 1:2:3""#),
            (json!("2001-13-01"), "2001-13-01"),
            (json!("1_000"), r#""1_000""#),
            (json!("-"), "'-'"),
            (json!("😀"), r#""\U0001F600""#),
            (json!("\u{feff}ab"), r#""\uFEFF\x61\x62""#),
            (json!("a\n\tb"), r#""a\n\tb""#),
            (json!(1_234_567.5), "1.2345675e+06"),
            (json!(0.00001), "1e-05"),
            (json!(1e19), "10000000000000000000"),
            (json!(u64::MAX), "1.8446744073709552e+19"),
        ] {
            assert_eq!(write(&value), format!("{text}\n"));
        }
    }

    #[test]
    fn keys_are_in_natural_order() {
        let value = json!({"a10": 1, "a9": 1, "A": 1, "_": 1, "1": 1, "a01": 1});
        assert_eq!(write(&value), "_: 1\n\"1\": 1\nA: 1\na01: 1\na9: 1\na10: 1\n");
    }

    #[test]
    fn what_kubectl_could_not_read_back_is_quoted() {
        assert_eq!(write(&json!({"<<": "<<"})), "\"<<\": <<\n");
        assert_eq!(write(&json!(["a\u{85}b"])), "- \"a\\Nb\"\n");
        assert_eq!(write(&json!(["a\nb\u{2028}"])), "- \"a\\nb\\L\"\n");
        assert_eq!(write(&json!(["a\nb\u{2028}", 1])), "- |\n  a\n  b\u{2028}- 1\n");
    }
}
