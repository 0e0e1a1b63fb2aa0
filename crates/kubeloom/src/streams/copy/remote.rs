//! The pod's side of a copy.
//!
//! The scripts are fixed, and paths are their arguments. Each path begins with `/` or `./`, so none is an option.
//! GNU tar would read a backslash in one as an escape, and change the permissions of folders that are there. Other tars
//! ignore `TAR_OPTIONS`.

use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use tokio::sync::mpsc;

use crate::handles::Address;
use crate::streams::session::{Events, ExecEvent, Session};
use crate::{Error, ErrorKind, Result};

const CREATE: &str = r#"cd "$1" && TAR_OPTIONS=--no-unquote exec tar "$3" - "$2""#;
/// The API server reports success if it loses the node, so the script says for itself that it is done. Without
/// `--same-permissions`, a folder that is there would lose its sticky bit unless root runs it.
const EXTRACT: &str = r#"cd "$1" || exit
if [ "$3" = file ] && [ -d "$2" ]; then echo "the target is a folder: give the path of the file in it" >&2; exit 1; fi
if [ "$3" = folder ]; then mkdir -p "$2" || exit; fi
TAR_OPTIONS='--no-overwrite-dir --same-permissions' tar -xmof - >&2 && echo done"#;
/// How much is kept of what a script says besides an archive.
const MAX_MESSAGE: usize = 2 << 10;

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

    pub async fn create_archive(self, follows_links: bool) -> Result<Events> {
        self.session(CREATE, if follows_links { "-chf" } else { "-cf" }).stream().await
    }

    pub async fn extract_archive(self, archive: BoxStream<'static, Bytes>, is_folder: bool) -> Result<Events> {
        let mut session = self.session(EXTRACT, if is_folder { "folder" } else { "file" });
        session.input = Some(archive);
        session.stream().await
    }

    fn session(self, script: &str, mode: &str) -> Session {
        let (folder, name) = split(&self.path);
        let folder = if folder.starts_with('/') { folder.into() } else { format!("./{folder}") };
        let command = ["sh", "-c", script, "sh", &folder, &format!("./{name}"), mode];
        let mut session = Session::exec(&self.pod, command.map(String::from).into());
        session.container = self.container;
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

/// Passes the archive on until the script has succeeded, or its reader has given up.
pub async fn receive(mut events: Events, archive: mpsc::Sender<Bytes>) -> Result<()> {
    let mut stderr = Vec::new();
    loop {
        let event = tokio::select! {
            event = events.try_next() => event?,
            () = archive.closed() => return Ok(()),
        };
        match event {
            Some(ExecEvent::Stdout(bytes)) => drop(archive.send(bytes).await),
            Some(ExecEvent::Stderr(bytes)) => keep(&mut stderr, &bytes),
            Some(ExecEvent::Exit(code)) => judge(code, &stderr)?,
            None => return Ok(()),
        }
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

fn keep(message: &mut Vec<u8>, bytes: &[u8]) {
    message.extend(bytes.iter().take(MAX_MESSAGE.saturating_sub(message.len())));
}

/// The pod's words are quoted, so that they cannot steer a terminal.
fn judge(code: i32, stderr: &[u8]) -> Result<()> {
    let said = String::from_utf8_lossy(stderr);
    match code {
        0 => Ok(()),
        _ => Err(Error::new(
            ErrorKind::Invalid,
            format!("the copy failed in the pod with code {code}: {:?}", said.trim()),
        )),
    }
}
