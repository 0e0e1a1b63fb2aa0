//! Finds manifest files and turns their bytes into text.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use walkdir::WalkDir;

use super::{ManifestError, Manifests};

const EXTENSIONS: [&str; 3] = [".json", ".yaml", ".yml"];
const MAX_FILE_MIB: usize = 64;

/// Reads `path`. A file that is named outright may have any extension.
pub(super) fn read(path: &Path, max_depth: usize) -> Result<Manifests, ManifestError> {
    if !path.is_dir() {
        return read_file(path);
    }
    let mut sets = Vec::new();
    for entry in WalkDir::new(path).max_depth(max_depth).sort_by_file_name() {
        let entry = entry.map_err(|error| unreadable(path, error.into()))?;
        let is_manifest = EXTENSIONS.iter().any(|known| entry.file_name().to_string_lossy().ends_with(known));
        if is_manifest && !entry.path().is_dir() {
            sets.push(read_file(entry.path())?);
        }
    }
    if sets.is_empty() {
        return Err(ManifestError::NoFiles { folder: path.display().to_string() });
    }
    Ok(sets.into_iter().collect())
}

fn read_file(path: &Path) -> Result<Manifests, ManifestError> {
    let file = File::open(path).map_err(|cause| unreadable(path, cause))?;
    Manifests::from_reader(&path.display().to_string(), file)
}

fn unreadable(path: &Path, cause: io::Error) -> ManifestError {
    ManifestError::Unreadable { file: path.display().to_string(), cause }
}

pub(super) fn text(reader: impl Read) -> io::Result<String> {
    let (mut bytes, limit) = (Vec::new(), MAX_FILE_MIB << 20);
    if reader.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is past the limit of {MAX_FILE_MIB} MiB")));
    }
    let text = match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes).ok(),
    };
    text.ok_or_else(|| io::Error::new(ErrorKind::InvalidData, "it is not Unicode text; save it as UTF-8"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}
