//! Text on its way from a file that a user has saved, and to a terminal.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Read};

const MAX_MIB: usize = 64;

/// Reads UTF-8, or the UTF-16 that PowerShell's `>` writes, and leaves out the byte order mark.
///
/// # Errors
///
/// When it is not Unicode, or is longer than 64 MiB.
pub fn read(reader: impl Read) -> io::Result<String> {
    let (mut bytes, limit) = (Vec::new(), MAX_MIB << 20);
    if reader.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is past the limit of {MAX_MIB} MiB")));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(io::Error::new(ErrorKind::InvalidData, "it is not Unicode text; save it as UTF-8")),
    }
}

/// Whether a terminal would obey this character: a control character, a line or paragraph separator, or one that
/// overrides the direction of the text after it.
pub fn steers_terminal(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with the characters that [steer a terminal](steers_terminal) escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return text.into();
    }
    let shown = |letter: char| match letter {
        '\x1b' => "^[".to_owned(),
        _ if steers_terminal(letter) => letter.escape_default().to_string(),
        _ => letter.into(),
    };
    text.chars().map(shown).collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn text_can_neither_steer_a_terminal_nor_reorder_its_line() {
        assert_eq!(printable("a\x1b[2J\r"), r"a^[[2J\r");
        assert_eq!(printable("a\u{202e}b\u{2066}c\u{2028}"), r"a\u{202e}b\u{2066}c\u{2028}");
        assert_eq!(printable("größe שלום"), "größe שלום");
    }
}
