//! Files of text.

use std::io;
use std::path::Path;

/// The text of a file, without the byte order mark that an editor may have put first.
pub fn read(path: &Path) -> io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(path)?).0.into_owned())
}
