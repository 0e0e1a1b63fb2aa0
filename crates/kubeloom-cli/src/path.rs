//! The programs on `PATH`.

use std::path::{Path, PathBuf};

use rustix::fs::Access;

pub fn folders() -> Vec<PathBuf> {
    std::env::var_os("PATH").filter(|it| !it.is_empty()).iter().flat_map(std::env::split_paths).collect()
}

/// Every program of this name, in order.
pub fn programs(name: &str) -> impl Iterator<Item = PathBuf> {
    // An empty entry is the working folder. The `.` keeps that path from being searched for again.
    let within = move |folder: PathBuf| {
        if folder.as_os_str().is_empty() { Path::new(".").join(name) } else { folder.join(name) }
    };
    folders().into_iter().map(within).filter(|path| is_executable(path))
}

pub fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}
