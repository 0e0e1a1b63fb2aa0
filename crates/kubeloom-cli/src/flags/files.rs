//! `-f` and `-R`

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use clap::Args;
use kubeloom::Manifests;
use kubeloom::manifests::ManifestError;

use crate::error::{Error, Result};
use crate::pattern;
use crate::session::Session;

#[derive(Args, Default)]
pub struct Files {
    /// Manifests: a file, a folder, a pattern such as 'app/*.yaml', or - for stdin. May be repeated
    #[arg(short = 'f', long = "filename", value_name = "PATH", value_delimiter = ',')]
    pub paths: Vec<String>,

    /// Read the subfolders of folders too
    #[arg(short = 'R', long)]
    pub recursive: bool,
}

impl Files {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// Reads all the paths, or fails at the first that cannot be read.
    pub fn read(&self) -> Result<Manifests> {
        let manifests: Manifests = self.read_each()?.into_iter().collect::<Result<_>>()?;
        if manifests.is_empty() && !self.is_empty() { Err(Error::NoObjects) } else { Ok(manifests) }
    }

    /// Reads the files that can be read, and reports the others. A path that leads nowhere leaves nothing to act on.
    pub fn read_available(&self, session: &Session) -> Manifests {
        session.attempt(self.read_each()).into_iter().flatten().filter_map(|read| session.attempt(read)).collect()
    }

    /// What came of each file or folder. The outer error is a fault in the arguments, at which kubectl does nothing.
    fn read_each(&self) -> Result<Vec<Result<Manifests>>> {
        if self.paths.iter().filter(|path| *path == "-").count() > 1 {
            return Err(Error::usage("-f - can be given only once"));
        }
        let mut outcomes = Vec::new();
        for argument in &self.paths {
            if argument == "-" {
                outcomes.push(Manifests::from_reader("STDIN", io::stdin()).map_err(Error::from));
                continue;
            }
            let mut empty_folder = None;
            for path in expanded(argument)? {
                match self.read_path(&path) {
                    Err(error @ Error::Manifest(ManifestError::NoFiles { .. })) => empty_folder = Some(error),
                    outcome => outcomes.push(outcome),
                }
            }
            // An empty folder is a fault only while no file has been found.
            empty_folder.filter(|_| outcomes.is_empty()).map_or(Ok(()), Err)?;
        }
        Ok(outcomes)
    }

    fn read_path(&self, path: &Path) -> Result<Manifests> {
        if path.is_symlink() && path.is_dir() {
            return Err(Error::usage(format!("{0} is a link to a folder; write {0}/ to follow it", path.display())));
        }
        Ok(if self.recursive { Manifests::read_recursively(path) } else { Manifests::read(path) }?)
    }
}

/// The paths that an argument stands for, all of which exist. It is a pattern only if no file has that name.
fn expanded(argument: &str) -> Result<Vec<PathBuf>> {
    if argument.starts_with("http://") || argument.starts_with("https://") {
        return Err(Error::usage("-f does not take a URL; download it and pipe it to -f -"));
    }
    let paths = match fs::metadata(argument) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            let matches = pattern::find(argument)
                .map_err(|fault| Error::usage(format!("{argument} is neither a file nor a pattern: {fault}")))?;
            if matches.is_empty() {
                return Err(Error::Read { path: argument.into(), cause });
            }
            matches
        }
        _ => vec![argument.into()],
    };
    for path in &paths {
        fs::metadata(path).map_err(|cause| Error::Read { path: path.clone(), cause })?;
    }
    Ok(paths)
}
