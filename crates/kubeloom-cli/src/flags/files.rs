//! `-f` and `-R`

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use clap::Args;
use kubeloom::manifests::{ManifestError, files_at};

use crate::error::{Error, Result};
use crate::pattern;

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

    /// The files to read, in order. An error is a fault in the arguments, at which kubectl does nothing.
    pub(super) fn sources(&self) -> Result<Vec<Source>> {
        if self.paths.iter().filter(|path| *path == "-").count() > 1 {
            return Err(Error::usage("-f - can be given only once"));
        }
        let mut sources = Vec::new();
        for argument in &self.paths {
            if argument == "-" {
                sources.push(Source::Stdin);
                continue;
            }
            let mut empty_folder = None;
            for path in expanded(argument)? {
                match files_at(&path, self.recursive) {
                    _ if path.is_symlink() && path.is_dir() => sources.push(Source::LinkToFolder(path)),
                    Err(error @ ManifestError::NoFiles { .. }) => empty_folder = Some(error),
                    files => sources.extend(files?.into_iter().map(Source::File)),
                }
            }
            // An empty folder is a fault only while no file has been found.
            empty_folder.filter(|_| sources.is_empty()).map_or(Ok(()), Err)?;
        }
        Ok(sources)
    }
}

pub(super) enum Source {
    Stdin,
    File(PathBuf),
    /// kubectl takes it for a file, and so fails on it alone.
    LinkToFolder(PathBuf),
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
