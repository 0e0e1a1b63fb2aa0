//! The data folder: private to its owner, held by one cluster, and marked with its format.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::DATA_FORMAT;
use crate::error::DataError;

/// Holds the format as text, so that any release can read it. It is empty until the first start is complete.
const MARKER: &str = "format";
const DATABASE: &str = "cluster.redb";
/// The database until it holds a whole cluster.
const DRAFT: &str = "cluster.redb.new";

/// A data folder that is locked for as long as this lives.
pub struct Folder {
    path: PathBuf,
    marker: File,
    is_marked: bool,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self, DataError> {
        fs::create_dir_all(path).map_err(DataError::io)?;
        if !path.join(MARKER).exists() && is_shared(path).map_err(DataError::io)? {
            return Err(DataError::Shared);
        }
        let marker = private_file().open(path.join(MARKER)).map_err(DataError::io)?;
        marker.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => DataError::InUse,
            TryLockError::Error(cause) => DataError::io(cause),
        })?;
        let mut folder = Self { path: path.to_owned(), marker, is_marked: false };
        let format = io::read_to_string(&folder.marker).map_err(DataError::io)?;
        match format.trim().parse() {
            _ if format.is_empty() => {}
            Ok(DATA_FORMAT) => folder.is_marked = true,
            Ok(newer) if newer > DATA_FORMAT => return Err(DataError::NewerFormat(newer)),
            _ => return Err(DataError::damaged(format_args!("the file `{MARKER}` holds no format's number"))),
        }
        make_private(path).map_err(DataError::io)?;
        Ok(folder)
    }

    /// Where the database is, unless no cluster has started here yet.
    pub fn database(&self) -> Result<Option<PathBuf>, DataError> {
        let path = self.path.join(DATABASE);
        match path.try_exists().map_err(DataError::io)? {
            false if self.is_marked => Err(DataError::damaged(format_args!("the file `{DATABASE}` is missing"))),
            exists => Ok(exists.then_some(path)),
        }
    }

    /// An empty file for a new database, in place of any that an interrupted first start has left.
    pub fn draft(&self) -> io::Result<File> {
        private_file().truncate(true).open(self.path.join(DRAFT))
    }

    /// Makes the draft the database.
    pub fn adopt_draft(&self) -> io::Result<()> {
        fs::rename(self.path.join(DRAFT), self.path.join(DATABASE))?;
        if cfg!(unix) {
            // The folder itself may be new, too.
            fs::canonicalize(&self.path)?.ancestors().take(2).flat_map(File::open).try_for_each(|it| it.sync_all())?;
        }
        Ok(())
    }

    /// Records that the folder has a database in this release's format.
    pub fn mark(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_marked, true) {
            self.marker.write_all(format!("{DATA_FORMAT}\n").as_bytes())?;
            self.marker.sync_all()?;
        }
        Ok(())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being spawned shares the descriptor.
        let _ = self.marker.unlock();
    }
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Whether it holds files that other users may reach.
#[cfg(unix)]
fn is_shared(folder: &Path) -> io::Result<bool> {
    let is_open = std::os::unix::fs::MetadataExt::mode(&fs::metadata(folder)?) & 0o077 != 0;
    Ok(is_open && fs::read_dir(folder)?.flatten().any(|entry| entry.file_name() != "lost+found"))
}

#[cfg(unix)]
fn make_private(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

#[cfg(not(unix))]
fn is_shared(_: &Path) -> io::Result<bool> {
    Ok(false)
}

#[cfg(not(unix))]
fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}
