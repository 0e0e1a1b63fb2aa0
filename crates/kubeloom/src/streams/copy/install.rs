//! Moving a whole copy to its target.
//!
//! A rename replaces a link and does not follow it, so links that are in the target already lead nothing astray.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::at;
use crate::Result;

/// A private folder in which the copy is made, on the file system of the target. It is removed when dropped.
pub struct Staging {
    folder: TempDir,
    target: PathBuf,
    /// See [`contents_only`](super::CopyOut::contents_only).
    pub is_contents_only: bool,
}

impl Staging {
    pub fn beside(target: &Path, is_contents_only: bool) -> Result<Self> {
        let whole = std::path::absolute(target).map_err(at(target))?;
        let place = match whole.symlink_metadata() {
            _ if whole.is_dir() => whole.clone(),
            // Such as /dev/stdout, beside which nothing belongs.
            Ok(found) if is_contents_only && !found.is_file() => std::env::temp_dir(),
            _ => whole.ancestors().skip(1).find(|it| !is_contents_only || it.is_dir()).unwrap_or(&whole).into(),
        };
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(Self {
            folder: builder.prefix(".kubeloom-copy-").tempdir_in(place).map_err(at(target))?,
            target: target.into(),
            is_contents_only,
        })
    }

    /// Where the copy is made.
    pub fn copy(&self) -> PathBuf {
        self.folder.path().join("copy")
    }

    /// Where a path within the copy will be.
    pub fn target_of(&self, inner: &Path) -> PathBuf {
        self.target.iter().chain(inner).collect()
    }

    /// Nothing is moved unless everything has a place.
    pub fn install(self) -> Result<()> {
        if !self.copy().exists() {
            return Ok(());
        }
        if let Some(parent) = self.target.parent().filter(|_| self.is_contents_only) {
            fs::create_dir_all(parent).map_err(at(parent))?;
        }
        self.moves()?.iter().try_for_each(|(from, to)| self.put(from, to).map_err(at(to)))
    }

    fn put(&self, from: &Path, to: &Path) -> io::Result<()> {
        let is_written_into = |found: fs::Metadata| from.is_file() && (found.is_file() || to == self.target);
        match self.is_contents_only && to.symlink_metadata().is_ok_and(is_written_into) {
            true => io::copy(&mut File::open(from)?, &mut File::create(to)?).map(drop),
            false => fs::rename(from, to),
        }
    }

    /// A folder that the target lacks moves as one.
    fn moves(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        let (copy, mut moves) = (self.copy(), Vec::new());
        let mut entries = WalkDir::new(&copy).into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.map_err(|cause| at(&self.target)(cause.into()))?;
            let to = self.target_of(entry.path().strip_prefix(&copy).unwrap_or(entry.path()));
            // The caller chose the target itself, so that alone may be a link to a folder.
            let found = if entry.depth() == 0 { to.metadata() } else { to.symlink_metadata() };
            let clash = |why| Err(at(&to)(io::Error::other(why)));
            match (entry.file_type().is_dir(), found.map(|it| it.is_dir())) {
                (true, Ok(true)) => continue,
                (true, Ok(false)) => return clash("a file or a link is there, and the pod has a folder"),
                (false, Ok(true)) if entry.depth() == 0 => {
                    return clash("a folder is there; give the path that the file is to have in it");
                }
                (false, Ok(true)) => return clash("a folder is there, and the pod has a file or a link"),
                (_, Err(cause)) if cause.kind() != io::ErrorKind::NotFound => return Err(at(&to)(cause)),
                (true, Err(_)) => entries.skip_current_dir(),
                (false, _) => {}
            }
            moves.push((entry.into_path(), to));
        }
        Ok(moves)
    }
}
