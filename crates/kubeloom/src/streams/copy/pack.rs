//! Writing a local file or folder as an archive.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tar::{Builder, Header};
use walkdir::WalkDir;

use super::{Preserve, at};
use crate::Result;
use crate::streams::channel::PIECE;

/// `root` gets the `name`, and links stay links. A folder gives only its contents.
pub fn pack(root: &Path, name: &Path, preserve: Preserve, sink: impl Write) -> Result<()> {
    let mut archive = Builder::new(BufWriter::with_capacity(PIECE, sink));
    for entry in WalkDir::new(root).follow_root_links(false).sort_by_file_name() {
        let entry = entry.map_err(|cause| at(root)(cause.into()))?;
        // With an entry of its own, a folder would give its permissions to the one that it is copied into.
        let is_implied = || entry.depth() == 0 || preserve != Preserve::Permissions && has_contents(entry.path());
        if entry.file_type().is_dir() && is_implied() {
            continue;
        }
        let name: PathBuf =
            name.components().chain(entry.path().components().skip(root.components().count())).collect();
        append(&mut archive, entry.path(), &name, preserve).map_err(at(entry.path()))?;
    }
    archive.into_inner().and_then(|mut sink| sink.flush()).map_err(at(root))
}

fn has_contents(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some())
}

fn append(archive: &mut Builder<impl Write>, path: &Path, name: &Path, preserve: Preserve) -> io::Result<()> {
    let metadata = path.symlink_metadata()?;
    let mut header = header(&metadata, preserve)?;
    if metadata.is_dir() {
        archive.append_data(&mut header, name, io::empty())
    } else if metadata.is_symlink() {
        archive.append_link(&mut header, name, fs::read_link(path)?)
    } else if metadata.is_file() {
        // The header has promised a length, whatever happens to the file meanwhile.
        let mut contents = File::open(path)?.take(metadata.len());
        archive.append_data(&mut header, name, &mut contents)?;
        match (contents.limit(), contents.into_inner().read(&mut [0])?) {
            (0, 0) => Ok(()),
            _ => Err(io::Error::other("its length changed while it was read")),
        }
    } else {
        Err(io::Error::other("it is no file, folder or link"))
    }
}

/// Without its owner, setuid would name another.
fn header(metadata: &Metadata, preserve: Preserve) -> io::Result<Header> {
    let mut header = Header::new_gnu();
    header.set_metadata(metadata);
    if preserve != Preserve::Owners {
        header.set_mode(header.mode()? & 0o777);
        header.set_uid(0);
        header.set_gid(0);
    }
    Ok(header)
}
