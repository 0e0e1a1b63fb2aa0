//! Copying files and folders, as an archive that the container's own `tar` writes or reads.

mod download;
mod install;
mod inward;
mod outward;
mod pack;
mod pipe;
mod remote;
mod unpack;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use inward::CopyIn;
pub use outward::CopyOut;
pub use remote::TarFailure;

use crate::{Error, ErrorKind, Result};

/// Hears of what is left out of a copy.
type OnSkip = Arc<dyn Fn(&Path) + Send + Sync>;

/// What files keep on their way into a pod.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preserve {
    /// Files and folders keep their permissions, without setuid, setgid and sticky.
    #[default]
    Permissions,
    /// If the container runs as root, files keep their numeric owner and their whole mode, as with `kubectl cp`.
    /// Otherwise it is the same as `Nothing`. A folder that has contents gets the pod's defaults.
    Owners,
    /// Files belong to the container's user, whose umask applies. A folder that has contents gets the pod's defaults.
    Nothing,
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|cause| stopped().with_source(cause))?
}

fn stopped() -> Error {
    Error::new(ErrorKind::Io, "the copy was stopped")
}

/// Words a failure of this machine's file system.
fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::new(ErrorKind::Io, format!("cannot copy {path:?}: {cause}")).with_source(cause)
}
