//! Finds manifest files.

use std::fs::File;
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use super::{ManifestError, Manifests};

const EXTENSIONS: [&str; 3] = [".json", ".yaml", ".yml"];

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
