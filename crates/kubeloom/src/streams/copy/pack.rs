//! Writing a local file or folder as an archive.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use tar::{Builder, Header};
use walkdir::WalkDir;

use super::at;
use crate::Result;
use crate::streams::session::PIECE;

/// `source` gets the `name`. It is followed if it is a link, and links inside it stay links. A folder gives only its
/// contents.
pub fn pack(source: &Path, name: &Path, sink: impl Write) -> Result<()> {
    let root = source.canonicalize().map_err(at(source))?;
    let mut archive = Builder::new(BufWriter::with_capacity(PIECE, sink));
    // With an entry of its own, a folder would give its permissions to the one that it is copied into.
    for entry in WalkDir::new(&root).min_depth(root.is_dir().into()).sort_by_file_name() {
        let entry = entry.map_err(|cause| at(source)(cause.into()))?;
        let name = name.components().chain(entry.path().components().skip(root.components().count()));
        append(&mut archive, entry.path(), &name.collect::<std::path::PathBuf>()).map_err(at(entry.path()))?;
    }
    archive.into_inner().and_then(|mut sink| sink.flush()).map_err(at(source))
}

fn append(archive: &mut Builder<impl Write>, path: &Path, name: &Path) -> io::Result<()> {
    let metadata = path.symlink_metadata()?;
    let mut header = header(&metadata)?;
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

/// Its owner means nothing in the pod, where setuid would name another.
fn header(metadata: &Metadata) -> io::Result<Header> {
    let mut header = Header::new_gnu();
    header.set_metadata(metadata);
    header.set_mode(header.mode()? & 0o777);
    header.set_uid(0);
    header.set_gid(0);
    Ok(header)
}
