//! One kubeconfig on disk.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use kubeloom_api::decode::decode_as_sent;
use kubeloom_api::json::ValueExt;
use kubeloom_api::{schema, yaml};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::lock;

/// The first document, which is all that kubectl reads.
pub(super) fn first_document(text: &str) -> io::Result<Value> {
    let documents = yaml::documents(text).map_err(io::Error::other)?;
    Ok(documents.into_iter().next().map(|first| first.value).unwrap_or_default())
}

/// The first document as kubectl holds it, and whether it has fields that kubectl drops.
pub(super) fn decoded(written: &Value) -> io::Result<(Value, bool)> {
    let mut file = written.clone();
    let unknown = decode_as_sent(&mut file, schema::kubeconfig()).map_err(io::Error::other)?;
    for (item, written) in file.field("users").items_mut().iter_mut().zip(written["users"].items()) {
        // Only the current version of the plugin protocol makes a user choose.
        if let Some(exec) = item.pointer_mut("/user/exec")
            && ["/v1beta1", "/v1alpha1"].iter().any(|old| exec["apiVersion"].text().ends_with(old))
        {
            exec.set_default("interactiveMode", "IfAvailable");
        }
        // Decoding makes null of an empty map.
        if let Some(provider) = item.pointer_mut("/user/auth-provider") {
            provider.set_if_null("config", written.at("user.auth-provider.config").clone());
        }
    }
    Ok((file, !unknown.is_empty()))
}

/// The first document, with every field of its right type.
pub(super) fn parse(text: &str) -> io::Result<Value> {
    let (file, _) = decoded(&first_document(text)?)?;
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

/// kubectl reads before it locks, and writes back what it read, so it must never see half a file. Hence a whole one is
/// renamed into place, unless this one cannot be replaced: a mount, another user's, or one with several links.
///
/// A new file is for its owner alone to read.
pub(super) fn write(path: &Path, text: &str) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create(true).truncate(false).open(path)?;
    let bytes = encoded_as(File::open(path)?, text)?;
    let Ok(mut twin) = twin_of(&file, path) else { return overwrite(&mut file, &bytes) };
    twin.write_all(&bytes)?;
    twin.as_file().sync_all()?;
    twin.persist(fs::canonicalize(path)?).map(drop).or_else(|_| overwrite(&mut file, &bytes))
}

/// `text` with the byte order mark that `file` has, and in the encoding that this names.
fn encoded_as(file: File, text: &str) -> io::Result<Vec<u8>> {
    let (mut start, marked) = (Vec::new(), format!("\u{feff}{text}"));
    file.take(3).read_to_end(&mut start)?;
    Ok(match start[..] {
        [0xff, 0xfe, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [0xef, 0xbb, 0xbf] => marked.into(),
        _ => text.into(),
    })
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

fn overwrite(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)
}
