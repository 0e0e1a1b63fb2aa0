//! Reading an archive that nobody vouches for into a new, private folder.
//!
//! Every entry is made anew, below folders that the file system itself says are no links. So whatever the names are,
//! and however the file system compares them, nothing is written through a link.

use std::cell::Cell;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use kubeloom_api::text::printable;
use tar::{Archive, Entry, EntryType};

use super::install::Staging;
use super::{OnSkip, at};
use crate::{Error, ErrorKind, Result};

/// What may lie between the contents of two files. The `tar` crate holds an entry's names in memory.
const MAX_HEADERS: u64 = 1 << 20;
const BLOCK: usize = 512;

/// Makes the copy in `staging` from the entries at and below `name`, and fails if there is any other.
pub fn unpack(source: impl Read, name: &Path, staging: &Staging, on_skip: Option<OnSkip>) -> Result<()> {
    let allowance = Cell::new(MAX_HEADERS);
    let mut archive = Archive::new(Metered { source, allowance: &allowance });
    let unpacker =
        Unpacker { root: name.components().filter(|it| *it != Component::CurDir).collect(), staging, on_skip };
    let mut is_empty = true;
    for entry in archive.entries().map_err(damaged)? {
        is_empty = false;
        allowance.set(u64::MAX);
        unpacker.make(entry.map_err(damaged)?)?;
        allowance.set(MAX_HEADERS);
    }
    // An archive ends with two empty blocks. The `tar` crate stops at the first, or at the end of its input.
    let mut rest = Vec::new();
    archive.into_inner().read_to_end(&mut rest).map_err(damaged)?;
    match rest.len() >= BLOCK && rest.iter().all(|byte| *byte == 0) {
        true if is_empty => Err(Error::new(ErrorKind::UnexpectedResponse, "the pod's archive is empty")),
        true => Ok(()),
        false => Err(damaged("it lacks its end")),
    }
}

struct Unpacker<'a> {
    /// What the archive calls the copy.
    root: PathBuf,
    staging: &'a Staging,
    on_skip: Option<OnSkip>,
}

impl Unpacker<'_> {
    fn make(&self, mut entry: Entry<'_, impl Read>) -> Result<()> {
        let inner = self.inside(&entry.path().map_err(damaged)?)?;
        let shown = self.staging.target_of(&inner);
        let path = self.place(&inner).map_err(at(&shown))?;
        // Without setuid, setgid and sticky.
        let mode = entry.header().mode().map_err(damaged)? & 0o777;
        let is_contents_only = self.staging.is_contents_only;
        // What is private in the pod stays so.
        let (file_mode, folder_mode) =
            if is_contents_only { (mode & 0o666 | 0o600, mode & 0o755) } else { (mode, mode) };
        let link = entry.link_name().map_err(damaged)?.map(PathBuf::from);
        let made = match (entry.header().entry_type(), link) {
            (EntryType::Regular, _) => {
                let written = new_file(&path, file_mode).and_then(|mut file| io::copy(&mut entry, &mut file));
                let is_whole = written.map_err(at(&shown))? == entry.size();
                return if is_whole { Ok(()) } else { Err(damaged(format!("it ends within {shown:?}"))) };
            }
            (EntryType::Directory, _) => folder(&path, folder_mode),
            (EntryType::Link, Some(original)) => {
                self.place(&self.inside(&original)?).and_then(|it| hard_link(&it, &path))
            }
            (EntryType::Symlink, _) if is_contents_only => {
                return self.skip(&inner, "it is a link", "use .follow_links() or .on_skip(..)");
            }
            (EntryType::Symlink, Some(target)) if stays_inside(&inner, &target) => symlink(&target, &path),
            (EntryType::Symlink, Some(target)) => {
                let why = format!("it is a link to {target:?}, which may lead out of the copy");
                return self.skip(&inner, &why, "use .follow_links() or .on_skip(..)");
            }
            _ => return self.skip(&inner, "it is no file, folder or link", "use .on_skip(..)"),
        };
        made.map_err(at(&shown))
    }

    /// The path within the copy that the archive calls `name`.
    fn inside(&self, name: &Path) -> Result<PathBuf> {
        let plain: PathBuf = name.components().filter(|it| *it != Component::CurDir).collect();
        let inner = plain.strip_prefix(&self.root).ok().filter(|inner| inner.components().all(is_name));
        inner.map(Path::to_owned).ok_or_else(|| damaged(format!("{name:?} lies outside what was asked for")))
    }

    /// Where `inner` goes, once each folder on the way there is known to be one.
    fn place(&self, inner: &Path) -> io::Result<PathBuf> {
        inner.components().try_fold(self.staging.copy(), |path, name| folder(&path, 0o777).map(|()| path.join(name)))
    }

    fn skip(&self, inner: &Path, why: &str, way_out: &str) -> Result<()> {
        let shown = self.staging.target_of(inner);
        let refusal = Error::new(ErrorKind::Invalid, format!("cannot copy {shown:?}: {why}"));
        match &self.on_skip {
            // Without this one there would be no copy.
            _ if inner.as_os_str().is_empty() && !self.staging.is_contents_only => {
                Err(refusal.with_hint("if it leads to a file or a folder, use .follow_links()"))
            }
            Some(listener) => {
                listener(&shown);
                Ok(())
            }
            None => Err(refusal.with_hint(way_out)),
        }
    }
}

/// A `..` after a name is refused, since that name may be a link to a folder higher up.
fn stays_inside(link: &Path, target: &Path) -> bool {
    let steps = || target.components().filter(|step| *step != Component::CurDir);
    let climbs = steps().take_while(|step| *step == Component::ParentDir).count();
    climbs < link.components().count() && steps().skip(climbs).all(is_name)
}

/// On Windows a colon names a drive or a stream.
fn is_name(step: Component<'_>) -> bool {
    matches!(step, Component::Normal(name) if !(cfg!(windows) && name.as_encoded_bytes().contains(&b':')))
}

/// Makes it, unless it is there.
#[cfg_attr(not(unix), allow(unused))]
fn folder(path: &Path, mode: u32) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, mode | 0o700);
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => Ok(()),
        Ok(_) => Err(io::Error::other("the archive uses a link or a file as a folder")),
        Err(_) => builder.create(path),
    }
}

#[cfg_attr(not(unix), allow(unused))]
fn new_file(path: &Path, mode: u32) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    options.write(true).create_new(true).open(path)
}

/// A symbolic link would lead elsewhere from its new place.
fn hard_link(original: &Path, path: &Path) -> io::Result<()> {
    match original.symlink_metadata()?.is_file() {
        true => fs::hard_link(original, path),
        false => Err(io::Error::other("it is a hard link to something other than a file")),
    }
}

#[cfg(unix)]
use std::os::unix::fs::symlink;

#[cfg(not(unix))]
fn symlink(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::Error::other("links are made only on Unix; use .follow_links()"))
}

/// The cause may quote the archive, so it is escaped.
fn damaged(cause: impl ToString) -> Error {
    Error::new(
        ErrorKind::UnexpectedResponse,
        format!("the pod's archive is refused: {}", printable(&cause.to_string())),
    )
}

/// Fails once more has been read than its allowance.
struct Metered<'a, R> {
    source: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("it has more than 1 MiB between two files"))?);
        Ok(count)
    }
}
