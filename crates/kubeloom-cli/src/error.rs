//! Why a command fails.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use kubeloom::apply::ApplyError;
use kubeloom::manifests::ManifestError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The arguments ask for something that cannot be done.
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Client(#[from] kubeloom::Error),
    #[error(transparent)]
    JsonPath(#[from] kubeloom_api::jsonpath::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("cannot read {}: {cause}", .path.display())]
    Read { path: PathBuf, cause: io::Error },
    /// `action` completes "cannot", as "listen on port 80" does.
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: io::Error },
    #[error("cannot start: {0}")]
    Runtime(io::Error),
    #[error(transparent)]
    Cluster(#[from] kubeloom::cluster::Error),
    #[error(transparent)]
    Explore(#[from] kubeloom::cluster::explore::Error),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error("{} is a kustomization, which -f cannot build; use -k {}", .file.display(), .folder.display())]
    Kustomization { file: PathBuf, folder: PathBuf },
    #[error(
        "a kustomization needs kustomize or the real kubectl on PATH; install one with `brew install kustomize`, \
         `conda install -c conda-forge kustomize` or `go install sigs.k8s.io/kustomize/kustomize/v5@latest`"
    )]
    NoKustomize,
    #[error("the manifests hold no objects")]
    NoObjects,
    #[error("{}", .0.join("; "))]
    Several(Vec<String>),
    /// The workloads of a sandbox, and what would let them run.
    #[error("{}", .problems.join("; "))]
    Unready { problems: Vec<String>, advice: BTreeSet<String> },
    #[error("the server warned, and --warnings-as-errors is set")]
    Warned,
    #[error("cannot run {}: {cause}", .program.display())]
    Command { program: OsString, cause: io::Error },
    #[error("cannot make a temporary folder: {0}")]
    TemporaryFolder(io::Error),
    #[error("cannot put envtest's programs in {}: {cause}", .path.display())]
    Assets { path: PathBuf, cause: io::Error },
    #[error("cannot use etcd's data folder {}: {cause}", .path.display())]
    DataDir { path: PathBuf, cause: io::Error },
    #[error("cannot use a temporary file: {0}")]
    Scratch(io::Error),
    #[error("cannot write to stdout: {0}")]
    Output(io::Error),
    #[error("cannot catch signals: {0}")]
    Signals(io::Error),
}

impl Error {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    /// For `map_err`.
    pub fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { action: action.into(), cause }
    }

    /// Fails with the message of the first fault that holds.
    pub fn first_fault<const N: usize>(faults: [(bool, &str); N]) -> Result<()> {
        faults.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, message)| Err(Self::usage(message)))
    }

    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(cause) if cause.kind() == ErrorKind::BrokenPipe)
    }
}

impl From<ApplyError> for Error {
    fn from(error: ApplyError) -> Self {
        Self::Several(error.problems())
    }
}
