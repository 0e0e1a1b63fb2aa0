//! One kubeconfig on disk.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use kubeloom_api::decode::decode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::{schema, yaml};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::lock;

/// The first document, which is all that kubectl reads, with every field of its right type.
pub(super) fn parse(text: &str) -> io::Result<Value> {
    let documents = yaml::documents(text).map_err(io::Error::other)?;
    let mut file = documents.into_iter().next().map(|first| first.value).unwrap_or_default();
    decode(&mut file, schema::kubeconfig()).map_err(io::Error::other)?;
    if !matches!((file["apiVersion"].text(), file["kind"].text()), ("" | "v1", "" | "Config")) {
        return Err(io::Error::other("it is not a kubeconfig, which has apiVersion v1 and kind Config"));
    }
    for section in ["clusters", "users", "contexts", "extensions"] {
        let mut names = HashSet::new();
        if let Some(item) = file[section].items().iter().find(|item| !names.insert(item["name"].text())) {
            return Err(io::Error::other(format!("two of its {section} are named {}; remove one", item["name"])));
        }
    }
    Ok(file)
}

pub(super) fn text(path: &Path) -> io::Result<String> {
    kubeloom_api::text::read(File::open(path)?)
}

/// kubectl empties a file before it writes it. Read in that moment, a list of files would give another's context.
pub(super) fn settled_text(path: &Path) -> io::Result<String> {
    match text(path)? {
        whole if !whole.is_empty() => Ok(whole),
        _ => {
            lock::await_release(path);
            text(path)
        }
    }
}

/// An empty file that only its owner may read.
pub(super) fn create(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path).map(drop)
}

/// kubectl reads before it locks, and writes back what it read, so it must never see half a file. Hence a whole one is
/// renamed into place, unless this one cannot be replaced: a mount, another user's, or one with several links.
pub(super) fn write(path: &Path, text: &str) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let Ok(mut twin) = twin_of(&file, path) else { return overwrite(&mut file, text) };
    twin.write_all(text.as_bytes())?;
    twin.as_file().sync_all()?;
    twin.persist(fs::canonicalize(path)?).map(drop).or_else(|_| overwrite(&mut file, text))
}

/// An empty file beside the one that `path` leads to, with its owner and mode.
fn twin_of(file: &File, path: &Path) -> io::Result<NamedTempFile> {
    let (metadata, target) = (file.metadata()?, fs::canonicalize(path)?);
    let twin =
        NamedTempFile::new_in(target.parent().filter(|_| metadata.is_file()).ok_or(io::ErrorKind::Unsupported)?)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        if metadata.nlink() > 1 {
            return Err(io::ErrorKind::Unsupported.into());
        }
        fchown(&twin, Some(metadata.uid()), Some(metadata.gid()))?;
    }
    twin.as_file().set_permissions(metadata.permissions())?;
    Ok(twin)
}

fn overwrite(file: &mut File, text: &str) -> io::Result<()> {
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)
}
