//! This program, when it is run as one of upstream's servers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::pin::Pin;

use super::assets::Assets;
use super::{apiserver, etcd};
use crate::error::{Error, Result};
use crate::signals::Signals;

/// How envtest's own temporary folders are named.
const SCRATCH_PREFIX: &str = "k8s_test_framework_";

pub struct StandIn {
    program: Program,
    path: PathBuf,
    arguments: Vec<OsString>,
}

#[derive(Clone, Copy)]
enum Program {
    Etcd,
    KubeApiserver,
}

impl StandIn {
    /// None unless the command line begins with the name of one. As `kubectl`, the program is itself.
    pub fn named_by(words: &[OsString]) -> Option<Self> {
        let (path, arguments) = words.split_first()?;
        let name = Path::new(path).file_name()?;
        let program = [Program::Etcd, Program::KubeApiserver].into_iter().find(|program| name == program.name())?;
        Some(Self { program, path: path.into(), arguments: arguments.into() })
    }

    pub async fn run(self) -> Result<()> {
        let assets = Assets::of(&self.path);
        let served = async {
            let text = |word: &OsString| {
                word.to_str().map(String::from).ok_or_else(|| Error::usage(format!("{word:?} is not UTF-8")))
            };
            let arguments: Vec<_> = self.arguments.iter().map(text).collect::<Result<_>>()?;
            let lifetime = Lifetime { signals: Signals::catch()?, command: Box::pin(assets.join_run()) };
            match self.program {
                Program::Etcd => etcd::run(&arguments, lifetime).await,
                Program::KubeApiserver => apiserver::run(&arguments, assets.settings()?, lifetime).await,
            }
        };
        served.await.inspect_err(|error| assets.note_refusal(&format!("as {}: {error}", self.program.name())))
    }
}

impl Program {
    fn name(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::KubeApiserver => "kube-apiserver",
        }
    }
}

/// What ends a server.
pub struct Lifetime {
    signals: Signals,
    command: Pin<Box<dyn Future<Output = ()>>>,
}

pub enum End {
    /// The suite has asked for it.
    Stopped,
    /// The suite has gone without doing so.
    Abandoned,
}

impl Lifetime {
    pub async fn end(mut self) -> End {
        tokio::select! {
            _ = self.signals.next() => End::Stopped,
            () = self.command => End::Abandoned,
        }
    }
}

/// Removes an abandoned server's folder, if it is one that envtest made and would have removed.
pub fn clear_away(folder: &Path) {
    if folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(SCRATCH_PREFIX.as_bytes())) {
        // Nobody is left to hear of a failure.
        std::fs::remove_dir_all(folder).ok();
    }
}
