//! The pod's side of a copy.
//!
//! The scripts are fixed, and paths are their arguments. Each path begins with `/` or `./`, so none is an option.
//! GNU tar would read a backslash in one as an escape, and change the permissions of folders that are there. Other tars
//! ignore `TAR_OPTIONS`.

use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;

use super::Preserve;
use crate::handles::Address;
use crate::streams::session::{Events, ExecEvent, Session};
use crate::{Error, ErrorKind, Result};

const CREATE: &str = r#"cd "$1" && TAR_OPTIONS=--no-unquote exec tar "$3" - "$2""#;
/// The same from the byte `$4` on, with the exit code of `tar` and not that of the pipe's end.
const RESUME: &str = r#"cd "$1" && exec 3>&1 &&
exit "$({ { TAR_OPTIONS=--no-unquote tar "$3" - "$2"; echo $? >&4; } | tail -c "+$4" >&3; } 4>&1)""#;
/// The API server reports success if it loses the node, so the script says for itself that it is done. Where it fails
/// in the place of `tar`, it has GNU tar's exit code.
const EXTRACT: &str = r#"cd "$1" || exit 2
if [ "$3" = file ] && [ -d "$2" ]; then echo "the target is a folder: give the path of the file in it" >&2; exit 2; fi
if [ "$3" = folder ]; then mkdir -p "$2" || exit 2; fi
TAR_OPTIONS="--no-overwrite-dir $4" tar $5 - >&2 && echo done"#;
/// How much is kept of what a script says besides an archive.
const MAX_MESSAGE: usize = 2 << 10;

/// The [source](std::error::Error::source) of the error of a copy that failed in the pod.
#[derive(Debug, thiserror::Error)]
#[error("tar exited with code {exit_code}")]
#[non_exhaustive]
pub struct TarFailure {
    /// GNU tar has 1 for a file that changed while it was read, and 2 for anything worse.
    pub exit_code: i32,
}

/// A path in a container.
#[derive(Debug)]
pub struct Remote {
    pod: Address,
    path: String,
    pub container: Option<String>,
}

impl Remote {
    pub fn new(pod: &Address, path: &str) -> Self {
        Self { pod: pod.clone(), path: path.into(), container: None }
    }

    /// What the archive calls it.
    pub fn name(&self) -> Result<&str> {
        match self.path.as_str() {
            "" => Err(Error::new(ErrorKind::Invalid, "the path in the pod may not be empty")),
            path => Ok(split(path).1),
        }
    }

    /// The archive without its first `skip` bytes.
    pub async fn create_archive(&self, follows_links: bool, skip: u64) -> Result<Events> {
        let flags = if follows_links { "-chf" } else { "-cf" };
        match skip {
            0 => self.session(CREATE, &[flags]).stream().await,
            _ => self.session(RESUME, &[flags, &skip.saturating_add(1).to_string()]).stream().await,
        }
    }

    pub async fn extract_archive(
        &self,
        archive: BoxStream<'static, Bytes>,
        is_folder: bool,
        preserve: Preserve,
    ) -> Result<Events> {
        let (gnu_options, flags) = match preserve {
            // Without that option, a folder that is there would lose its sticky bit unless root runs it.
            Preserve::Permissions => ("--same-permissions", "-xmof"),
            Preserve::Owners => ("", "-xmf"),
            Preserve::Nothing => ("", "--no-same-permissions -xmof"),
        };
        let mut session = self.session(EXTRACT, &[if is_folder { "folder" } else { "file" }, gnu_options, flags]);
        session.input = Some(archive);
        session.stream().await
    }

    fn session(&self, script: &str, arguments: &[&str]) -> Session {
        let (folder, name) = split(&self.path);
        let folder = if folder.starts_with('/') { folder.into() } else { format!("./{folder}") };
        let command = ["sh", "-c", script, "sh", &folder, &format!("./{name}")];
        let mut session = Session::exec(&self.pod, command.iter().chain(arguments).map(|&word| word.into()).collect());
        session.container = self.container.clone();
        session
    }
}

/// The folder to work in, and the name in it. A path that can only be a folder is `.` in itself.
fn split(path: &str) -> (&str, &str) {
    match path.split_at(path.rfind('/').map_or(0, |slash| slash + 1)) {
        (_, "" | "." | "..") => (path, "."),
        parts => parts,
    }
}

/// Waits for the script to say that the archive is extracted.
pub async fn confirm(mut events: Events) -> Result<()> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    while let Some(event) = events.try_next().await? {
        match event {
            ExecEvent::Stdout(bytes) => keep(&mut stdout, &bytes),
            ExecEvent::Stderr(bytes) => keep(&mut stderr, &bytes),
            ExecEvent::Exit(code) => judge(code, &stderr)?,
        }
    }
    match stdout.as_slice() {
        b"done\n" => Ok(()),
        _ => Err(Error::new(ErrorKind::Connection, "the connection ended before the copy did")),
    }
}

pub fn keep(message: &mut Vec<u8>, bytes: &[u8]) {
    message.extend(bytes.iter().take(MAX_MESSAGE.saturating_sub(message.len())));
}

/// The pod's words are quoted, so that they cannot steer a terminal.
pub fn judge(code: i32, stderr: &[u8]) -> Result<()> {
    let said = String::from_utf8_lossy(stderr);
    match code {
        0 => Ok(()),
        _ => Err(Error::new(
            ErrorKind::Invalid,
            format!("the copy failed in the pod with code {code}: {:?}", said.trim()),
        )
        .with_source(TarFailure { exit_code: code })),
    }
}
