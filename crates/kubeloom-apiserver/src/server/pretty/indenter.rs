//! Lays out compact JSON in indented lines.

/// Works on the text a chunk at a time, which keeps the order of fields, and a long list out of memory.
#[derive(Default)]
pub struct Indenter {
    depth: usize,
    place: Place,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Outside,
    /// Just inside an object or a list, which may be empty.
    Opened,
    String,
    /// In a string, after a backslash.
    Escape,
}

impl Indenter {
    pub fn indent(&mut self, json: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(2 * json.len());
        for &byte in json {
            self.place = match (self.place, byte) {
                (Place::String | Place::Escape, _) => {
                    out.push(byte);
                    match (self.place, byte) {
                        (Place::String, b'\\') => Place::Escape,
                        (Place::String, b'"') => Place::Outside,
                        _ => Place::String,
                    }
                }
                (place, _) if byte.is_ascii_whitespace() => place,
                _ => self.write_syntax(byte, &mut out),
            };
        }
        out
    }

    /// Writes a byte that is in no string, and says where that leads.
    fn write_syntax(&mut self, byte: u8, out: &mut Vec<u8>) -> Place {
        let closes = matches!(byte, b'}' | b']');
        self.depth = self.depth.saturating_sub(closes.into());
        if closes != (self.place == Place::Opened) {
            self.new_line(out);
        }
        out.push(byte);
        match byte {
            b'"' => return Place::String,
            b'{' | b'[' => {
                self.depth += 1;
                return Place::Opened;
            }
            b',' => self.new_line(out),
            b':' => out.push(b' '),
            _ => {}
        }
        Place::Outside
    }

    fn new_line(&self, out: &mut Vec<u8>) {
        out.push(b'\n');
        out.resize(out.len() + 2 * self.depth, b' ');
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Indenter;

    #[test]
    fn only_what_lies_between_the_values_changes_wherever_the_chunks_end() {
        let value = json!({"a": [[], {}, [1.5, null], {"b": true}], "{, \"": "\\", "é: ": "\\\"]\n"});
        let compact = format!("{value}\n");
        for size in 1..=compact.len() {
            let mut indenter = Indenter::default();
            let indented = compact.as_bytes().chunks(size).flat_map(|chunk| indenter.indent(chunk)).collect();
            assert_eq!(String::from_utf8(indented).unwrap(), format!("{value:#}"));
        }
    }
}
