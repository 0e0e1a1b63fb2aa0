//! The programs on `PATH`.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

/// Every program of this name, in order. As in Go, none is taken from the working folder through a relative entry.
pub fn programs(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let files = folders.into_iter().filter(|folder| folder.is_absolute()).map(move |folder| folder.join(name));
    files.filter(|file| file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0))
}
