//! Finds manifest files.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{ManifestError, Manifests};

const EXTENSIONS: [&str; 3] = [".json", ".yaml", ".yml"];

/// The files that [`Manifests::read`] reads or, if `recursive`, [`Manifests::read_recursively`]. A file that is named
/// outright may have any extension.
pub fn files_at(path: &Path, recursive: bool) -> Result<Vec<PathBuf>, ManifestError> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(path).max_depth(if recursive { usize::MAX } else { 1 }).sort_by_file_name() {
        let entry = entry.map_err(|error| unreadable(path, error.into()))?;
        let is_manifest = EXTENSIONS.iter().any(|known| entry.file_name().to_string_lossy().ends_with(known));
        if is_manifest && !entry.path().is_dir() {
            files.push(entry.into_path());
        }
    }
    if files.is_empty() {
        return Err(ManifestError::NoFiles { folder: path.display().to_string() });
    }
    Ok(files)
}

pub(super) fn read(path: &Path, recursive: bool) -> Result<Manifests, ManifestError> {
    files_at(path, recursive)?.iter().map(|file| read_file(file)).collect()
}

fn read_file(path: &Path) -> Result<Manifests, ManifestError> {
    let file = File::open(path).map_err(|cause| unreadable(path, cause))?;
    Manifests::from_reader(&path.display().to_string(), file)
}

fn unreadable(path: &Path, cause: io::Error) -> ManifestError {
    ManifestError::Unreadable { file: path.display().to_string(), cause }
}
