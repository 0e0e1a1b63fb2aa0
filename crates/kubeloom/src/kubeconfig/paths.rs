//! The paths in a cluster or a user. A relative one starts at the folder of its kubeconfig.

use std::io;
use std::path::{Component, Path, PathBuf};

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::FILE_FIELDS;

/// Changes each path in an entry. A plugin's bare name is no path: it is looked for on `PATH`.
pub(super) fn each(entry: &mut Value, change: impl Fn(&str) -> PathBuf) {
    let change = |path: &mut Value| {
        if !path.is_blank() {
            *path = change(path.text()).to_string_lossy().into();
        }
    };
    for field in FILE_FIELDS.into_iter().chain(["tokenFile"]) {
        entry.get_mut(field).map(change);
    }
    entry.pointer_mut("/exec/command").filter(|it| it.text().contains(std::path::is_separator)).map(change);
}

/// As kubectl stores them: relative if they lie in or below the folder of `kubeconfig`, and otherwise whole.
pub(super) fn shorten(entry: &mut Value, kubeconfig: &Path) -> io::Result<()> {
    let folder = whole(&kubeconfig.with_file_name(""))?;
    each(entry, |path| {
        let path = cleaned(&folder.join(path));
        match path.strip_prefix(&folder) {
            Ok(rest) if rest.as_os_str().is_empty() => ".".into(),
            Ok(rest) => rest.into(),
            Err(_) => path,
        }
    });
    Ok(())
}

/// From the root, without following links.
pub(super) fn whole(path: &Path) -> io::Result<PathBuf> {
    Ok(cleaned(&if path.is_absolute() { path.into() } else { working_folder()?.join(path) }))
}

/// By the name that the shell has for it, so that a path through a link is stored as the user knows it.
fn working_folder() -> io::Result<PathBuf> {
    let real = std::env::current_dir()?;
    let is_it = |named: &PathBuf| named.is_absolute() && named.canonicalize().is_ok_and(|it| it == real);
    Ok(std::env::var_os("PWD").map(PathBuf::from).filter(is_it).unwrap_or(real))
}

/// A whole path without `.` and `..`.
fn cleaned(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut clean, step| {
        match step {
            Component::ParentDir => drop(clean.pop()),
            step => clean.push(step),
        }
        clean
    })
}
