//! `--report`

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use clap::Args;

use crate::error::{Error, Result};

#[derive(Args)]
pub struct Page {
    /// Write a page that shows the run, even if it fails: one HTML file that loads nothing, with Secrets masked
    #[arg(id = "report", long, value_name = "FILE.html")]
    path: Option<PathBuf>,
}

impl Page {
    pub fn is_wanted(&self) -> bool {
        self.path.is_some()
    }

    /// Finds out before a long run whether the file can be written. It leaves the file as it was.
    pub fn check(&self) -> Result<()> {
        self.with_path(|path| match OpenOptions::new().write(true).create_new(true).open(path) {
            Ok(_) => fs::remove_file(path),
            // The reader of a pipe would take its closing for the end.
            Err(_) if fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir()) => Ok(()),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                OpenOptions::new().append(true).create(true).open(path).map(drop)
            }
            Err(error) => Err(error),
        })
    }

    /// `html` is called only if a page is wanted.
    pub fn write(&self, html: impl FnOnce() -> String) -> Result<()> {
        self.with_path(|path| fs::write(path, html()))
    }

    fn with_path(&self, act: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        act(path).map_err(Error::io(format!("write the report {}", path.display())))
    }
}
