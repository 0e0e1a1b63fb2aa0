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

/// The text with its control characters escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let shown = |letter: char| match letter {
        '\x1b' => "^[".to_owned(),
        _ if letter.is_control() => letter.escape_default().to_string(),
        _ => letter.into(),
    };
    text.chars().map(shown).collect::<String>().into()
}
