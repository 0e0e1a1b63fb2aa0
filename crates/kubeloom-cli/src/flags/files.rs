//! `-f`, `-R` and `-k`

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::Args;
use kubeloom::Download;
use kubeloom::manifests::{ManifestError, files_at};

use super::List;
use crate::error::{Error, Result};
use crate::pattern;

#[derive(Args, Default)]
pub struct Files {
    /// Manifests: a file, a folder, a pattern such as 'app/*.yaml', a URL, or - for stdin. May be repeated
    #[arg(short = 'f', long = "filename", value_name = "PATH", value_parser = some_paths)]
    paths: Vec<List>,

    /// Read the subfolders of folders too
    #[arg(short = 'R', long)]
    pub recursive: bool,

    /// The manifests that kustomize builds from this folder or URL
    #[arg(short, long, value_name = "FOLDER", default_value = "", hide_default_value = true)]
    kustomize: String,
}

impl Files {
    pub fn paths(&self) -> Vec<String> {
        List::join(&self.paths)
    }

    pub fn is_url(path: &str) -> bool {
        path.starts_with("http://") || path.starts_with("https://")
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && !self.is_kustomization()
    }

    /// Whether kubectl expects a single object, and not a list.
    pub fn is_single(&self) -> bool {
        self.is_kustomization() || matches!(&self.paths()[..], [path] if path != "-" && !Path::new(path).is_dir())
    }

    pub fn is_kustomization(&self) -> bool {
        !self.kustomize.is_empty()
    }

    /// The files to read, in order. An error is a fault in the arguments, at which kubectl does nothing.
    pub(super) fn sources(&self) -> Result<Vec<Source>> {
        if self.is_kustomization() {
            Error::first_fault([(!self.paths.is_empty() || self.recursive, "-k cannot be combined with -f or -R")])?;
            return Ok(vec![Source::Kustomization(self.kustomize.clone())]);
        }
        let arguments = self.paths();
        if arguments.iter().filter(|path| *path == "-").count() > 1 {
            return Err(Error::usage("-f - can be given only once"));
        }
        let mut sources = Vec::new();
        for argument in &arguments {
            if argument == "-" {
                sources.push(Source::Stdin);
                continue;
            }
            if Self::is_url(argument) {
                sources.push(Source::Url(argument.parse()?));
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
    Url(Download),
    Kustomization(String),
    /// kubectl takes it for a file, and so fails on it alone.
    LinkToFolder(PathBuf),
}

/// An unset shell variable must not widen a command, as it would `delete TYPE --all -f "$FILE"`.
fn some_paths(text: &str) -> std::result::Result<List, String> {
    text.parse().and_then(|list: List| if list.items().is_empty() { Err("expected a path".into()) } else { Ok(list) })
}

/// The paths that an argument stands for, all of which exist. It is a pattern only if no file has that name.
fn expanded(argument: &str) -> Result<Vec<PathBuf>> {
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
