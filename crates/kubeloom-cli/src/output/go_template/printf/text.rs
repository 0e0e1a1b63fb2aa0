//! The verbs for strings.

use itertools::Itertools;

use super::Verb;

impl Verb {
    pub(super) fn string(self, bytes: &[u8], letter: char) -> Option<Vec<u8>> {
        let text = match letter {
            'v' if self.is_source => quote(self.cut(bytes), '"', false),
            'v' | 's' => return Some(self.padded(self.cut(bytes))),
            'q' => match str::from_utf8(self.cut(bytes)) {
                Ok(text) if self.is_alternate && text.chars().all(fits_raw_string) => format!("`{text}`"),
                _ => quote(self.cut(bytes), '"', self.has_plus),
            },
            'x' => self.hex(bytes),
            'X' => self.hex(bytes).to_uppercase(),
            _ => return None,
        };
        Some(self.padded(text.as_bytes()))
    }

    /// As many characters as the precision allows.
    fn cut(self, bytes: &[u8]) -> &[u8] {
        let Some(precision) = self.precision else { return bytes };
        let lengths = bytes
            .utf8_chunks()
            .flat_map(|it| it.valid().chars().map(char::len_utf8).chain(it.invalid().iter().map(|_| 1)));
        bytes.get(..lengths.take(precision).sum()).unwrap_or(bytes)
    }

    fn hex(self, bytes: &[u8]) -> String {
        let prefix = if self.is_alternate { "0x" } else { "" };
        let gap = if self.has_space { format!(" {prefix}") } else { String::new() };
        let digits = bytes.iter().take(self.precision.unwrap_or(usize::MAX)).map(|it| format!("{it:02x}")).join(&gap);
        if digits.is_empty() { digits } else { format!("{prefix}{digits}") }
    }
}

fn fits_raw_string(letter: char) -> bool {
    letter == '\t' || !letter.is_ascii_control() && !matches!(letter, '`' | '\u{feff}')
}

/// Whether it is a letter, mark, number, punctuation, symbol or the ASCII space.
pub fn is_printable(letter: char) -> bool {
    // Rust draws the same line, but for a mark that starts a string.
    matches!(letter, ' '..='~') || format!(" {letter}").escape_debug().count() == 2
}

pub fn quote(bytes: &[u8], mark: char, only_ascii: bool) -> String {
    let escaped = |letter: char| match u32::from(letter) {
        _ if letter == mark || letter == '\\' => format!("\\{letter}"),
        _ if is_printable(letter) && (letter.is_ascii() || !only_ascii) => letter.into(),
        code @ 7..=13 => format!("\\{}", String::from_iter("abtnvfr".chars().nth(code as usize - 7))),
        code @ ..0x80 => format!("\\x{code:02x}"),
        code @ ..0x1_0000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    let pieces = bytes.utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().map(escaped).chain(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")))
    });
    format!("{mark}{}{mark}", String::from_iter(pieces))
}
