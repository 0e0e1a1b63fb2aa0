//! Reads the user's kubeconfig, and writes that of an embedded cluster.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use kubeloom::Kubeconfig;
use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::globals::{Globals, given};

/// The file that `--kubeconfig` names.
pub fn explicit(globals: &Globals) -> Option<&str> {
    given(&globals.kubeconfig)
}

/// That file, or else the default ones. None of them need exist.
pub fn read(globals: &Globals) -> Result<Kubeconfig> {
    Ok(Kubeconfig::read(&explicit(globals).map_or_else(Kubeconfig::default_paths, |path| vec![path.into()]))?)
}

/// Makes `path` appear whole, readable by its owner alone.
pub fn write(path: &Path, text: &str) -> Result<()> {
    replace(path, text).map_err(Error::io(format!("write the kubeconfig {}", path.display())))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    // A rename would put a file in the place of a device such as /dev/stdout.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}
